package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.FakedClock;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Monitoring;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Clocks that step, and clocks that disagree. */
@Tag("long")
class ClocksIT {
    @Nested
    class OfTheAgent {
        private static SharedCluster shared;

        @BeforeAll
        static void start() {
            shared = SharedCluster.start(Layout.replicaSet());
        }

        @AfterAll
        static void stop() {
            shared.close();
        }

        private static AgentProcess watching(FakedClock clock, String... arguments) {
            Map<String, String> environment = new HashMap<>(shared.login());
            environment.putAll(clock.environment());
            return new AgentProcess(environment, arguments).awaitSight();
        }

        @SideBySide
        @ParameterizedTest
        @CsvSource({"forward, 300", "backward, -300"})
        void aStepOfTheAgentsClockBlindsNothingAndMissesNothing(String database, int seconds) throws Exception {
            FakedClock clock = new FakedClock();
            try (AgentProcess agent = watching(clock, keptTo(database))) {
                clock.setAhead(seconds);
                until("the agent's log to show the step", 30, () -> {
                    agent.process().signal("HUP");
                    return Math.abs(secondsAheadInLog(agent) - seconds) < 30;
                });
                try (AutoCloseable growth =
                        Fixtures.growing(Fixtures.collection(shared.cluster(), database, "growing"), 1, "log", "day")) {
                    Fixtures.insert(Fixtures.collection(shared.cluster(), database, "orders"), 100);
                    Fixtures.awaitInserts(agent, "orders", 100);
                    assertThat(Fixtures.awaitFinding(agent, "document_growth").getString("namespace"))
                            .isEqualTo(database + ".growing");
                    assertThat(agent.metric("mongowatch_stream_lag_seconds")).isLessThan(5);
                }
                assertThat(agent.seesAll()).as(agent.status().encode()).isTrue();
                assertThat(agent.metric("mongowatch_stream_gaps_total")
                                + agent.metric("mongowatch_detector_errors_total"))
                        .isZero();
                assertThat(agent.process().output()).doesNotContain("Cannot read", "ERROR");
            }
        }

        @SideBySide
        @ParameterizedTest
        @CsvSource({"ahead, 600", "behind, -600"})
        void aPushedPageFiresAndEndsOnceWhateverTheAgentsClockSays(String database, int seconds) {
            FakedClock clock = new FakedClock();
            clock.setAhead(seconds);
            try (WebhookReceiver pager = new WebhookReceiver();
                    Monitoring monitoring = new Monitoring(pager.url());
                    AgentProcess agent =
                            watching(clock, keptTo(database), "--alertmanager.url=" + monitoring.alertmanagerUrl())) {
                MongoCollection<Document> large = Fixtures.collection(shared.cluster(), database, "large");
                large.insertOne(doc("_id", 1, "text", "x".repeat(16_000_000)));
                until("the page", 120, () -> !pager.pages.isEmpty());
                clock.setAhead(-seconds);
                // Long enough for the alert to be sent again.
                pause(70_000);
                assertThat(pager.statuses()).containsExactly("firing");
                large.deleteOne(doc("_id", 1));
                until("the resolution", 120, () -> pager.statuses().contains("resolved"));
                assertThat(pager.statuses()).containsExactly("firing", "resolved");
                assertThat(agent.process().output()).doesNotContain("did not take the alerts");
            }
        }

        @SideBySide
        @Test
        void theHistoryKeepsEveryWriteWhenTheClockReturnsToAnEarlierHour() {
            FakedClock clock = new FakedClock();
            String database = "hours";
            try (AgentProcess agent = watching(clock, keptTo(database), "--state.dir=" + Scratch.directory())) {
                int made = 0;
                for (int seconds : List.of(0, 3600, 0, 3600)) {
                    clock.setAhead(seconds);
                    // The faked clock is read once a second.
                    pause(2000);
                    Fixtures.insert(Fixtures.collection(shared.cluster(), database, "orders"), 100);
                    made += 100;
                    int expected = made;
                    until(expected + " writes in the history", 90, () -> agent.savedWrites("hours.orders") == expected);
                }
            }
        }
    }

    @Test
    void aShardWhoseClockIsBehindIsNotTakenForIdle() throws Exception {
        FakedClock clock = new FakedClock();
        clock.setAhead(-35);
        // From 8.0 on the server hangs at its start under libfaketime.
        try (Cluster cluster = Layout.sharded(2).version("7.0").start()) {
            MongoCollection<Document> orders = Fixtures.hashed(cluster, "shop", "orders");
            Node slow = cluster.primary("shard2");
            slow.process().stop();
            slow.process().startAgain(clock.environment());
            until("the shard to return", 90, slow::isPrimary);
            assertThat(Duration.between(
                                    slow.admin(doc("hello", 1))
                                            .getDate("localTime")
                                            .toInstant(),
                                    Instant.now())
                            .toSeconds())
                    .isBetween(33L, 37L);
            try (AutoCloseable load = Fixtures.repeating(100, turn -> Fixtures.insert(orders, 40));
                    AgentProcess agent = AgentProcess.watching(cluster);
                    AgentProcess standby = new AgentProcess(Map.of("MONGODB_URI", cluster.uri()))) {
                until(
                        "hot_shard to judge",
                        90,
                        () -> agent.verdict("detectors", "hot_shard")
                                        .getString("verdict")
                                        .equals("fine")
                                || agent.process().output().contains("hot_shard"));
                double judged = Fixtures.inserts(agent, "orders");
                until("another window of writes", 120, () -> Fixtures.inserts(agent, "orders") > judged + 10_000);
                assertThat(agent.process().output()).doesNotContain("hot_shard");
                assertThat(agent.verdict("detectors", "hot_shard").getString("verdict"))
                        .isEqualTo("fine");
                assertThat(agent.metric("mongowatch_stream_lag_seconds", "shard2"))
                        .isLessThan(5);
                assertThat(standby.process().output()).contains("Standing by").doesNotContain("Watching the cluster");
            }
        }
    }

    private static long secondsAheadInLog(AgentProcess agent) {
        String last = agent.process().output().lines().reduce("", (earlier, later) -> later);
        return Duration.between(
                        Instant.now(),
                        OffsetDateTime.parse(last.substring(0, last.indexOf(' ')))
                                .toInstant())
                .toSeconds();
    }
}
