package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.FakedClock;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the history says of the times in which the agent, the database or the true time was away. */
@Tag("long")
class AbsenceIT {
    private final Cluster cluster = Layout.replicaSet().start();
    private final Path state = Scratch.directory();

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void stormsBeforeAnInterruptedLookBackAndWhileTheAgentWasDownBothShowOnce() {
        storm("before");
        try (AgentProcess agent = AgentProcess.watching(cluster, "--state.dir=" + state)) {
            until("the look back to begin", 40, () -> agent.process().output().contains("Looking back"));
            assertThat(agent.past().getJsonObject("look_back").getDouble("share"))
                    .isLessThan(1);
            agent.close();
            assertThat(agent.process().output()).doesNotContain("Looked back");
            storm("meanwhile");
            restart(agent);
            until("both storms", 120, () -> agent.episodes("fanout_storm").size() >= 2);
            until("the look back to end", 90, () -> !agent.past().containsKey("look_back"));
            until("its record", 20, () -> !events(agent, "look_back").isEmpty());
            List<JsonObject> storms = agent.episodes("fanout_storm");
            assertThat(storms)
                    .extracting(storm -> storm.getString("namespace"))
                    .containsExactly("shop.meanwhile", "shop.before");
            assertThat(storms.get(1).getBoolean("looked_back")).isTrue();
            assertThat(Instant.parse(agent.past().getString("watched_since")))
                    .isBeforeOrEqualTo(Instant.parse(storms.get(1).getString("started_at")));
        }
    }

    @Test
    void aBlockKeepsItsCulpritAndAnEndThatWasNotSeenLiesBetweenTwoMoments() throws Exception {
        Path settings = Scratch.file("settings.yml", "detectors: {blocked_operations: {max_wait: 3s}}");
        try (AgentProcess agent = AgentProcess.watching(cluster, "--state.dir=" + state, "--config.file=" + settings)) {
            block(agent, "seen", () -> {});
            until(
                    "its end",
                    60,
                    () -> agent.episodes("blocked_operations").get(0).containsKey("outcome"));
            block(agent, "unseen", agent.process()::stop);
            Instant freed = Instant.now();
            pause(20_000);
            restart(agent);
            until(
                    "its end",
                    90,
                    () -> agent.episodes("blocked_operations").get(0).containsKey("outcome"));

            List<JsonObject> blocks = agent.episodes("blocked_operations");
            assertThat(blocks)
                    .hasSize(2)
                    .allSatisfy(
                            block -> assertThat(block.getJsonObject("evidence").getMap())
                                    .containsEntry("app_name", "billing")
                                    .containsEntry("cause", "idle_transaction"));
            assertThat(blocks.get(1).getString("outcome_text")).startsWith("It cleared after");
            JsonObject unseen = blocks.get(0);
            assertThat(unseen.getString("outcome_text")).startsWith("It cleared at an unknown time between");
            assertThat(freed)
                    .isBetween(
                            Instant.parse(unseen.getString("ended_after")),
                            Instant.parse(unseen.getString("ended_at")));
        }
    }

    @Test
    void everyOutageAndDropIsAnEventAndAWrongClockDeletesNone() throws Exception {
        FakedClock clock = new FakedClock();
        List<String> names = List.of("first", "second");
        names.forEach(name -> Fixtures.insert(Fixtures.collection(cluster, "shop", name), 10));
        MongoCollection<Document> large = Fixtures.collection(cluster, "shop", "large");
        large.insertOne(doc("_id", 1, "blob", new byte[9_000_000]));
        try (AgentProcess agent = new AgentProcess(
                        clock.environment(), "--mongodb.uri=" + cluster.uri(), "--state.dir=" + state)
                .awaitSight()) {
            Fixtures.awaitFinding(agent, "large_document");
            large.deleteOne(doc("_id", 1));
            names.forEach(name -> Fixtures.collection(cluster, "shop", name).drop());
            Node server = cluster.primary("shard1");
            for (int outages = 1; outages <= 2; outages++) {
                int expected = outages;
                server.process().close();
                until("the outage", 60, () -> events(agent, "outage").size() == expected);
                server.process().startAgain();
                until(
                        "its end",
                        90,
                        () -> !events(agent, "outage")
                                .get(0)
                                .getString("summary")
                                .contains("at least"));
            }
            until("the drops", 90, () -> events(agent, "collection_dropped").size() == 2);
            until(
                    "the episode",
                    90,
                    () -> agent.episodes("large_document").get(0).containsKey("outcome"));
            List<JsonObject> before = Http.objects(agent.past(), "events");
            assertThat(events(agent, "collection_dropped"))
                    .extracting(event -> event.getString("namespace"))
                    .containsExactlyInAnyOrder("shop.first", "shop.second");
            assertThat(events(agent, "gap"))
                    .noneMatch(gap -> gap.getString("summary").contains("did not watch"));

            clock.setAhead((int) Duration.ofDays(36).toSeconds());
            until("the wrong date", 10, () -> events(agent, "outage").isEmpty());
            awaitSaves();
            agent.process().stop();
            restart(agent);
            awaitSaves();
            clock.setAhead(0);
            until("the true date", 10, () -> !events(agent, "outage").isEmpty());
            awaitSaves();
            assertThat(Http.objects(agent.past(), "events")).containsAll(before);
            assertThat(agent.episodes("large_document")).hasSize(1);
        }
    }

    private void storm(String collection) {
        MongoCollection<Document> scores = Fixtures.collection(cluster, "shop", collection);
        Fixtures.insert(scores, 70_000);
        scores.updateMany(doc(), doc("$set", doc("score", 1)));
    }

    /** An idle transaction holds up an index build, and the writers queue behind that. */
    private void block(AgentProcess agent, String collection, Runnable beforeItEnds) throws Exception {
        MongoCollection<Document> orders = Fixtures.collection(cluster, "shop", collection);
        orders.insertOne(doc("_id", 1));
        try (MongoClient billing = MongoClients.create(cluster.rootUri().replace("lab-shop", "billing"));
                ClientSession session = billing.startSession()) {
            session.startTransaction();
            billing.getDatabase("shop").getCollection(collection).insertOne(session, doc());
            try (AutoCloseable build = Fixtures.repeating(600_000, turn -> orders.createIndex(doc("paid", 1)));
                    AutoCloseable writes = Fixtures.repeating(100, turn -> orders.insertOne(doc()))) {
                try {
                    until(
                            "the block",
                            50,
                            () -> agent.findings().stream()
                                    .anyMatch(finding ->
                                            finding.getString("summary").contains("from billing")));
                    beforeItEnds.run();
                } finally {
                    session.abortTransaction();
                }
            }
        }
    }

    private static void restart(AgentProcess agent) {
        agent.process().startAgain();
        agent.awaitReady();
        agent.awaitSight();
    }

    private void awaitSaves() throws Exception {
        Path file = state.resolve("history.db");
        long last = Files.getLastModifiedTime(file).toMillis();
        until("two saves", 30, () -> Files.getLastModifiedTime(file).toMillis() > last + 9000);
    }

    /** Newest first. */
    private static List<JsonObject> events(AgentProcess agent, String kind) {
        return Http.objects(agent.past(), "events").stream()
                .filter(event -> event.getString("kind").equals(kind))
                .toList();
    }
}
