package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.gridfs.GridFSBuckets;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large and growing documents, the names in them, and the special kinds of collection. */
@Tag("long")
class DocumentsIT {
    private static final int MIB = 1 << 20;

    private static MongoCollection<Document> holding(MongoDatabase database, String name, double mib) {
        MongoCollection<Document> collection = database.getCollection(name);
        collection.insertOne(doc("_id", 1, "log", List.of(new byte[(int) (mib * MIB)])));
        return collection;
    }

    private static void push(MongoCollection<Document> collection, String path, int bytes) {
        collection.updateOne(doc("_id", 1), doc("$push", doc(path, "x".repeat(bytes))));
    }

    private static Stream<JsonObject> about(List<JsonObject> findings, String collection) {
        return findings.stream()
                .filter(finding -> ("shop." + collection).equals(finding.getString("namespace"))
                        && finding.getString("kind").matches("document_growth|large_document|timeseries_cardinality"));
    }

    private static List<String> verdicts(List<JsonObject> findings, String collection) {
        return about(findings, collection)
                .map(finding -> finding.getString("severity") + " " + finding.getString("kind"))
                .toList();
    }

    private static JsonObject evidence(AgentProcess agent, String collection) {
        return about(agent.findings(), collection).findFirst().orElseThrow().getJsonObject("evidence");
    }

    @Test
    void everyLargeDocumentHasOneTrueFinding() throws Exception {
        try (Cluster cluster = Layout.replicaSet().cacheGigabytes(1).start()) {
            MongoDatabase shop = cluster.client().getDatabase("shop");
            shop.runCommand(doc("create", "capped", "capped", true, "size", 64 * MIB));
            holding(shop, "capped", 9);
            holding(shop, "video.chunks", 15.5);
            GridFSBuckets.create(shop)
                    .withChunkSizeBytes(9 * MIB)
                    .uploadFromStream("film", new ByteArrayInputStream(new byte[10 * MIB]));
            String settings = "overrides: [{namespace: shop.unwatched, detectors: {document_growth: off}}]";
            try (AgentProcess agent =
                    AgentProcess.watching(cluster, "--config.file=" + Scratch.file("settings.yml", settings))) {
                MongoCollection<Document> chat = holding(shop, "chat", 13);
                MongoCollection<Document> trimmed = holding(shop, "trimmed", 12);
                MongoCollection<Document> full = holding(shop, "full", 15);
                MongoCollection<Document> brim = holding(shop, "brim", 15.2);
                MongoCollection<Document> unwatched = holding(shop, "unwatched", 9);
                List<MongoCollection<Document>> slow = List.of(holding(shop, "slow", 9), holding(shop, "slower", 15.5));
                long start = System.nanoTime();
                AtomicInteger played = new AtomicInteger();
                try (AutoCloseable writers = Fixtures.repeating(100, turn -> {
                    int second = played.get();
                    if (second > (System.nanoTime() - start) / 1e9) {
                        return;
                    }
                    played.incrementAndGet();
                    if (second % 8 == 0 && second % 112 <= 48) {
                        push(chat, "log", 10_000);
                    }
                    if (second % 2 == 0 && second <= 28) {
                        push(trimmed, "log", 40_000);
                    }
                    if (second % 15 == 0) {
                        slow.forEach(each -> push(each, "log", 2));
                        push(unwatched, "log", 50_000);
                    }
                    if (second % 3 == 0) {
                        push(full, "log", 100_000);
                    } else if (second % 3 == 1) {
                        // This one overshoots the limit by too little for the server to log it.
                        push(brim, "log", 70_000);
                    }
                })) {
                    until(
                            "the page for the document to trim",
                            45,
                            () -> verdicts(agent.findings(), "trimmed").contains("critical document_growth"));
                    until(
                            "its growth to be over",
                            150,
                            500,
                            () -> verdicts(agent.findings(), "trimmed").equals(List.of("warning large_document")));
                    trimmed.updateOne(doc("_id", 1), doc("$set", doc("log", List.of(new byte[34_000]))));
                    until(
                            "the trim to be seen",
                            40,
                            () -> verdicts(agent.findings(), "trimmed").isEmpty());

                    List<JsonObject> open = agent.findings();
                    List<JsonObject> episodes = Http.objects(agent.past(), "episodes");
                    assertThat(played.get())
                            .as("seconds played, into the second burst")
                            .isGreaterThan(130);
                    assertThat(verdicts(open, "chat")).containsExactly("critical document_growth");
                    assertThat(verdicts(episodes, "chat")).containsExactly("critical document_growth");
                    assertThat(about(episodes, "trimmed"))
                            .extracting(episode -> episode.getString("kind"))
                            .containsExactlyInAnyOrder("document_growth", "large_document");
                    for (String name : List.of("slow", "unwatched", "capped")) {
                        assertThat(verdicts(open, name)).as(name).containsExactly("warning large_document");
                    }
                    for (String name : List.of("slower", "video.chunks")) {
                        assertThat(verdicts(open, name)).as(name).containsExactly("critical large_document");
                        assertThat(evidence(agent, name).fieldNames()).doesNotContain("refused_writes");
                    }
                    assertThat(verdicts(episodes, "fs.chunks")).isEmpty();
                    for (String name : List.of("full", "brim")) {
                        assertThat(verdicts(open, name)).as(name).containsExactly("critical document_growth");
                        assertThat(evidence(agent, name).getDouble("seconds_to_limit"))
                                .as(name)
                                .isZero();
                    }
                    assertThat(evidence(agent, "full").getDouble("refused_writes"))
                            .isGreaterThan(20);
                }
            }
        }
    }

