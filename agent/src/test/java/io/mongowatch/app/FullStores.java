package io.mongowatch.app;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.view.CollectionViews;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.history.History;
import io.mongowatch.history.SavedState;
import io.mongowatch.json.Json;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Clock;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Key;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.MemoryBudget.Share;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.model.write.Writer;
import io.mongowatch.output.Build;
import io.mongowatch.output.Links;
import io.mongowatch.output.alert.Notices;
import io.mongowatch.output.api.CollectionQuery;
import io.mongowatch.output.api.JsonReport;
import io.mongowatch.output.metrics.ClusterSeries;
import io.mongowatch.output.metrics.Exposition;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.sharding.ChunkTable;
import io.mongowatch.source.Sources;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.bson.BsonObjectId;
import org.bson.BsonTimestamp;
import org.bson.types.ObjectId;

/**
 * A program that fills every store of the real engine at once, and then does the agent's heaviest work. It prints what
 * {@link FullStoresTest} checks, and dies if the heap is too small.
 */
final class FullStores implements Clock {
    private static final int COLLECTIONS = 20_000;
    private static final int CHUNKS = 200_000;
    private static final int BATCH_WRITES = 4000;
    /** An idle agent holds 16 MiB. This program loads a quarter of that as it goes. */
    private static final long LIBRARY_BYTES = 12 * MIB;

    private static final List<String> SHARDS = List.of("a", "b");

    private final MemoryBudget memory = MemoryBudget.ofHeap();
    private final Inventory inventory = new Inventory(memory);
    private final Engine engine;
    private final ChunkTable chunks = new ChunkTable();
    /** Stands for what the sources and a look back keep, and for the driver and the web server. */
    private final List<byte[]> ballast = new ArrayList<>();

    private long now = 1_800_000_000_000L;

    private FullStores() {
        engine = new Engine(
                new EngineSettings("full", false, Sources.declared(), Detectors.ALL, () -> Tuning.DEFAULT),
                inventory,
                probe -> {},
                this);
        engine.assume(new Role(true, "me"));
        engine.observe(new Topology(
                Topology.Kind.SHARDED,
                "8.0.0",
                SHARDS.stream()
                        .map(name -> new Topology.Shard(name, List.of(), Set.of(), false))
                        .toList()));
    }

    public static void main(String[] arguments) {
        Logging.configure("warn", false);
        FullStores agent = new FullStores();
        // The search opens every jar of the tests, whose indexes then count as part of the libraries.
        assertThat(FullStores.class.getResource("/absent")).isNull();
        agent.hold(LIBRARY_BYTES - liveBytes());
        agent.hold(agent.memory.bytes(Share.ZONES) + agent.memory.bytes(Share.LOOK_BACK));
        agent.describeCollections();
        agent.measureLargeDocuments();
        // The detectors then report without their usual wait.
        agent.engine.windUp();
        for (int round = 0; round < 2; round++) {
            agent.tick();
            agent.writeToEveryCollection();
        }
        agent.loadChunks();
        agent.answerRequests(Path.of(arguments[0]));
        agent.takeLargestReply();
    }

    @Override
    public long millis() {
        return now;
    }

    @Override
    public long wallMillis() {
        return now;
    }

    private static long liveBytes() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private void hold(long bytes) {
        LongStream.range(0, bytes / KIB / 64).forEach(i -> ballast.add(new byte[64 * (int) KIB]));
    }

    /** A new object each time, as a parser makes it. */
    private static Namespace collection(int number) {
        return Namespace.parse("tenants.orders_of_customer_" + number);
    }

    private static Key key(int number) {
        return BsonKey.of(doc("_id", new BsonObjectId(new ObjectId(number, number))));
    }

    private void describeCollections() {
        engine.observe(new Catalog(IntStream.range(0, COLLECTIONS)
                .mapToObj(FullStores::collection)
                .collect(toMap(name -> name, name -> Catalog.Type.COLLECTION))));
        for (Namespace namespace : inventory.collections().keySet()) {
            Map<String, CollectionStats.Part> parts = new TreeMap<>();
            SHARDS.forEach(shard -> parts.put(
                    shard,
                    new CollectionStats.Part(
                            shard,
                            1e9,
                            1e6,
                            0,
                            new Work(9, 9, 1, 1, Optional.of(new Work.Cursors(9, 9, 9, 0))),
                            Optional.empty(),
                            0)));
            CollectionStats stats = new CollectionStats(now, namespace, false, parts, CollectionStats.Kind.ORDINARY);
            engine.observe(stats);
            CollectionWork.between(null, stats).ifPresent(engine::observe);
            List<Index> indexes = IntStream.range(0, 3)
                    .mapToObj(i -> new Index(
                            "field" + i + "_1",
                            List.of(new Index.Field("field" + i, "1")),
                            Set.of(),
                            Collation.SIMPLE,
                            "",
                            0,
                            60))
                    .toList();
            engine.observe(new IndexUse(now, namespace, indexes, "", true));
            engine.observe(new IndexNames(
                    now, namespace, indexes.stream().map(Index::name).toList()));
            engine.observe(new Extremes(
                    now,
                    namespace,
                    Extremes.Reach.ALL,
                    1e6,
                    List.of(new Extremes.Sized(key(1), 5000)),
                    Optional.of(new Extremes.LongArray("items", 10, key(1), false))));
        }
    }

