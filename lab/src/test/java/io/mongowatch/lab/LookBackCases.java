package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A storm that was over before any agent started. {@link LookBackIT} looks back over days. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class LookBackCases {
    private static final int DOCUMENTS = 40_000;
    private static final int QUIET_SECONDS = 10;
    private static final String SETTINGS = """
            stream: {look_back: 1h}
            budget: {background_time: 50%, background_reads: 16MiB/s}
            detectors: {fanout_storm: {min_documents: 20000}}
            """;

    private final Storm storm;
    private final SharedCluster shared;
    private final Cluster cluster;

    /** When the storm ran. */
    record Storm(Instant began, Instant ended) {
        /** Other tests must not run yet: beside them it can be too slow for a change stream to tell it from traffic. */
        static Storm on(Cluster cluster) {
            MongoCollection<Document> copies = Fixtures.collection(cluster, "past", "copies");
            Fixtures.insert(copies, DOCUMENTS);
            Instant began = Instant.now();
            copies.updateMany(doc(), doc("$set", doc("title", "new")));
            return new Storm(began, Instant.now());
        }
    }

    LookBackCases(SharedCluster shared, Storm storm) {
        this.shared = shared;
        this.storm = storm;
        cluster = shared.cluster();
    }

    @BeforeAll
    void letTheStormPass() {
        Instant over = storm.ended().plusSeconds(QUIET_SECONDS);
        until("the storm to lie in the past", 2 * QUIET_SECONDS, 1000, () -> {
            Fixtures.collection(cluster, "past", "later").insertOne(doc());
            return Instant.now().isAfter(over);
        });
    }

    /** A change stream is sampled in a flood, so its count is an estimate. */
    @ParameterizedTest
    @CsvSource({"oplog, oplog, 0", "per_shard, change_streams, 15"})
    void checkReportsIt(String mode, String feed, double percentOff) {
        ChildProcess check = shared.command(
                "check", "--for=5s", "--since=1h", "--format=json", "--stream.mode=" + mode, keptTo("past", SETTINGS));
        JsonObject report = new JsonObject(Fixtures.report(check, "{"));
        assertThat(check.exitCode()).as(check.output()).isZero();
        assertThat(report.getJsonObject("look_back").getString("feed")).isEqualTo(feed);
        assertThat(report.getJsonObject("look_back").getJsonArray("notes")).isEmpty();
        assertTheStorm(Http.objects(report, "episodes"), percentOff);
    }

    @Test
    void aNewWatcherPutsItInItsHistoryWithoutAlerting() {
        try (AgentProcess agent = shared.watch("--stream.mode=oplog", keptTo("past", SETTINGS))) {
            until("the episode", 90, 500, () -> !agent.episodes("fanout_storm").isEmpty());
            assertTheStorm(Http.objects(agent.past(), "episodes"), 0);
            assertThat(agent.episodes("fanout_storm"))
                    .noneMatch(episode -> episode.getBoolean("alerting") || episode.containsKey("alerted_at"));
        }
    }

    private void assertTheStorm(List<JsonObject> episodes, double percentOff) {
        assertThat(episodes)
                .extracting(episode -> episode.getString("kind") + " " + episode.getString("namespace"))
                .containsExactly("fanout_storm past.copies");
        JsonObject evidence = episodes.get(0).getJsonObject("evidence");
        assertThat(evidence.getDouble("documents")).isCloseTo(DOCUMENTS, withinPercentage(percentOff));
        assertThat(evidence.getJsonArray("fields")).containsExactly("title");
        assertThat(episodes.get(0).getInstant("started_at")).isCloseTo(storm.began(), within(10, ChronoUnit.SECONDS));
    }
}