    @Test
    void aKeyInAPathIsExactInTheEvidenceAndNowhereElse() throws Exception {
        try (Cluster cluster = Layout.replicaSet().start()) {
            MongoDatabase shop = cluster.client().getDatabase("shop");
            List<Object> bulk = List.of(new byte[MIB * 3 / 4], new byte[MIB * 3 / 4]);
            for (int id = 1; id <= 20; id++) {
                Object messages = id == 1 ? bulk : List.of();
                shop.getCollection("few")
                        .insertOne(doc("_id", id, "inbox", doc(id <= 3 ? "alice_smith" : "bob", messages)));
                shop.getCollection("keyed")
                        .insertOne(doc("_id", id, id <= 3 ? "alice_smith" : "user_" + (char) ('a' + id), messages));
                shop.getCollection("all").insertOne(doc("_id", id, "inbox", doc("alice_smith", messages)));
            }
            Document map = doc("_id", 1, "alice_smith", bulk);
            IntStream.range(0, 300)
                    .forEach(i -> map.append("user_" + (char) ('a' + i / 26) + (char) ('a' + i % 26), 1));
            shop.getCollection("map").insertOne(map);
            shop.getCollection("mail").insertOne(doc("_id", 1, "alice.smith@example.com", bulk));
            shop.getCollection("blog")
                    .insertOne(doc("_id", 1, "posts", List.of(doc("title", ""), doc("comments", bulk))));
            Document address = doc("$literal", "alice.smith@example.com");
            Document longer = doc("$concatArrays", List.of(doc("$getField", address), List.of("x".repeat(4000))));
            Map<String, String> paths = Map.of(
                    "few",
                    "inbox.alice_smith",
                    "all",
                    "inbox.alice_smith",
                    "map",
                    "alice_smith",
                    "keyed",
                    "alice_smith",
                    "blog",
                    "posts.1.comments");
            try (AgentProcess plain = AgentProcess.watching(cluster, "--cluster.role=on");
                    AgentProcess redacted = AgentProcess.watching(cluster, "--cluster.role=on", "--redact");
                    AutoCloseable writers = Fixtures.repeating(1000, turn -> {
                        paths.forEach((name, path) -> push(shop.getCollection(name), path, 4000));
                        shop.getCollection("blog").updateOne(doc("_id", 1), doc("$set", doc("posts.1.likes", turn)));
                        shop.getCollection("mail")
                                .updateOne(
                                        doc("_id", 1),
                                        List.of(doc(
                                                "$replaceWith",
                                                doc(
                                                        "$setField",
                                                        doc("field", address, "input", "$$ROOT", "value", longer)))));
                    })) {
                until(
                        "six findings at each agent",
                        70,
                        () -> Stream.of(plain, redacted)
                                .allMatch(agent -> Stream.of("few", "all", "map", "keyed", "mail", "blog")
                                        .allMatch(name -> !verdicts(agent.findings(), name)
                                                .isEmpty())));
                assertThat(Stream.of("few", "all", "map", "blog")
                                .map(name -> evidence(plain, name).getString("field")))
                        .containsExactly(
                                "inbox.alice_smith", "inbox.alice_smith", "$$ROOT.alice_smith", "posts.1.comments");
                assertThat(evidence(plain, "mail").getString("field")).matches("\\$\\$ROOT.alice.smith@example.com");
                assertThat(plain.get("/metrics") + plain.process().output())
                        .contains("inbox")
                        .doesNotContain("alice");
                for (String route : List.of("findings", "status", "episodes", "collections")) {
                    assertThat(redacted.get("/api/v1/" + route))
                            .as(route)
                            .contains("shop")
                            .doesNotContain("alice");
                }
                assertThat(redacted.get("/metrics") + redacted.process().output())
                        .doesNotContain("alice");
            }
        }
    }

