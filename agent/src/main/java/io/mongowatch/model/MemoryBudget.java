package io.mongowatch.model;

import java.util.EnumMap;
import java.util.Map;

/** Divides the heap among all that the agent remembers. What the shares leave over is for the work in hand. */
public final class MemoryBudget {
    private final long heapBytes;
    private final Map<Share, MemoryPool> pools = new EnumMap<>(Share.class);

    /** What memory is kept for. */
    public enum Share {
        /** The statistics of collections. */
        STATISTICS(12),
        /** Their indexes and largest documents. */
        PROFILES(8),
        /** What the detectors and their ledgers remember. */
        DETECTORS(16);

        private final int percent;

        Share(int percent) {
            this.percent = percent;
        }
    }

    public MemoryBudget(long heapBytes) {
        this.heapBytes = heapBytes;
    }

    public long bytes(Share share) {
        return heapBytes * share.percent / 100;
    }

    /** A share that several stores draw on. */
    public MemoryPool pool(Share share) {
        return pools.computeIfAbsent(share, unused -> new MemoryPool(bytes(share)));
    }
}
