package io.mongowatch.model;

import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;

/**
 * Divides the heap among all that the agent remembers, and counts what found no room. The stores get at most half of
 * it. The rest is for replies on their way, for answers to requests, and for the libraries. Use it from one thread.
 */
public final class MemoryBudget {
    /**
     * What a heap of any size needs beside the stores: 16 MiB for the libraries, 32 MiB for one largest reply, which is
     * in memory twice for a moment, and 12 MiB that such large arrays leave unused at the ends of the heap's
     * generations.
     */
    private static final long WORKING_BYTES = 60 * MIB;

    /** What each further cluster needs beside its stores: connections, snapshots and small tables. */
    private static final long CLUSTER_BYTES = 2L * MIB;

    private static final long LEAST_STORE_BYTES = 2L * MIB;
    private static final long REPLY_BYTES = 32L * MIB;
    private static final long HEAP_PER_FLEET_REPLY = 120L * MIB;

    private final Map<Share, MemoryPool> pools = new EnumMap<>(Share.class);
    private final long heapBytes;
    private long replyBytes;

    /** What memory is kept for. The percentages are of what the stores get, and sum to 100. */
    public enum Share implements Labelled {
        CATALOG(9, 0, "names of collections"),
        STATISTICS(18, 0, "statistics of collections"),
        PROFILES(8, 0, "indexes and largest documents of collections"),
        CHUNKS(17, 0, "chunk maps"),
        ZONES(3, 0, "zone ranges"),
        DETECTORS(19, 40, "measurements that the detectors keep"),
        DOCUMENTS(8, 40, "sizes of followed documents"),
        FINDINGS(10, 20, "new findings"),
        LOOK_BACK(8, 0, "measurements of a look back");

        private final int percent;
        private final int percentOfLookBack;
        private final String contents;

        Share(int percent, int percentOfLookBack, String contents) {
            this.percent = percent;
            this.percentOfLookBack = percentOfLookBack;
            this.contents = contents;
        }

        /** What it holds, in words for the user. */
        public String contents() {
            return contents;
        }
    }

    public MemoryBudget(long heapBytes) {
        this.heapBytes = heapBytes;
        for (Share share : Share.values()) {
            pools.put(share, new MemoryPool(0));
        }
        shareAmong(1);
    }

    private MemoryBudget(MemoryPool whole, long replyBytes) {
        for (Share share : Share.values()) {
            pools.put(share, whole.part(share.percentOfLookBack));
        }
        heapBytes = whole.maxBytes();
        this.replyBytes = replyBytes;
    }

    /** The budget of this process. */
    public static MemoryBudget ofHeap() {
        return new MemoryBudget(Runtime.getRuntime().maxMemory());
    }

    /** How many largest replies the clusters of a fleet may have in memory at once. */
    public static long fleetReplies(long heapBytes) {
        return Math.max(1, heapBytes / HEAP_PER_FLEET_REPLY);
    }

    /** Whether each of this many clusters would have enough for its stores. */
    public static boolean fits(long heapBytes, int clusters) {
        return clusters == 1 || freeBytes(heapBytes, clusters) >= clusters * LEAST_STORE_BYTES;
    }

    private static long freeBytes(long heapBytes, int clusters) {
        long furtherReplies = Math.min(clusters, fleetReplies(heapBytes)) - 1;
        return heapBytes - WORKING_BYTES - (clusters - 1) * CLUSTER_BYTES - furtherReplies * REPLY_BYTES;
    }

    /** Makes it one of this many equal parts of the heap. The stores forget what no longer fits. */
    public void shareAmong(int clusters) {
        long storeBytes = Math.max(heapBytes / 8, Math.min(heapBytes / 2, freeBytes(heapBytes, clusters))) / clusters;
        pools.forEach((share, pool) -> pool.limit(storeBytes * share.percent / 100));
        replyBytes = heapBytes / 8 / clusters;
    }

    /** A budget for one look back, within {@link Share#LOOK_BACK}, so that the past never crowds out the present. */
    public MemoryBudget forLookBack() {
        return new MemoryBudget(pool(Share.LOOK_BACK), replyBytes / 2);
    }

    /** The limit for a store that has a share to itself. It calls {@link #noteDropped} for what it leaves out. */
    public long bytes(Share share) {
        return pool(share).maxBytes();
    }

    /** A share that several stores draw on. It counts its own evictions. */
    public MemoryPool pool(Share share) {
        return requireNonNull(pools.get(share));
    }

    /** Notes that one entry was forgotten or left out for lack of room. The status and the metrics then say so. */
    public void noteDropped(Share share) {
        pool(share).noteDropped();
    }

    /** The limit for the replies of all streams that are in memory at once, with what is parsed from them. */
    public long replyBytes() {
        return replyBytes;
    }
}
