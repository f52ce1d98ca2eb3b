package io.mongowatch.lab.month;

import io.mongowatch.model.collection.Expiry;
import java.util.ArrayDeque;
import java.util.Deque;

/** Removes a collection's expired documents once a minute, oldest first. */
final class TtlMonitor {
    /** After a pause it catches up by this many minutes' worth in each pass. */
    private static final int MINUTES_PER_PASS = 20;

    final CollectionState collection;
    boolean enabled = true;

    private final World world;
    private final Deque<Expired> due = new ArrayDeque<>();

    private record Expired(long atMillis, long onEachShard) {}

    TtlMonitor(World world, CollectionState collection) {
        this.world = world;
        this.collection = collection;
        collection.expiry = this;
    }

    void pass(long from, long to, long expiredOnEachShard) {
        due.add(new Expired(from, expiredOnEachShard));
        long documents = 0;
        for (int i = 0; enabled && i < MINUTES_PER_PASS && !due.isEmpty(); i++) {
            documents += due.remove().onEachShard();
        }
        for (int part = 0; part < collection.parts.size(); part++) {
            ShardState shard = collection.parts.get(part).shard;
            if (!shard.electing) {
                world.writeMany(collection, part, Change.DELETE, documents, from, to);
                shard.primary.ttlDeletes += (double) documents;
            }
        }
    }

    Expiry.OfIndex backlog() {
        double documents = due.stream().mapToDouble(Expired::onEachShard).sum() * collection.parts.size();
        double overdueSeconds = due.isEmpty() ? 0 : (world.now - due.element().atMillis()) / 1000.0;
        return new Expiry.OfIndex("at_1", "at", documents, false, overdueSeconds, 0);
    }
}
