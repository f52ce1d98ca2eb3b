package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.ShardId;

/** The file system that holds the data of a shard's primary. */
public record DiskUse(long atMillis, @Override ShardId subject, double usedBytes, double totalBytes) implements Fact {
    static final long CURRENT_MILLIS = 180_000;

    public double freeBytes() {
        return totalBytes - usedBytes;
    }

    @Override
    public boolean isCurrent(long nowMillis) {
        return nowMillis - atMillis <= CURRENT_MILLIS;
    }
}
