package io.mongowatch.detect;

import io.mongowatch.model.Key;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.parse.BsonKey;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Plain observations for the detectors' tests to build on. */
public final class Facts {
    public static final Namespace ORDERS = new Namespace("shop", "orders");
    public static final Work NO_WORK = new Work(0, 0, 0, 0, Optional.of(new Work.Cursors(0, 0, 0, 0)));

    private Facts() {}

    public static Key key(String json) {
        return BsonKey.parse(json);
    }

    public static Topology sharded(String... shards) {
        return new Topology(
                Topology.Kind.SHARDED,
                "8.0.0",
                Stream.of(shards).map(Facts::shard).toList());
    }

    public static Topology replicaSet(String name) {
        return new Topology(Topology.Kind.REPLICA_SET, "8.0.0", List.of(shard(name)));
    }

    private static Topology.Shard shard(String name) {
        return new Topology.Shard(name, List.of(name + ":1"), Set.of(), false);
    }

    public static Catalog catalog(Namespace... collections) {
        return new Catalog(Stream.of(collections)
                .collect(Collectors.toMap(namespace -> namespace, namespace -> Catalog.Type.COLLECTION)));
    }

    public static Roster roster(MemberId... members) {
        return new Roster(new ShardId(members[0].shard()), Set.of(members), true);
    }

    /** One shard's part of a collection that is not a time series. */
    public static CollectionStats.Part part(double sizeBytes, double documents, Work work) {
        return new CollectionStats.Part("host:1", sizeBytes, documents, 0, work, Optional.empty());
    }

    /** An update of one field. */
    public static Write update(long atMillis, Namespace namespace, Key key, String path, int bytes, int weight) {
        return new Write(atMillis, namespace, Write.Op.UPDATE, key, weight, bytes, List.of(path), path, bytes);
    }

    /** A batch from a shard's stream that is not behind. */
    public static WriteBatch batch(long atMillis, String shard, List<Write> writes) {
        return new WriteBatch(shard, shard, writes, atMillis, 0, 1);
    }
}
