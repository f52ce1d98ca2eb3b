package io.mongowatch.lab.bench;

import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.collection.StatsParser;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.parse.write.EventBatch;
import io.mongowatch.parse.write.Sampling;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.Sources;
import io.mongowatch.source.write.Feeds;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonDateTime;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.types.ObjectId;

/**
 * The real parsers and engine, fed with the replies of a cluster that is too large to run. Every collection is on every
 * shard.
 */
final class SimulatedCluster implements Clock {
    private static final int MEMBERS = 3;
    private static final int POLL_SECONDS = 5;
    private static final int COLLECTIONS_PER_SECOND = 4;

    private final List<String> shards;
    private final List<Namespace> collections;
    private final Inventory inventory =
            new Inventory(new MemoryBudget(Runtime.getRuntime().maxMemory()));
    private final Engine engine;
    private final Random random = new Random(1);
    private long now = System.currentTimeMillis();
    private int second;

    SimulatedCluster(int shardCount, int collectionCount) {
        shards = IntStream.range(0, shardCount).mapToObj(i -> "shard" + i).toList();
        collections = IntStream.range(0, collectionCount)
                .mapToObj(i -> new Namespace("bench", "c" + i))
                .toList();
        engine = new Engine(
                new EngineSettings("bench", false, Sources.declared(), Detectors.ALL, () -> Tuning.DEFAULT),
                inventory,
                probe -> {},
                this);
        engine.assume(new Role(true, "bench"));
        engine.observe(new Topology(
                Topology.Kind.SHARDED,
                "8.0",
                shards.stream()
                        .map(name -> new Topology.Shard(name, List.of(), Set.of("all"), false))
                        .toList()));
        engine.observe(new Catalog(
                collections.stream().collect(Collectors.toMap(name -> name, name -> Catalog.Type.COLLECTION))));
        Sources.ALL.forEach(source -> report(source, ""));
        route(List.of());
        collections.forEach(collection -> read(collection, statistics()));
    }

    @Override
    public long millis() {
        return now;
    }

    @Override
    public long wallMillis() {
        return now;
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
        engine.observe(new ShardingMap(collections.stream()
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
                                zones,
                                true)))));
        engine.tick(0);
    }

    /**
     * Makes the next second's replies, and returns the agent's work on them. Each update is to a new key in a random
     * collection.
     */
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
                engine.observe(new WriteBatch(
                        shard,
                        shard,
                        EventBatch.parse(batch, Sampling.NONE, (wallMillis, clusterTime) -> wallMillis)
                                .events()
                                .stream()
                                .map(event -> requireNonNull(event.write()))
                                .toList(),
                        now,
                        0,
                        1));
                report(Feeds.SPEC, shard);
                if ((second + i) % POLL_SECONDS == 0) {
                    poll(shard, status);
                }
            }
            IntStream.range(0, COLLECTIONS_PER_SECOND).forEach(i -> read(anyCollection(), statistics));
            engine.tick(0);
        };
    }

    private void read(Namespace collection, List<Reply> rows) {
        CollectionStats stats = StatsParser.parse(now, collection, "", rows);
        Optional<CollectionWork> done = CollectionWork.between(
                inventory.last(CollectionStats.class, collection).orElse(null), stats);
        engine.observe(stats);
        done.ifPresent(engine::observe);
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
                        doc(
                                "reads",
                                doc("ops", 0, "latency", 0),
                                "writes",
                                doc("ops", second),
                                "commands",
                                doc("latency", 0))))))
                .toList();
    }

    private void poll(String shard, Reply status) {
        List<MemberId> members = IntStream.range(0, MEMBERS)
                .mapToObj(i -> new MemberId(shard, shard + ":" + i))
                .toList();
        engine.observe(new Roster(new ShardId(shard), Set.copyOf(members), true));
        members.forEach(member -> engine.observe(MemberParser.parse(now, member, status, Reply.EMPTY)));
        engine.observe(new ReplicaStatus(
                now,
                new ShardId(shard),
                true,
                true,
                OptionalDouble.of(0),
                members.stream()
                        .map(member -> new ReplicaStatus.Member(member.host(), true, OptionalDouble.of(0)))
                        .toList()));
        Sources.ALL.stream().filter(SourceSpec::isPerShard).forEach(source -> report(source, shard));
    }

    private void report(SourceSpec source, String part) {
        engine.observe(SourceHealth.lasting(source.name(), part, SourceHealth.State.FINE, ""));
    }

    private Namespace anyCollection() {
        return collections.get(random.nextInt(collections.size()));
    }
}
