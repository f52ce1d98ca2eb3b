package io.mongowatch.model;

import static java.util.Comparator.comparingLong;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Bytes that several stores draw on. When they are used up, the store that holds the most makes room. */
public final class MemoryPool {
    private final long maxBytes;
    private final List<Store> stores = new ArrayList<>();
    private long usedBytes;

    /** Something that can forget. It reports each change of its size to {@link #resize}. */
    public interface Store {
        long sizeBytes();

        /** Forgets the entry that it needs least. */
        void evict();
    }

    public MemoryPool(long maxBytes) {
        this.maxBytes = maxBytes;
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
        while (changeBytes > 0 && usedBytes > maxBytes) {
            Collections.max(stores, comparingLong(Store::sizeBytes)).evict();
        }
    }
}
