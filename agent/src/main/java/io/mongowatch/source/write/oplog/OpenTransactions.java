package io.mongowatch.source.write.oplog;

import io.mongowatch.parse.write.OplogStep;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The parts of the transactions that have not ended, within a limit in bytes. One that is forgotten is read again at
 * its commit.
 */
final class OpenTransactions {
    private static final int PART_BYTES = 128;

    private final Map<Long, OplogStep.Part> parts = new LinkedHashMap<>();
    private long bytes;

    void hold(OplogStep.Part part, long maxBytes) {
        take(part.clusterTime());
        parts.put(part.clusterTime(), part);
        bytes += PART_BYTES + part.sizeBytes();
        while (bytes > maxBytes && parts.size() > 1) {
            take(parts.keySet().iterator().next());
        }
    }

    /** Removes the part of this time, and returns it. */
    Optional<OplogStep.Part> take(long clusterTime) {
        Optional<OplogStep.Part> part = Optional.ofNullable(parts.remove(clusterTime));
        bytes -= part.map(found -> PART_BYTES + found.sizeBytes()).orElse(0L);
        return part;
    }

    void abort(long lastPart) {
        Optional<OplogStep.Part> part = take(lastPart);
        while (part.isPresent()) {
            part = take(part.get().previous());
        }
    }
}
