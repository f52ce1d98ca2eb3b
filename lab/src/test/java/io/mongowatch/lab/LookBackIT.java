package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.FakedClock;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Three days of real oplog, written by servers whose clocks were set back. Later versions than 7.0 do not start on such
 * a clock.
 */
@Tag("long")
class LookBackIT {
    private static final int HOUR = 3600;
    private static final int STEP_HOURS = 2;
    private static final int PUSHED_BYTES = 100_000;
    private static final FakedClock CLOCK = new FakedClock();

    private static Cluster cluster;
    private static final Map<String, Instant> BEGAN = new HashMap<>();

    @BeforeAll
    static void liveThreeDays() throws Exception {
        CLOCK.setAhead(-72 * HOUR);
        cluster = Layout.sharded(2)
                .version("7.0")
                .environment(CLOCK.environment())
                .start();
        MongoDatabase db = cluster.client().getDatabase("shop");
        MongoCollection<Document> copies = Fixtures.hashed(cluster, "shop", "copies");
        cluster.admin(doc("shardCollection", "shop.events", "key", doc("_id", 1)));
        ScenarioContext.fill(copies, 0, 60_000, i -> doc("_id", i, "title", "old"));
        Stream.of("chats", "stopped", "queues", "settings", "carts")
                .forEach(name -> db.getCollection(name)
                        .insertOne(doc("_id", 1, "pad", "x".repeat(1_200_000), "items", List.of(0))));
        for (int hour = -72; hour < 0; hour += STEP_HOURS) {
            setClock(hour * HOUR);
            steadyWrites(db, hour);
            if (hour == -50 || hour == -26) {
                BEGAN.put("storm" + hour, Instant.now().plusSeconds((long) hour * HOUR));
                copies.updateMany(doc(), doc("$set", doc("title", "new" + hour)));
            } else if (hour == -12) {
                BEGAN.put("load", Instant.now().plusSeconds((long) hour * HOUR));
                try (AutoCloseable rising =
                                Fixtures.repeating(100, turn -> Fixtures.insert(db.getCollection("events"), 20));
                        AutoCloseable saves = Fixtures.repeating(
                                1000,
                                turn -> db.getCollection("carts")
                                        .updateOne(
                                                doc("_id", 1),
                                                doc(
                                                        "$set",
                                                        doc(
                                                                "items",
                                                                Collections.nCopies(400, "x".repeat(1000) + turn)))))) {
                    pause(50_000);
                }
            }
        }
        setClock(0);
        steadyWrites(db, 0);
    }

    private static void setClock(int aheadSeconds) {
        CLOCK.setAhead(aheadSeconds);
        until(
                "the servers' clocks",
                30,
                () -> cluster.nodes().stream()
                        .allMatch(node -> Math.abs(node.admin(doc("hello", 1))
                                                .getDate("localTime")
                                                .toInstant()
                                                .toEpochMilli()
                                        - System.currentTimeMillis()
                                        - aheadSeconds * 1000L)
                                < 60_000));
    }

