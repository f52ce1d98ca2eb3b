package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.incident.LoadScenarios;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Change streams that the server refuses, and events that it cannot send. */
@Tag("long")
class StreamIT {
    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2).start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void fallsBackToAMergedStreamAndStillFindsTheHotShard() {
        Node router = cluster.routers().get(0);
        Fixtures.insert(Fixtures.collection(cluster, "merged", "idle"), 1);
        // Refuses the agent's aggregations on admin, as a server would the option, until it has fallen back.
        router.failAgent(List.of("aggregate"), doc("errorCode", 40415));
        try (AgentProcess agent = new AgentProcess(Map.of("MONGODB_URI", cluster.uri()), "--cluster.role=on")) {
            until("the fallback", 20, () -> agent.process().output().contains("merged stream"));
            until("failing statistics", 20, () -> agent.process().output().contains("Cannot read collection_stats"));
            double queries = agent.metric("mongowatch_queries_total");
            until("several more rounds", 40, () -> agent.metric("mongowatch_queries_total") > queries + 50);
            assertThat(agent.process().output()).doesNotContain("Reading collection_stats");
            router.failPoint("failCommand", false);
            agent.awaitSight();
            try (ScenarioContext context = ScenarioContext.play(cluster, new LoadScenarios.RisingKey())) {
                Fixtures.insert(Fixtures.hashed(cluster, "merged", "counted"), 1000);
                Fixtures.awaitInserts(agent, "counted", 1000);
                assertThat(agent.metric("mongowatch_writes_total", "\"counted\"", "shard=\"\""))
                        .isEqualTo(1000);
                assertThat(Fixtures.awaitFinding(agent, "hot_shard").encode())
                        .contains("monotonic_key", "\"shard\":\"shard2\"", context.database());
            }
        } finally {
            router.failPoint("failCommand", false);
        }
    }

    @Test
    void readsPastEventsOverSixteenMegabytes() {
        MongoCollection<Document> huge = Fixtures.collection(cluster, "huge", "huge");
        String field = "f".repeat(200);
        huge.insertMany(List.of(doc("_id", 1, field, List.of(0)), doc("_id", 2, field, List.of(0))));
        try (AgentProcess agent = AgentProcess.watching(cluster, "--cluster.role=on")) {
            MongoCollection<Document> later = Fixtures.collection(cluster, "huge", "later");
            huge.updateOne(doc("_id", 1), doc("$push", doc(field, doc("$each", Collections.nCopies(100_000, 1)))));
            Fixtures.insert(later, 10);
            Fixtures.awaitInserts(agent, "later", 10);
            assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
            huge.updateOne(doc("_id", 2), doc("$push", doc(field, doc("$each", Collections.nCopies(340_000, 1)))));
            until("the gap", 60, () -> agent.metric("mongowatch_stream_gaps_total", "oversized") == 1);
            Fixtures.insert(later, 10);
            Fixtures.awaitInserts(agent, "later", 20);
        } finally {
            huge.drop();
        }
    }
}
