package io.mongowatch.detect.write;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.member.MemberStatus;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/** Tells until when the primaries' oplogs hold a moment, at their present windows. */
final class OplogReach {
    private final Map<String, MemberStatus.Oplog> byShard = new BoundedMap<>(1000);

    /**
     * What the oplogs of some shards hold.
     *
     * @param known whether every one of them has been read
     * @param untilMillis when the first drops the moment; empty if none is dropping entries yet
     */
    record Reach(boolean known, OptionalLong untilMillis) {}

    void take(MemberStatus member) {
        if (member.primary()) {
            member.oplog().ifPresent(oplog -> byShard.put(member.shard(), oplog));
        }
    }

    /** No shards stand for all. An oplog that may not have wrapped is taken at its age, which it will at least keep. */
    Reach of(Set<String> shards, long momentMillis) {
        List<MemberStatus.Oplog> oplogs = shards.isEmpty()
                ? List.copyOf(byShard.values())
                : shards.stream()
                        .flatMap(shard -> Stream.ofNullable(byShard.get(shard)))
                        .toList();
        return new Reach(
                oplogs.size() >= Math.max(1, shards.size()),
                oplogs.stream()
                        .filter(oplog -> oplog.fill() != MemberStatus.Fill.YOUNG)
                        .mapToLong(oplog -> momentMillis + Math.round(1000 * oplog.windowSeconds()))
                        .min());
    }
}