    /** One document grows throughout, and one until a day ago. A queue drains, and a map is overwritten. */
    private static void steadyWrites(MongoDatabase db, int hour) {
        Document push = doc("$push", doc("items", "x".repeat(PUSHED_BYTES)));
        db.getCollection("chats").updateOne(doc("_id", 1), push);
        if (hour < -24) {
            db.getCollection("stopped").updateOne(doc("_id", 1), push);
        }
        db.getCollection("queues")
                .updateOne(doc("_id", 1), hour % 16 == -14 ? doc("$set", doc("items", List.of(0))) : push);
        db.getCollection("settings")
                .updateOne(
                        doc("_id", 1), doc("$set", doc("map.k" + hour % 10, "x".repeat(PUSHED_BYTES) + (hour + 500))));
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    static JsonObject check(Cluster watched, String... arguments) {
        ChildProcess check = AgentProcess.command(
                Map.of("MONGODB_URI", watched.uri()),
                Stream.concat(Stream.of("check", "--for=1s", "--format=json"), Stream.of(arguments))
                        .toArray(String[]::new));
        assertThat(check.exitCode()).as(check.output()).isLessThan(3);
        return new JsonObject(check.output().substring(check.output().indexOf('{')));
    }

    @ParameterizedTest
    @ValueSource(strings = {"oplog", "per_shard"})
    void checkReportsWhatHappenedAndWhatIsStillGrowing(String mode) {
        JsonObject report = check(cluster, "--since=5d", "--stream.mode=" + mode);
        System.out.println(report.getJsonObject("look_back").encode());
        assertThePast(Http.objects(report, "episodes"), mode.equals("oplog") ? 0 : 15);
        JsonObject reach = report.getJsonObject("look_back");
        assertThat(Instant.parse(reach.getString("reached_at")))
                .isCloseTo(Instant.now().minus(Duration.ofDays(3)), within(15, ChronoUnit.MINUTES));
        assertThat(reach.getJsonArray("cannot_look_back"))
                .contains("replication_lag")
                .doesNotContain("hot_shard");
        assertThat(reach.getJsonArray("notes")).isEmpty();
    }

    @Test
    void theTextSaysHowFarItReachedAndWhatCannotLookBack() {
        ChildProcess check = AgentProcess.command(
                Map.of("MONGODB_URI", cluster.uri()), "check", "--for=1s", "--since=30h", "--stream.mode=oplog");
        assertThat(check.exitCode()).isEqualTo(1);
        System.out.println(check.output());
        assertThat(check.output())
                .contains("Looked back 30 hours", "Cannot look back: large_document", "3 episodes in the past")
                .containsOnlyOnce("An updateMany rewrote title in 60,000 documents");
    }

    @Test
    void aNewWatcherFillsItsHistoryWithoutAlertingOnThePast() {
        try (AgentProcess agent = AgentProcess.watching(cluster, "--state.dir=" + Scratch.directory())) {
            until("the look back", 180, () -> agent.process().output().contains("Looked back"));
            until("the growing documents", 30, () -> agent.findings().size() >= 2);
            pause(6000);
            List<JsonObject> episodes =
                    Http.objects(new JsonObject(agent.get("/api/v1/episodes?since=4d")), "episodes");
            assertThePast(episodes, 15);
            assertThat(episodes)
                    .noneMatch(episode -> episode.getBoolean("alerting") || episode.containsKey("alerted_at"));
            assertThat(agent.process().output()).doesNotContain("fanout_storm", "is alerting");
            Fixtures.collection(cluster, "shop", "chats")
                    .updateOne(doc("_id", 1), doc("$push", doc("items", "x".repeat(PUSHED_BYTES))));
            until(
                    "an alert, now that it has been seen to grow",
                    30,
                    () -> agent.findings().stream().anyMatch(finding -> finding.getBoolean("alerting")));
            assertThat(agent.findings().stream().filter(finding -> finding.getBoolean("alerting")))
                    .extracting(finding -> finding.getString("namespace"))
                    .containsExactly("shop.chats");
        }
    }

    private static void assertThePast(List<JsonObject> episodes, double percentOff) {
        episodes.forEach(episode -> System.out.println(episode.getString("started_at") + " "
                + episode.getString("ended_at") + " " + episode.getString("summary")));
        assertThat(episodes)
                .extracting(episode -> episode.getString("kind") + " " + episode.getString("namespace"))
                .containsExactlyInAnyOrder(
                        "fanout_storm shop.copies",
                        "fanout_storm shop.copies",
                        "hot_shard shop.events",
                        "array_rewrite shop.carts",
                        "document_growth shop.chats",
                        "document_growth shop.stopped");
        Map<String, List<JsonObject>> byCollection =
                episodes.stream().collect(Collectors.groupingBy(episode -> episode.getString("namespace")));
        assertBegan(byCollection.get("shop.copies").get(0), "storm-26");
        assertBegan(byCollection.get("shop.copies").get(1), "storm-50");
        assertBegan(byCollection.get("shop.events").get(0), "load");
        assertBegan(byCollection.get("shop.carts").get(0), "load");
        assertThat(byCollection.get("shop.copies"))
                .allSatisfy(storm -> assertThat(storm.getJsonObject("evidence").getDouble("documents"))
                        .isCloseTo(60_000, withinPercentage(percentOff)));
        assertThat(byCollection
                        .get("shop.carts")
                        .get(0)
                        .getJsonObject("evidence")
                        .getDouble("oplog_bytes_per_second"))
                .isCloseTo(400_000, withinPercentage(25));
        JsonObject growth = byCollection.get("shop.chats").get(0).getJsonObject("evidence");
        double perSecond = (double) PUSHED_BYTES / (STEP_HOURS * HOUR);
        assertThat(growth.getString("field")).isEqualTo("items");
        assertThat(growth.getDouble("seconds_to_limit"))
                .isCloseTo((16 * MIB - growth.getDouble("size_bytes")) / perSecond, withinPercentage(10));
    }

    private static void assertBegan(JsonObject episode, String name) {
        assertThat(Instant.parse(episode.getString("started_at")))
                .isCloseTo(BEGAN.get(name), within(30, ChronoUnit.SECONDS));
    }
}
