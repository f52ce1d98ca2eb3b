package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.CursorType;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.FanoutScenarios;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Findings are open when sight of their subjects is lost. The tests share one agent, and follow it in order. */
@Tag("long")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class BlindnessIT {
    /** Longer than a quiet document and a silent member would take to look healthy, and their findings to resolve. */
    private static final int LONG_ENOUGH_SECONDS = 50;

    private static final int TAILING_CURSORS = 900;

    /** On the default budget, the next sample after one of the orders would wait for a minute or two. */
    private static final String SETTINGS = """
            budget: {background_reads: 16MiB/s}
            detectors: {memory_pressure: {limit: 20MiB}, schema_drift: {enabled: %s}}
            """;

    private static Cluster cluster;
    private static AgentProcess agent;
    private static Path settings;
    private static AutoCloseable growth;
    private static Node primary;
    private static Node secondary;
    private static List<String> opened;
    private static double blindSince;

    @BeforeAll
    static void start() {
        cluster = Layout.replicaSet().member(doc("priority", 0, "votes", 0)).start();
        primary = cluster.primary("shard1");
        secondary = cluster.members("shard1").get(1);
        // The sweep skips a collection that is too small to hold a large document, so the orders are padded.
        ScenarioContext.fill(
                Fixtures.collection(cluster, "shop", "orders"), 0, 250_000, i -> doc("n", i, "note", "x".repeat(40)));
        ScenarioContext.fill(
                Fixtures.collection(cluster, "shop", "prices"),
                0,
                500,
                i -> wideDocument().append("price", i % 10 == 0 ? "free" : i));
        primary.failAgent(List.of("hostInfo"), doc("errorCode", 8));
        settings = Scratch.file("mongowatch.yml", SETTINGS.formatted(false));
        agent = AgentProcess.watching(cluster, "--config.file=" + settings, "--state.dir=" + Scratch.directory());
        growth = Fixtures.growing(Fixtures.collection(cluster, "shop", "threads"), 1, "replies", "k");
    }

    @AfterAll
    static void stop() throws Exception {
        growth.close();
        agent.close();
        cluster.close();
    }

    /** It has more paths than a sample reports, and each is commoner than a drifted type. */
    private static Document wideDocument() {
        Document section = doc();
        IntStream.range(0, 20).forEach(i -> section.append("f" + i, i));
        Document wide = doc();
        IntStream.range(0, 20).forEach(i -> wide.append("s" + i, section));
        return wide;
    }

    private static String state(String detector) {
        return agent.verdict("detectors", detector).getString("state");
    }

    private static List<String> unjudged(String detector) {
        return Http.objects(
                        agent.verdict("detectors", detector)
                                .getJsonObject("unjudged", JsonObject.of("subjects", JsonArray.of())),
                        "subjects")
                .stream()
                .map(each -> each.getString("subject") + " is " + each.getString("state"))
                .toList();
    }

    private static double watchingSeconds() {
        return agent.metric("mongowatch_watching_seconds");
    }

    private static void assertNothingHasResolved() {
        assertThat(agent.findings())
                .extracting(finding -> finding.getString("id"))
                .containsAll(opened);
        assertThat(Http.objects(agent.status(), "resolved")).isEmpty();
    }

    @Order(1)
    @Test
    void aFailedHostInfoIsBlindUntilItIsReadAgain() {
        until("blindness", 20, () -> unjudged("collection_sprawl").equals(List.of("shard1 is blind")));
        primary.failPoint("failCommand", false);
        until("a verdict", 20, () -> state("collection_sprawl").equals("fine"));
    }

    @Order(2)
    @Test
    void aDetectorThatAReloadTurnsOnIsNotFineBeforeItHasLooked() {
        assertThat(state("schema_drift")).isEqualTo("off");
        Scratch.write(settings, SETTINGS.formatted(true));
        agent.process().signal("HUP");
        until("a verdict", 40, () -> Set.of("fine", "firing").contains(state("schema_drift")));
        assertThat(state("schema_drift")).isEqualTo("firing");
    }

    @Order(3)
    @Test
    void aCollectionThatTheSweepHasNotFinishedIsPartialAndRaisesNoAlert() {
        ScenarioContext.play(cluster, new FanoutScenarios.InterruptedRename());
        until("the end of the warm-up", 60, () -> !state("large_document").equals("warming"));
        assertThat(state("large_document")).isEqualTo("partial");
        assertThat(unjudged("large_document")).contains("shop.orders is partial");
        assertThat(agent.metric("mongowatch_detector_blind", "large_document")).isZero();
    }

    @Order(4)
    @Test
    void aFrozenMemberAndADocumentWhoseProbesFailAreNamedAsBlind() {
        Stream.of("document_growth", "fanout_interrupted").forEach(kind -> Fixtures.awaitFinding(agent, kind));
        opened = agent.findings().stream()
                .map(finding -> finding.getString("id"))
                .toList();
        assertThat(agent.findings())
                .anyMatch(finding -> finding.getString("kind").equals("memory_pressure")
                        && finding.encode().contains(secondary.address()));
        primary.failAgent(List.of("aggregate"), doc("errorCode", 50, "namespace", "shop.threads"));
        secondary.process().signal("STOP");
        blindSince = watchingSeconds();
        until(
                "both to be named",
                40,
                () -> unjudged("memory_pressure").contains(secondary.address() + " is blind")
                        && unjudged("document_growth").contains("a document in shop.threads is blind"));
        assertThat(agent.metric("mongowatch_detector_blind", "document_growth")).isOne();
        assertThat(agent.status().encode() + agent.process().output())
                .contains("ran out of time")
                .doesNotContain("Exception");
    }

    @Order(5)
    @Test
    void aStormsApplicationIsNamedAmongManyTailingCursors() {
        cluster.client().getDatabase("shop").runCommand(doc("create", "feed", "capped", true, "size", 4096));
        Fixtures.insert(Fixtures.collection(cluster, "shop", "feed"), 1);
        ExecutorService tailers = Executors.newCachedThreadPool();
        try (MongoClient readers =
                MongoClients.create(cluster.uri() + "/?directConnection=true&maxPoolSize=0&maxConnecting=20")) {
            MongoCollection<Document> feed = readers.getDatabase("shop").getCollection("feed");
            for (int i = 0; i < TAILING_CURSORS; i++) {
                tailers.submit(() -> feed.find()
                        .cursorType(CursorType.TailableAwait)
                        .maxAwaitTime(5, TimeUnit.MINUTES)
                        .forEach(each -> {}));
            }
            until(
                    "the cursors to wait",
                    60,
                    () -> primary.admin(doc(
                                            "currentOp",
                                            1,
                                            "op",
                                            "getmore",
                                            "ns",
                                            "shop.feed",
                                            "secs_running",
                                            doc("$gte", 1)))
                                    .getList("inprog", Document.class)
                                    .size()
                            == TAILING_CURSORS);
            Fixtures.collection(cluster, "shop", "orders").updateMany(doc(), doc("$set", doc("title", "New name")));
            assertThat(Fixtures.awaitFinding(agent, "fanout_storm")
                            .getJsonObject("evidence")
                            .getString("app_name"))
                    .isEqualTo("lab-shop");
            feed.drop();
        } finally {
            tailers.shutdownNow();
        }
    }

    @Order(6)
    @Test
    void theirFindingsStayOpen() {
        until("time to pass", 2 * LONG_ENOUGH_SECONDS, () -> watchingSeconds() > blindSince + LONG_ENOUGH_SECONDS);
        assertNothingHasResolved();
    }

    @Order(7)
    @Test
    void aRestartResolvesNeitherThoseNorAnInterruptedWrite() {
        agent.process().stop();
        agent.process().startAgain();
        agent.awaitReady();
        until("the warm-up and the time to resolve", 60, () -> watchingSeconds() > 28);
        assertNothingHasResolved();
        assertThat(agent.metric("mongowatch_detector_errors_total")).isZero();
    }
}
