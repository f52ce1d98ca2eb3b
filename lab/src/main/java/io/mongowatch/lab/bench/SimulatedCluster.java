package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.Engine;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.collection.StatsPoll;
import io.mongowatch.source.member.MemberParser;
import io.mongowatch.source.write.changestream.EventBatch;
import io.mongowatch.source.write.changestream.Sampling;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.types.ObjectId;

/** The real parsers and engine, fed with the replies of a cluster that is too large to run. Every collection is on every shard. */
final class SimulatedCluster {
    private static final int MEMBERS = 3;
    private static final int POLL_SECONDS = 5;
    private static final int COLLECTIONS_PER_SECOND = 4;

    private final List<String> shards;
    private final List<Namespace> collections;
    private final Engine engine;
    private final Random random = new Random(1);
    private long now = System.currentTimeMillis();
    private int second;

    SimulatedCluster(int shardCount, int collectionCount) {
        shards = IntStream.range(0, shardCount).mapToObj(i -> "shard" + i).toList();
        collections = IntStream.range(0, collectionCount)
                .mapToObj(i -> new Namespace("bench", "c" + i))
                .toList();
        engine = new Engine("bench", false, Detectors.ALL, new Inventory(), () -> Tuning.DEFAULT, probe -> {}, now);
        engine.assume(new Role(true, "bench"), now);
        engine.observe(
                new Topology(
                        Topology.Kind.SHARDED,
                        "8.0",
                        shards.stream()
                                .map(name -> new Topology.Shard(name, List.of(), Set.of("all"), false))
                                .toList()),
                now);
        engine.observe(
                new Catalog(
                        collections.stream().collect(Collectors.toMap(name -> name, name -> Catalog.Type.COLLECTION))),
                now);
        Stream.of(Source.values()).forEach(source -> report(source, ""));
        route(List.of());
        collections.forEach(collection -> engine.observe(StatsPoll.parse(now, collection, "", statistics()), now));
    }

    static RawBsonDocument raw(Document document) {
        return new RawBsonDocument(document.toBsonDocument(), new BsonDocumentCodec());
    }

    /** Gives every collection these chunks, under one zone that spans them, and asks for the verdicts. */
    void route(List<ShardedCollection.Chunk> chunks) {
        List<ShardedCollection.Zone> zones = List.of(new ShardedCollection.Zone(
                "all", BsonKey.parse("{_id: {$minKey: 1}}"), BsonKey.parse("{_id: {$maxKey: 1}}")));
        Map<String, Integer> perShard =
                shards.stream().collect(Collectors.toMap(shard -> shard, shard -> chunks.size() / shards.size()));
        engine.observe(
                new ShardingMap(collections.stream()
                        .collect(Collectors.toMap(
                                name -> name,
                                name -> new ShardedCollection(
                                        name,
                                        List.of("_id"),
                                        "",
                                        128 * MIB,
                                        true,
                                        chunks,
                                        perShard,
                                        List.of(),
                                        zones)))),
                now);
        engine.tick(now, 0);
    }

    /** Makes the next second's replies, and returns the agent's work on them. Each update is to a new key in a random collection. */
    Runnable nextSecond(int updatesPerShard) {
        now += 1000;
        second++;
        RawBsonDocument batch = raw(doc(
                "cursor",
                doc(
                        "nextBatch",
                        IntStream.range(0, updatesPerShard)
                                .mapToObj(this::update)
                                .toList())));
        Reply status = new Reply(raw(doc(
                "uptime",
                second,
                "repl",
                doc("isWritablePrimary", true),
                "opcounters",
                doc("insert", 0, "query", 0, "update", second * updatesPerShard, "delete", 0),
                "mem",
                doc("resident", 1000),
                "wiredTiger",
                doc("cache", doc("history store table on-disk size", 4096)))));
        List<Reply> statistics = statistics();
        return () -> {
            for (int i = 0; i < shards.size(); i++) {
                String shard = shards.get(i);
                engine.observe(
                        new WriteBatch(
                                shard,
                                shard,
                                EventBatch.parse(batch, Sampling.NONE, (wallMillis, clusterTime) -> wallMillis)
                                        .events()
                                        .stream()
                                        .map(event -> requireNonNull(event.write()))
                                        .toList(),
                                now,
                                0,
                                1),
                        now);
                report(Source.STREAM, shard);
                if ((second + i) % POLL_SECONDS == 0) {
                    poll(shard, status);
                }
            }
            IntStream.range(0, COLLECTIONS_PER_SECOND)
                    .forEach(i -> engine.observe(StatsPoll.parse(now, anyCollection(), "", statistics), now));
            engine.tick(now, 0);
        };
    }

    private Document update(int increment) {
        return doc(
                "o",
                "update",
                "ns",
                doc("db", "bench", "coll", anyCollection().collection()),
                "k",
                doc("_id", new ObjectId()),
                "t",
                new BsonTimestamp((int) (now / 1000), increment),
                "w",
                new BsonDateTime(now),
                "u",
                doc("n", 1, "f", List.of(List.of("n", 12))));
    }

    private List<Reply> statistics() {
        return shards.stream()
                .map(shard -> new Reply(raw(doc(
                        "shard",
                        shard,
                        "host",
                        shard,
                        "size",
                        1_000_000,
                        "count",
                        1000,
                        "latencyStats",
                        doc("reads", doc("ops", 0, "latency", 0), "writes", doc("ops", second))))))
                .toList();
    }

    private void poll(String shard, Reply status) {
        IntStream.range(0, MEMBERS)
                .forEach(i -> engine.observe(
                        MemberParser.parse(
                                now, shard, shard + ":" + i, i == 0 ? status : Reply.EMPTY, Reply.EMPTY, Reply.EMPTY),
                        now));
        engine.observe(
                new ReplicaStatus(
                        now,
                        shard,
                        true,
                        true,
                        0,
                        IntStream.range(0, MEMBERS)
                                .mapToObj(i -> new ReplicaStatus.Member(shard + ":" + i, true, 0))
                                .toList()),
                now);
        Stream.of(Source.MEMBERS, Source.REPLICATION, Source.LOG).forEach(source -> report(source, shard));
    }

    private void report(Source source, String part) {
        engine.observe(SourceHealth.lasting(source, part, SourceHealth.State.FINE, ""), now);
    }

    private Namespace anyCollection() {
        return collections.get(random.nextInt(collections.size()));
    }
}
