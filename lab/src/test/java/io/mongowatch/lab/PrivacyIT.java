package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.incident.ScenarioContext.fill;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Keys and values are planted wherever a document, an index or a query can hold them, and every output is searched. */
@Tag("long")
class PrivacyIT {
    /** Every planted key holds this word, and every planted value the next. */
    private static final String KEY = "plantedkey";

    private static final String VALUE = "plantedvalue";

    private static final Set<String> KINDS = Set.of(
            "document_growth",
            "large_document",
            "array_rewrite",
            "query_scan",
            "write_scan",
            "schema_drift",
            "validator_violations",
            "fanout_storm");

    private final SoftAssertions softly = new SoftAssertions();
    private final List<AutoCloseable> loads = new ArrayList<>();
    private Cluster cluster;

    /** A map key that passes for a field's name. */
    private static String mapKey(String place) {
        return KEY + "_" + place;
    }

    private static String address(String place) {
        return KEY + "_" + place + "@example";
    }

    private MongoCollection<Document> collection(String name) {
        return Fixtures.collection(cluster, "shop", name);
    }

    private void repeat(int millis, IntConsumer operation) {
        loads.add(Fixtures.repeating(millis, operation));
    }

    /** The key of the growing map is in every document, as a field's name would be. */
    private void plantInDocuments() {
        MongoCollection<Document> users = collection("users");
        fill(users, 0, 20, i -> doc("_id", i, "inbox", doc(mapKey("shared"), List.of(VALUE))));
        users.insertOne(
                doc("_id", mapKey("id"), "inbox", doc(mapKey("shared"), Collections.nCopies(900, VALUE.repeat(800)))));
        repeat(
                500,
                turn -> users.updateOne(
                        doc("_id", mapKey("id")), doc("$push", doc("inbox." + mapKey("shared"), VALUE.repeat(200)))));

        MongoCollection<Document> boxes = collection("boxes");
        boxes.insertOne(
                doc("_id", doc(mapKey("inid"), 1), address("top"), Collections.nCopies(900, VALUE.repeat(800))));
        repeat(500, turn -> boxes.updateOne(doc(), doc("$push", doc(address("top"), VALUE.repeat(200)))));

        collection("archives")
                .insertMany(List.of(
                        doc(
                                "_id",
                                mapKey("large"),
                                address("dotted") + ".org",
                                Collections.nCopies(900, VALUE.repeat(900))),
                        doc("_id", 2, "by", doc(mapKey("array"), Collections.nCopies(1000, VALUE.repeat(800))))));

        MongoCollection<Document> lists = collection("lists");
        lists.insertOne(doc("_id", mapKey("rewritten")));
        repeat(
                2000,
                turn -> lists.updateOne(
                        doc(),
                        doc(
                                "$set",
                                doc("of." + mapKey("list"), Collections.nCopies(300, (VALUE + turn).repeat(100))))));

        MongoCollection<Document> prefs = collection("prefs");
        fill(
                prefs,
                0,
                3000,
                i -> doc(
                        "by",
                        doc(mapKey("drift"), i % 10 == 0 ? VALUE : i),
                        address("drift"),
                        i % 10 == 0 ? VALUE : i));
        cluster.client()
                .getDatabase("shop")
                .runCommand(doc("collMod", "prefs", "validator", doc("by." + mapKey("drift"), doc("$ne", VALUE))));
    }

    private void plantInQueries() {
        MongoCollection<Document> posts = collection("posts");
        fill(posts, 0, 15_000, i -> doc("_id", i, "seen", doc(mapKey("filter"), i)));
        repeat(
                100,
                turn -> posts.find(doc("seen." + mapKey("filter"), VALUE, address("filter"), VALUE))
                        .sort(doc("seen." + mapKey("sort"), 1))
                        .comment(VALUE)
                        .first());
        MongoCollection<Document> votes = collection("votes");
        fill(votes, 0, 15_000, i -> doc("_id", i));
        repeat(
                100,
                turn -> votes.updateOne(
                        doc("by." + mapKey("write"), VALUE), doc("$set", doc("to." + mapKey("update"), VALUE))));
    }

    private void plantInIndexesAndBulkWrites() {
        MongoCollection<Document> feeds = collection("feeds");
        feeds.createIndex(doc("seen." + mapKey("index"), 1));
        feeds.createIndex(doc("seen." + mapKey("index"), 1, address("index"), -1));
        feeds.createIndex(doc("until." + mapKey("ttl"), 1), new IndexOptions().expireAfter(1L, TimeUnit.DAYS));
        feeds.createIndex(
                doc("state", 1), new IndexOptions().partialFilterExpression(doc("by." + mapKey("partial"), VALUE)));
        collection("bulk").updateMany(doc(), doc("$set", doc("read." + mapKey("bulk"), VALUE, address("bulk"), VALUE)));
    }