    /** Their long keys make each finding large. */
    private void measureLargeDocuments() {
        for (int i = 0; i < 3000; i++) {
            DocumentId document = new DocumentId(collection(i), BsonKey.of(doc("_id", i + "k".repeat(2000))));
            engine.observe(new Answer.DocumentSize(now, document, 15.5 * MIB, true));
            engine.observe(new Answer.FieldSizes(document, Map.of("items", 15.0 * MIB), Set.of()));
        }
    }

    private void writeToEveryCollection() {
        for (int from = 0; from < COLLECTIONS; from += BATCH_WRITES) {
            for (String shard : SHARDS) {
                List<Write> writes = IntStream.range(from, from + BATCH_WRITES)
                        .mapToObj(i -> new Write(
                                now,
                                collection(i),
                                Write.Op.UPDATE,
                                key(i),
                                1,
                                3000,
                                List.of("items.7"),
                                "items.7",
                                3000,
                                Writer.UNKNOWN,
                                0))
                        .toList();
                engine.observe(new WriteBatch(shard, shard, writes, now, 0, 1));
            }
        }
    }

    /** They come in order of their versions, which is no order of their keys. */
    private void loadChunks() {
        for (int version = 0; version < CHUNKS; version++) {
            int place = (int) (version * 7919L % CHUNKS);
            chunks.add(new Reply(doc(
                    "min",
                    BsonKey.document(key(place)),
                    "max",
                    BsonKey.document(key(place + 1)),
                    "shard",
                    SHARDS.get(place % 2),
                    "lastmod",
                    new BsonTimestamp(1, version))));
        }
        engine.observe(new ShardingMap(Map.of(
                collection(0),
                new ShardedCollection(
                        collection(0),
                        List.of("_id"),
                        "",
                        128.0 * MIB,
                        true,
                        chunks.chunks(),
                        Map.of("a", CHUNKS / 2, "b", CHUNKS / 2),
                        List.of(),
                        List.of(),
                        true))));
        long spareBytes = memory.bytes(Share.CHUNKS) - chunks.sizeBytes();
        System.out.println(chunks.chunks().size() + " chunks " + (spareBytes >= 0 ? "fit" : "do not fit"));
        hold(spareBytes);
    }

    private Snapshot tick() {
        now += 40_000;
        Sources.declared()
                .forEach(
                        source -> engine.observe(SourceHealth.lasting(source.name(), "", SourceHealth.State.FINE, "")));
        return engine.tick(0);
    }

    private void answerRequests(Path stateDirectory) {
        Snapshot snapshot = tick();
        Links links = new Links("http://agent", "");
        Notices notices = new Notices(Detectors.specs());
        notices.follow(snapshot);
        Exposition.scrape(new ClusterSeries(() -> snapshot, notices, links, new Build("", ""), metrics -> {}))
                .lines()
                .filter(line -> line.matches("mongowatch_(memory_dropped|detector_errors)_total.*"))
                .forEach(System.out::println);
        JsonReport report = new JsonReport(links, Detectors.specs(), false);
        report.findings(snapshot);
        System.out.println(
                Json.tree(report.status(snapshot, 0, "", List.of(), "", null)).get("left_out"));
        CollectionQuery query =
                new CollectionQuery("", "", CollectionQuery.Order.SIZE_BYTES, 0, CollectionQuery.MAX_LIMIT);
        CollectionViews views = engine.views(snapshot);
        report.collections(snapshot, query.select(views.names(), views::of), query, namespace -> List.of());
        try (History history = new History(stateDirectory, BsonKey::parse, false)) {
            history.load();
            history.save(new SavedState(Bookmarks.empty(), engine.checkpoint()), engine.takeRecords(), now);
            System.out.println("saved: " + history.isSaving());
        }
        snapshot.detectors()
                .forEach(status -> System.out.println(status.name() + " is " + status.label() + ", with "
                        + status.unjudged().count() + " unjudged"));
    }

    /** A reply from the oplog can take 16 MiB, and the driver copies it once. */
    private void takeLargestReply() {
        System.out.println("live MiB: " + liveBytes() / MIB);
        byte[] reply = new byte[16 * (int) MIB];
        ballast.addAll(List.of(reply, reply.clone()));
        System.out.println("alive, holding " + ballast.size() + " buffers and "
                + chunks.chunks().size() + " chunks");
    }
}
