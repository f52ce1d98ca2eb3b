package io.mongowatch.detect.sharding;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.model.Key;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A sharded collection and its cluster, which a test changes as it goes. Keys are whole numbers in the field {@code k}.
 */
final class Layout {
    static final double CHUNK_BYTES = 100.0 * MIB;

    List<Topology.Shard> shards = List.of(shard("a"), shard("b"));
    List<String> keyFields = List.of("k");
    String hashedField = "";
    boolean balancingEnabled = true;
    List<ShardedCollection.Chunk> chunks = List.of(chunk(0, 100, "a"), chunk(100, 200, "b"));
    List<ShardedCollection.Chunk> flagged = List.of();
    List<ShardedCollection.Zone> zones = List.of();
    boolean whole = true;

    static Key key(int value) {
        return Facts.key("{k: " + value + "}");
    }

    static Topology.Shard shard(String name, String... zones) {
        return new Topology.Shard(name, List.of(name + ":1"), Set.of(zones), false);
    }

    static Topology.Shard draining(String name, String... zones) {
        return new Topology.Shard(name, List.of(name + ":1"), Set.of(zones), true);
    }

    static ShardedCollection.Chunk chunk(int min, int max, String shard) {
        return new ShardedCollection.Chunk(key(min), key(max), shard);
    }

    static ShardedCollection.Zone zone(String name, int min, int max) {
        return new ShardedCollection.Zone(name, key(min), key(max));
    }

    /** Statistics in which each document takes a mebibyte, and the orphans are on the second shard. */
    static CollectionStats stats(long atMillis, double mibOnA, double mibOnB, double orphans) {
        return new CollectionStats(
                atMillis,
                Facts.ORDERS,
                false,
                Map.of(
                        "a",
                        Facts.part(mibOnA * MIB, mibOnA, Facts.NO_WORK),
                        "b",
                        new CollectionStats.Part(
                                "b:1",
                                (mibOnB + orphans) * MIB,
                                mibOnB + orphans,
                                orphans,
                                Facts.NO_WORK,
                                Optional.empty())));
    }

    static BalancerStatus.Migration moved(long atMillis, int min, String from, String to) {
        return new BalancerStatus.Migration(atMillis, Facts.ORDERS, key(min), from, to, false, CHUNK_BYTES);
    }

    ShardedCollection collection() {
        return new ShardedCollection(
                Facts.ORDERS,
                keyFields,
                hashedField,
                CHUNK_BYTES,
                balancingEnabled,
                chunks,
                Map.of(),
                flagged,
                zones,
                whole);
    }

    void emitTo(Rig rig) {
        rig.emit(
                new Topology(Topology.Kind.SHARDED, "8.0.0", shards),
                Facts.catalog(Facts.ORDERS),
                new ShardingMap(Map.of(Facts.ORDERS, collection())));
    }
}