    private static Map<String, String> pages(AgentProcess agent) {
        Map<String, String> pages = new TreeMap<>();
        Stream<String> collections =
                Http.objects(new JsonObject(agent.get("/api/v1/collections")), "collections").stream()
                        .map(row -> "collections?namespace=" + row.getString("namespace"));
        Stream.concat(Stream.of("findings", "status", "episodes", "collections"), collections)
                .forEach(route -> pages.put(route, agent.get("/api/v1/" + route)));
        return pages;
    }

    private static Map<String, String> files(Path directory) throws IOException {
        Map<String, String> files = new TreeMap<>();
        try (Stream<Path> all = Files.list(directory)) {
            for (Path file : all.toList()) {
                files.put(file.getFileName().toString(), Files.readString(file, ISO_8859_1));
            }
        }
        return files;
    }

    private static Map<String, String> sentOut(AgentProcess agent, WebhookReceiver pager) {
        return Map.of(
                "metrics", agent.get("/metrics"), "log", agent.process().output(), "alerts", pager.pushes.toString());
    }

    private void assertWithout(String word, String who, Map<String, String> outputs) {
        Pattern inContext = Pattern.compile("[ -~]{0,80}" + word + "[ -~]{0,30}");
        outputs.forEach((name, text) -> softly.assertThat(
                        text.contains(word)
                                ? inContext
                                        .matcher(text)
                                        .results()
                                        .map(MatchResult::group)
                                        .distinct()
                                        .limit(5)
                                        .toList()
                                : List.<String>of())
                .as("%s of %s", name, who)
                .isEmpty());
    }

    private static boolean hasSeenAll(AgentProcess agent) {
        return Http.objects(agent.past(), "episodes").stream()
                        .map(episode -> episode.getString("kind"))
                        .collect(Collectors.toSet())
                        .containsAll(KINDS)
                && agent.get("/api/v1/collections?namespace=shop.feeds").contains("state_1");
    }

    private AgentProcess watch(Path state, WebhookReceiver pager, String... more) {
        Stream<String> flags = Stream.of(
                "--cluster.role=on",
                "--log.level=debug",
                "--state.dir=" + state,
                "--alertmanager.url=" + pager.url(),
                "--config.file=" + Scratch.file("settings.yml", "alerts: {after: 1s}"));
        return AgentProcess.watching(
                cluster, Stream.concat(flags, Stream.of(more)).toArray(String[]::new));
    }

    @Test
    void valuesShowNowhereAndKeysOnlyOnThePageOfAnAgentThatDoesNotRedact() throws Exception {
        Path state = Scratch.directory();
        Path redactedState = Scratch.directory();
        try (Cluster started = Layout.replicaSet().start();
                WebhookReceiver pager = new WebhookReceiver();
                WebhookReceiver redactedPager = new WebhookReceiver()) {
            cluster = started;
            fill(collection("bulk"), 0, 60_000, i -> doc("_id", mapKey("bulk") + i));
            Fixtures.insert(collection("feeds"), 100);
            plantInDocuments();
            plantInQueries();
            try (AgentProcess agent = watch(state, pager);
                    AgentProcess redacting = watch(redactedState, redactedPager, "--redact")) {
                plantInIndexesAndBulkWrites();
                until("every planted fault to be seen", 150, () -> hasSeenAll(agent) && hasSeenAll(redacting));
                assertThat(pager.pushes).isNotEmpty();
                softly.assertThat(String.join("", pages(agent).values()).contains(mapKey("shared")))
                        .as("the page has the keys")
                        .isTrue();
                for (String word : List.of(KEY, VALUE)) {
                    assertWithout(word, "the default agent", sentOut(agent, pager));
                    assertWithout(word, "the redacting agent", sentOut(redacting, redactedPager));
                    assertWithout(word, "the redacting agent", pages(redacting));
                }
                assertWithout(VALUE, "the default agent", pages(agent));
                agent.process().stop();
                redacting.process().stop();
            }
            assertWithout(VALUE, "the default agent", files(state));
            assertWithout(KEY, "the redacting agent", files(redactedState));

            Files.copy(state.resolve("history.db"), state.resolve("history.db.set-aside-1"));
            try (AgentProcess converted = watch(state, redactedPager, "--redact")) {
                assertWithout(KEY, "an agent that has begun to redact", pages(converted));
                converted.process().stop();
            }
            assertWithout(KEY, "an agent that has begun to redact", files(state));
            searchReports();
        } finally {
            for (AutoCloseable load : loads) {
                load.close();
            }
        }
        softly.assertAll();
    }

    private void searchReports() {
        Map<String, ChildProcess> checks = new TreeMap<>();
        for (String format : List.of("text", "json", "html", "markdown")) {
            checks.put(
                    format,
                    AgentProcess.command(
                            Map.of("MONGODB_URI", cluster.uri()),
                            "check",
                            "--redact",
                            "--for=45s",
                            "--since=10m",
                            "--format=" + format));
        }
        checks.forEach((format, check) -> {
            softly.assertThat(check.exitCode())
                    .as("the exit code with %s", format)
                    .isEqualTo(2);
            Stream.of(KEY, VALUE).forEach(word -> assertWithout(word, "check", Map.of(format, check.output())));
        });
    }
}
