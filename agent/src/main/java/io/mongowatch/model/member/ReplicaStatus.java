package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.ShardId;
import java.util.List;
import java.util.OptionalDouble;

/**
 * One replica set, in its primary's view where it has one.
 *
 * @param commitLagSeconds how far the majority commit point trails the newest write
 * @param writeMajority whether enough data-bearing voters are up to commit a write
 */
public record ReplicaStatus(
        long atMillis,
        @Override ShardId subject,
        boolean hasPrimary,
        boolean writeMajority,
        OptionalDouble commitLagSeconds,
        List<Member> members)
        implements Fact {
    /** A data-bearing member. Its lag allows for a configured delay, and is empty while it is down. */
    public record Member(String name, boolean up, OptionalDouble lagSeconds) {}

    public double worstLagSeconds() {
        return members.stream()
                .flatMapToDouble(member -> member.lagSeconds().stream())
                .max()
                .orElse(0);
    }

    @Override
    public boolean isCurrent(long nowMillis) {
        return nowMillis - atMillis <= MemberStatus.CURRENT_MILLIS;
    }
}
