package io.mongowatch.lab.month;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.sharding.BalancerStatus;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;

/** Moves one chunk a minute in each collection whose shards differ by three chunks, as the server does. */
final class Balancer {
    static final double CHUNK_BYTES = 128.0 * MIB;

    boolean enabled = true;

    private final Deque<BalancerStatus.Migration> recent = new ArrayDeque<>();
    private long roundMillis;

    void run(Collection<CollectionState> collections, long now) {
        if (now - roundMillis < Days.MINUTE) {
            return;
        }
        roundMillis = now;
        recent.removeIf(migration -> now - migration.atMillis() > 10 * Days.MINUTE);
        Comparator<CollectionState.Part> bySize = Comparator.comparingDouble(part -> part.bytes);
        for (CollectionState collection : collections) {
            CollectionState.Part donor = Collections.max(collection.parts, bySize);
            CollectionState.Part recipient = Collections.min(collection.parts, bySize);
            if (enabled && donor.bytes - recipient.bytes > 3 * CHUNK_BYTES) {
                double documents = Math.rint(CHUNK_BYTES / collection.documentBytes);
                donor.bytes -= CHUNK_BYTES;
                donor.documents -= documents;
                recipient.bytes += CHUNK_BYTES;
                recipient.documents += documents;
                recent.add(new BalancerStatus.Migration(
                        now,
                        collection.namespace,
                        Keys.of(now),
                        donor.shard.name,
                        recipient.shard.name,
                        false,
                        CHUNK_BYTES));
            }
        }
    }

    BalancerStatus status(long now) {
        return new BalancerStatus(now, enabled, true, 0, List.copyOf(recent));
    }
}
