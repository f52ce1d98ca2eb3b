package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.MemberId;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * One data-bearing member's {@code serverStatus}. What the server did not report is empty.
 *
 * @param historyStoreBytes the live size where the server reports one, else the file's
 */
public record MemberStatus(
        long atMillis,
        @Override MemberId subject,
        boolean primary,
        Load load,
        OptionalDouble historyStoreBytes,
        Optional<Oplog> oplog,
        Memory memory,
        Files files)
        implements Fact {
    /** Twice the longest rest between polls. */
    static final long CURRENT_MILLIS = 30_000;

    /** Counters of work done. */
    public record Load(OptionalDouble operations, OptionalDouble cpuSeconds, OptionalDouble ttlDeletes) {}

    /** The oplog. Until it has wrapped, its window is merely its age. */
    public record Oplog(double windowSeconds, OptionalDouble maxBytes, Fill fill) {}

    /** Whether an oplog has begun to drop its oldest entries. Without its size, a young one cannot be told for sure. */
    public enum Fill {
        YOUNG,
        WRAPPED,
        UNKNOWN
    }

    /** Memory of the process. */
    public record Memory(
            OptionalDouble residentBytes,
            OptionalDouble cacheBytes,
            OptionalDouble bucketCatalogBytes,
            OptionalDouble connections) {}

    /** What the number of collections costs. */
    public record Files(
            OptionalDouble collections,
            OptionalDouble dataHandles,
            OptionalDouble open,
            OptionalDouble checkpointSeconds) {}

    public String shard() {
        return subject.shard();
    }

    public String host() {
        return subject.host();
    }

    @Override
    public boolean isCurrent(long nowMillis) {
        return nowMillis - atMillis <= CURRENT_MILLIS;
    }
}
