package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.DoubleSupplier;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.types.MaxKey;
import org.bson.types.MinKey;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Data that MongoDB accepts, and that must not exhaust the agent's shipped heap. */
@Tag("long")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MemoryIT {
    private static final int SHARDS = 4;
    private static final int COLLECTIONS = 20_000;
    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(SHARDS).start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void survivesOneTransactionOfLargeEventsOnEveryShardAfterSmallWrites() {
        int documents = 4000 * SHARDS;
        MongoCollection<Document> orders = Fixtures.hashed(cluster, "wide", "orders");
        Document wide = new Document();
        IntStream.range(0, 24).forEach(i -> wide.append(i + "f".repeat(150), 1));
        try (AgentProcess agent = watching();
                ClientSession session = cluster.client().startSession()) {
            Fixtures.insert(orders, documents);
            awaitWrites(agent, "orders", "insert", documents);
            session.startTransaction();
            orders.updateMany(session, doc(), doc("$set", wide));
            session.commitTransaction();
            awaitWrites(agent, "orders", "update", documents);
            assertUnharmed(agent);
        } finally {
            orders.drop();
        }
    }

    @Test
    void survivesUpdatesToManyDifferentLongFieldNames() {
        MongoCollection<Document> names = Fixtures.hashed(cluster, "wide", "names");
        ScenarioContext.fill(names, 0, 40, i -> doc("_id", i));
        String name = "é".repeat(32 * 1024);
        try (AgentProcess agent = watching()) {
            for (int i = 0; i < 1600; i++) {
                names.updateOne(
                        doc("_id", i % 40), doc("$set", doc(i + name, List.of(i)), "$unset", doc((i - 40) + name, 1)));
            }
            awaitWrites(agent, "names", "update", 1600);
            assertUnharmed(agent);
        } finally {
            names.drop();
        }
    }

    @Test
    void countsWritesWithMegabyteKeysAndStepsOverLongerOnes() {
        MongoCollection<Document> keys = Fixtures.hashed(cluster, "wide", "keys");
        String key = "k".repeat(1_000_000);
        try (AgentProcess agent = watching()) {
            // The agent meets them as a backlog, on every shard at once.
            agent.process().signal("STOP");
            IntStream.range(0, 60).forEach(i -> keys.insertOne(doc("_id", i + key)));
            agent.process().signal("CONT");
            awaitWrites(agent, "keys", "insert", 60);
            keys.updateMany(doc(), doc("$inc", doc("n", 1)));
            awaitWrites(agent, "keys", "update", 60);
            assertUnharmed(agent);

            keys.insertOne(doc("_id", key.repeat(3)));
            until("the gap", 60, () -> agent.metric("mongowatch_stream_gaps_total", "oversized") == 1);
            Fixtures.insert(keys, 2000);
            awaitWrites(agent, "keys", "insert", 2060);
        } finally {
            keys.drop();
        }
    }

    /** It comes last, since dropping its collections would take as long as making them. */
    @Test
    @Order(Integer.MAX_VALUE)
    void holdsTwoHundredThousandChunksBesideTwentyThousandWrittenCollectionsAndSaysWhatItDropped() {
        splitInTheConfigDatabase("ranges", 200_000);
        onEveryShard((database, name) -> database.runCommand(doc(
                "create",
                name,
                "clusteredIndex",
                doc("key", doc("_id", 1), "unique", true),
                "writeConcern",
                doc("w", 1))));
        try (AgentProcess agent = AgentProcess.watching(
                cluster,
                "--cluster.role=on",
                "--config.file="
                        + Scratch.file(
                                "settings.yml",
                                "{stream: {sample_above: 0, look_back: 0}, budget: {queries_per_second: 1000}}"))) {

            onEveryShard((database, name) -> {
                MongoCollection<Document> orders = database.getCollection(name).withWriteConcern(WriteConcern.W1);
                orders.insertOne(doc("_id", 1, "items", List.of()));
                orders.updateOne(doc("_id", 1), doc("$push", doc("items", "x".repeat(3000))));
            });
            until(
                    "every write",
                    60,
                    () -> !agent.process().isAlive()
                            || agent.metric("mongowatch_writes_total", "op=\"update\"") >= COLLECTIONS);
            assertThat(agent.process().isAlive()).as(agent.process().output()).isTrue();
            assertThat(new JsonObject(agent.get("/api/v1/collections")).getInteger("total"))
                    .isEqualTo(COLLECTIONS);
            String scrape = agent.get("/metrics");

            scrape.lines()
                    .filter(line -> line.startsWith("mongowatch_memory_dropped"))
                    .forEach(System.out::println);
            assertThat(AgentProcess.sumOf(scrape, "mongowatch_collection_chunks", "ranges"))
                    .isEqualTo(200_000);
            assertThat(AgentProcess.sumOf(scrape, "mongowatch_memory_dropped_total", "zones"))
                    .isPositive();
            assertThat(AgentProcess.sumOf(scrape, "mongowatch_memory_dropped_total", "detectors"))
                    .isPositive();
            assertThat(agent.status().getJsonArray("left_out").encode())
                    .contains("zone ranges", "measurements that the detectors keep");
            assertThat(agent.verdict("detectors", "zone_violation").getString("verdict"))
                    .isNotEqualTo("fine");
            assertThat(agent.process().output()).contains("has dropped some of these: zone ranges");
            // Full stores use the whole heap, so this is held to the limit that the manual asks for.
            assertUnharmed(agent, 300);
        }
    }

    /** Real splits would take an hour. It also gives the collection more zone ranges than the agent holds. */
    private static void splitInTheConfigDatabase(String name, int count) {
        cluster.admin(doc("shardCollection", "wide." + name, "key", doc("k", 1)));
        MongoDatabase config = cluster.primary("config").client().getDatabase("config");
        Object uuid = config.getCollection("collections", BsonDocument.class)
                .find(doc("_id", "wide." + name))
                .first()
                .get("uuid");
        MongoCollection<Document> chunks = config.getCollection("chunks");
        String shard = config.getCollection("chunks", BsonDocument.class)
                .findOneAndDelete(doc("uuid", uuid))
                .getString("shard")
                .getValue();
        IntFunction<Document> bound = i -> doc("k", i == 0 ? new MinKey() : i == count ? new MaxKey() : i * 1_000_003L);
        chunks.insertMany(IntStream.range(0, count)
                .mapToObj(i -> doc(
                        "uuid",
                        uuid,
                        "min",
                        bound.apply(i),
                        "max",
                        bound.apply(i + 1),
                        "shard",
                        shard,
                        "lastmod",
                        new BsonTimestamp(2, i)))
                .toList());
        IntFunction<Document> longBound = i -> doc("k", "%04d".formatted(i) + "z".repeat(2000));
        config.getCollection("tags")
                .insertMany(IntStream.range(0, 500)
                        .mapToObj(i -> doc(
                                "ns",
                                "wide." + name,
                                "tag",
                                "east",
                                "min",
                                longBound.apply(i),
                                "max",
                                longBound.apply(i + 1)))
                        .toList());
    }

    /** Each shard has a database of its own, and is written directly, which is several times as fast. */
    private static void onEveryShard(BiConsumer<MongoDatabase, String> work) {
        IntStream.rangeClosed(1, SHARDS)
                .mapToObj(shard -> {
                    cluster.admin(doc("enableSharding", "tenants" + shard, "primaryShard", "shard" + shard));
                    MongoDatabase database =
                            cluster.primary("shard" + shard).client().getDatabase("tenants" + shard);
                    return CompletableFuture.runAsync(
                            () -> IntStream.range(0, COLLECTIONS / SHARDS)
                                    .forEach(i -> work.accept(database, "orders" + i)),
                            task -> new Thread(task).start());
                })
                .toList()
                .forEach(CompletableFuture::join);
    }

    private static AgentProcess watching() {
        return AgentProcess.watching(
                cluster,
                "--cluster.role=on",
                "--config.file=" + Scratch.file("settings.yml", "stream: {sample_above: 0}"));
    }

    private static void awaitWrites(AgentProcess agent, String collection, String op, double count) {
        DoubleSupplier counted =
                () -> agent.metric("mongowatch_writes_total", "collection=\"" + collection + "\"", "op=\"" + op + "\"");
        until(count + " writes", 90, () -> !agent.process().isAlive() || counted.getAsDouble() >= count);
        assertThat(agent.process().isAlive()).as(agent.process().output()).isTrue();
        assertThat(counted.getAsDouble()).as(agent.process().output()).isEqualTo(count);
    }

    private static void assertUnharmed(AgentProcess agent) {
        assertUnharmed(agent, 200);
    }

    private static void assertUnharmed(AgentProcess agent, int residentMebibytes) {
        assertThat(agent.metric("mongowatch_stream_gaps_total") + agent.metric("mongowatch_detector_errors_total"))
                .as(agent.process().output())
                .isZero();
        long peakKibibytes = agent.process().status("VmHWM");
        System.out.println("peak resident KiB: " + peakKibibytes);
        assertThat(peakKibibytes).isLessThan(residentMebibytes * 1024L);
    }
}
