package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.MemberId;
import java.util.List;

/**
 * The file systems that hold one member's data. The first is that of its data directory.
 *
 * @param complete whether every database that could lie on another has been asked
 */
public record Volumes(long atMillis, @Override MemberId subject, boolean primary, List<Volume> all, boolean complete)
        implements Fact {
    /**
     * One file system.
     *
     * @param database one that lies there; empty for the data directory
     */
    public record Volume(String database, double usedBytes, double totalBytes) {
        public double freeBytes() {
            return totalBytes - usedBytes;
        }
    }

    @Override
    public boolean isCurrent(long nowMillis) {
        return nowMillis - atMillis <= DiskUse.CURRENT_MILLIS;
    }
}