    /** Behind a feature flag, 8.3 keeps a time series under one name, as 9.0 does. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTimeSeriesHasItsRealCauseAndEncryptionBlindsNothing(boolean oneNamespace) {
        Layout layout = oneNamespace
                ? Layout.replicaSet()
                        .version("8.3")
                        .mongod("--setParameter", "featureFlagCreateViewlessTimeseriesCollections=true")
                : Layout.replicaSet();
        try (Cluster cluster = layout.start()) {
            MongoDatabase shop = cluster.client().getDatabase("shop");
            for (String state : List.of("esc", "ecoc")) {
                shop.runCommand(doc(
                        "create",
                        "enxcol_.patients." + state,
                        "clusteredIndex",
                        doc("key", doc("_id", 1), "unique", true)));
            }
            Document secret = doc("path", "ssn", "bsonType", "string", "keyId", new BsonBinary(UUID.randomUUID()));
            shop.runCommand(doc("create", "patients", "encryptedFields", doc("fields", List.of(secret))));
            Fixtures.insert(shop.getCollection("patients"), 50);
            long now = System.currentTimeMillis();
            Random random = new Random(1);
            // One field has another type in each series, which closes no bucket.
            load(
                    shop,
                    "flat",
                    i -> doc(
                            "at",
                            new BsonDateTime(now),
                            "source",
                            i % 20,
                            "aside",
                            i % 2 == 0 ? 1 : "one",
                            "note",
                            i / 20 % 2 == 0 ? "ok" : null));
            load(
                    shop,
                    "nested",
                    i -> doc(
                            "at",
                            new BsonDateTime(now),
                            "source",
                            i % 20,
                            "a",
                            doc("b", doc("c", i / 20 % 2 == 0 ? "1" : 1))));
            load(
                    shop,
                    "listed",
                    i -> doc(
                            "at",
                            new BsonDateTime(now),
                            "source",
                            i % 20,
                            "a",
                            List.of(1, doc("b", i / 20 % 2 == 0 ? "1" : 1))));
            load(shop, "users", i -> doc("at", new BsonDateTime(now), "source", i));
            load(shop, "seldom", i -> doc("at", new BsonDateTime(now - (100 - i / 20) * 7_200_000L), "source", i % 20));
            load(
                    shop,
                    "unsorted",
                    i -> doc("at", new BsonDateTime(now - random.nextLong(10_000_000_000L)), "source", i % 20));
            try (AgentProcess agent = AgentProcess.watching(cluster)) {
                List<String> series = List.of("flat", "nested", "listed", "users", "seldom", "unsorted");
                until(
                        "a finding for each",
                        70,
                        () -> series.stream()
                                .allMatch(name ->
                                        !verdicts(agent.findings(), name).isEmpty()));
                assertThat(series.stream().map(name -> evidence(agent, name).getString("cause")))
                        .containsExactly(
                                "schema_change",
                                "schema_change",
                                "schema_change",
                                "cardinality",
                                "time_forward",
                                "time_backward");
                assertThat(evidence(agent, "flat").getMap())
                        .containsEntry("field", "note")
                        .containsEntry("types", "null, string");
                assertThat(evidence(agent, "nested").getString("field")).isEqualTo("a.b.c");
                assertThat(evidence(agent, "listed").getString("field")).isEqualTo("a.1.b");
                assertThat(agent.seesAll()).as("%s", agent.status()).isTrue();
                assertThat(agent.metric("mongowatch_detector_blind"))
                        .as("%s", agent.status())
                        .isZero();
                assertThat(Http.objects(
                                new JsonObject(agent.get("/api/v1/collections?namespace=shop.patients")),
                                "collections"))
                        .singleElement()
                        .satisfies(row -> assertThat(row.getDouble("documents")).isEqualTo(50));
            }
            assertTheRunbookKeepsTheOptionsAndTheData(cluster, shop);
        }
    }

    private static void load(MongoDatabase database, String name, IntFunction<Document> measurement) {
        Document options = doc("timeField", "at", "metaField", "source");
        database.runCommand(doc("create", name, "timeseries", options, "expireAfterSeconds", 400 * 86_400));
        // The server may sort a batch, so each holds one measurement of a series.
        for (int first = 0; first < 1200; first += 20) {
            database.getCollection(name)
                    .insertMany(IntStream.range(first, first + 20)
                            .mapToObj(measurement)
                            .toList());
        }
    }

    private static void assertTheRunbookKeepsTheOptionsAndTheData(Cluster cluster, MongoDatabase shop) {
        String runbook = Await.io(() -> Files.readString(Path.of("docs/runbooks/MongoTimeseriesCardinality.md")));
        String create = Pattern.compile("```js\n(.*?)```", Pattern.DOTALL)
                .matcher(runbook)
                .results()
                .map(block -> block.group(1))
                .filter(block -> block.contains("createCollection"))
                .findFirst()
                .orElseThrow()
                .replace("<database>", "'shop'")
                .replace("<collection>", "'users'")
                .replace("<new-series>", "'by_region'")
                .replace("<source-field>", "'region'");
        assertThat(Mongosh.run(cluster, "", "print(" + create + "); print(" + create + ")"))
                .containsOnlyOnce("is taken");
        Document options =
                shop.listCollections().filter(doc("name", "by_region")).first().get("options", Document.class);
        assertThat(options.get("expireAfterSeconds", Number.class).intValue()).isEqualTo(400 * 86_400);
        assertThat(options.get("timeseries", Document.class)).containsEntry("metaField", "region");
        assertThat(shop.getCollection("users").countDocuments()).isEqualTo(1200);
    }
}
