package io.mongowatch.model;

import static java.util.Comparator.comparingLong;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that several stores draw on. When they are used up, the store that holds the most makes room, so a small store
 * never loses an entry to a large one. A cache counts double, and so gives way to a store that a verdict rests on.
 */
public final class MemoryPool {
    /** Finding the largest store takes a search, so each search frees this part of the pool. */
    private static final int EVICTION_DIVISOR = 512;

    private long maxBytes;
    private final @Nullable MemoryPool whole;
    private final List<Store> stores = new ArrayList<>();
    private long usedBytes;
    private long dropped;

    /** Something that can forget. It reports each change of its size to {@link #resize}. */
    public interface Store {
        long sizeBytes();

        /** Forgets the entry that it needs least, and reports that to {@link #noteDropped}. */
        void evict();

        /** Whether its owner can do without any entry. */
        default boolean isCache() {
            return false;
        }
    }

    public MemoryPool(long maxBytes) {
        this(maxBytes, null);
    }

    private MemoryPool(long maxBytes, @Nullable MemoryPool whole) {
        this.maxBytes = maxBytes;
        this.whole = whole;
    }

    /** A smaller pool, whose drops count as this one's too. */
    MemoryPool part(int percent) {
        return new MemoryPool(maxBytes * percent / 100, this);
    }

    public long maxBytes() {
        return maxBytes;
    }

    public void join(Store store) {
        stores.add(store);
        resize(store.sizeBytes());
    }

    public void leave(Store store) {
        stores.remove(store);
        resize(-store.sizeBytes());
    }

    /** Notes that a store has grown or shrunk, and has room made if the pool is over its limit. */
    public void resize(long changeBytes) {
        usedBytes += changeBytes;
        if (changeBytes > 0) {
            makeRoom();
        }
    }

    void limit(long bytes) {
        maxBytes = bytes;
        makeRoom();
    }

    private void makeRoom() {
        while (usedBytes > maxBytes) {
            Store largest = Collections.max(stores, comparingLong(MemoryPool::claimBytes));
            long keptBytes = Math.max(0, largest.sizeBytes() - maxBytes / EVICTION_DIVISOR);
            do {
                largest.evict();
            } while (largest.sizeBytes() > keptBytes);
        }
    }

    private static long claimBytes(Store store) {
        return store.isCache() ? 2 * store.sizeBytes() : store.sizeBytes();
    }

    public void noteDropped() {
        dropped++;
        if (whole != null) {
            whole.noteDropped();
        }
    }

    /** How many entries have been forgotten or left out for lack of room. */
    public long dropped() {
        return dropped;
    }
}
