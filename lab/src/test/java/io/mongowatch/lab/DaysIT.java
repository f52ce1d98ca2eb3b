package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.FakedClock;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What takes days to learn. The servers are real, and the agent is restarted with its clock a day further on. */
@Tag("long")
class DaysIT {
    private static final int DAY_SECONDS = 86_400;
    private static final int USUAL_DOCUMENTS = 60_000;
    private static Cluster cluster;

    private final Path state = Scratch.directory();

    @BeforeAll
    static void start() {
        cluster = Layout.replicaSet().start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @AfterEach
    void dropData() {
        cluster.client().getDatabase("shop").drop();
    }

    private AgentProcess onDay(int day, String settings) {
        FakedClock clock = new FakedClock();
        clock.setAhead(day * DAY_SECONDS);
        return new AgentProcess(
                        clock.environment(),
                        "--mongodb.uri=" + cluster.uri(),
                        "--state.dir=" + state,
                        "--config.file=" + Scratch.file("settings.yml", settings))
                .awaitSight();
    }

    /** Returns the job's finding as it was once the job had ended. */
    private JsonObject nightlyJob(int day, int documents) {
        MongoCollection<Document> scores = Fixtures.collection(cluster, "shop", "scores");
        try (AgentProcess agent = onDay(day, "detectors: {fanout_storm: {listed_for: 5s}}")) {
            scores.updateMany(doc("n", doc("$lt", documents)), doc("$set", doc("score", day)));
            Fixtures.awaitFinding(agent, "fanout_storm");
            until(
                    "the job's end",
                    60,
                    () -> agent.episodes("fanout_storm").get(0).containsKey("outcome"));
            JsonObject episode = agent.episodes("fanout_storm").get(0);
            agent.process().stop();
            return episode;
        }
    }

    @Test
    void aNightlyJobBecomesAHabitAndAlertsAgainAtFourTimesItsSize() {
        Fixtures.insert(Fixtures.collection(cluster, "shop", "scores"), 4 * USUAL_DOCUMENTS);
        assertThat(nightlyJob(0, USUAL_DOCUMENTS).getMap()).containsKey("alerted_at");
        assertThat(nightlyJob(1, USUAL_DOCUMENTS).getMap()).containsKey("alerted_at");
        assertThat(nightlyJob(2, USUAL_DOCUMENTS).getMap())
                .containsEntry("expected", "a habit: it ran like this on 2 earlier days")
                .doesNotContainKey("alerted_at");

        JsonObject large = nightlyJob(3, 4 * USUAL_DOCUMENTS);
        assertThat(large.getMap()).containsKey("alerted_at");
        assertThat(large.getString("summary")).endsWith("That is 4 times its usual size.");
    }

    @Test
    void aCollectionsGrowthADayComesFromYesterdaysSize() {
        MongoCollection<Document> files = Fixtures.collection(cluster, "shop", "files");
        files.insertOne(doc());
        try (AgentProcess agent = onDay(0, "")) {
            until("its size", 30, () -> agent.metric("mongowatch_collection_bytes", "files") > 0);
            agent.process().stop();
        }
        files.insertOne(doc("blob", new byte[500_000]));
        try (AgentProcess agent = onDay(1, "")) {
            until("its growth", 30, () -> agent.metric("mongowatch_collection_growth_bytes_per_day", "files") > 0);
            assertThat(agent.metric("mongowatch_collection_growth_bytes_per_day", "files"))
                    .isCloseTo(500_000, withinPercentage(1));
        }
    }

    @Test
    void anAcceptedFaultIsMutedUntilItGetsWorseAndThenHasTheSeverityThatWasSet() {
        MongoCollection<Document> large = Fixtures.collection(cluster, "shop", "large");
        String settings = """
                detectors: {large_document: {severity: critical}}
                mute: {kind: large_document, until: worse}
                """;
        try (AgentProcess agent = onDay(0, settings)) {
            large.insertOne(doc("_id", 1, "blob", new byte[9_000_000]));
            until(
                    "a muted finding",
                    90,
                    () -> !agent.status().getJsonArray("muted").isEmpty());
            assertThat(agent.metric("mongowatch_alert")).isNaN();

            large.replaceOne(doc("_id", 1), doc("blob", new byte[14_000_000]));
            until("its alert", 30, () -> agent.metric("mongowatch_alert", "large_document", "critical") == 1);
        }
    }
}
