package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Floods of writes that the agent reads late, or cannot keep up with even by sampling. */
@Tag("long")
class SamplingIT {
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
    void countsABatchedImportThatItReadsLate() {
        MongoCollection<Document> imported = Fixtures.hashed(cluster, "late", "imported");
        try (AgentProcess agent = AgentProcess.watching(
                cluster,
                "--cluster.role=on",
                "--config.file=" + Scratch.file("settings.yml", "stream: {sample_above: 500}"))) {
            agent.process().signal("STOP");
            Fixtures.insert(imported, 300_000);
            agent.process().signal("CONT");
            until("sampling", 30, () -> agent.metric("mongowatch_stream_sample_ratio") < 1);
            until("exact counts", 60, () -> agent.metric("mongowatch_stream_sample_ratio") == 2);
            assertThat(Fixtures.inserts(agent, "imported")).isCloseTo(300_000, withinPercentage(15));
            assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
        } finally {
            imported.drop();
        }
    }

    @Test
    void skipsAheadAndReportsTheGapWhenItKeepsLosingGround() throws Exception {
        List<Node> shards = List.of(cluster.primary("shard1"), cluster.primary("shard2"));
        MongoCollection<Document> flood = Fixtures.collection(cluster, "hopeless", "flood");
        try (AgentProcess agent = AgentProcess.watching(
                cluster,
                "--cluster.role=on",
                "--config.file=" + Scratch.file("settings.yml", "stream: {sample_above: 0, max_lag: 5s}"))) {
            // With keys this long, a shard's reply holds about 100 events. Many times that are written meanwhile.
            shards.forEach(shard -> shard.failAgent(
                    List.of("getMore"),
                    doc("blockConnection", true, "blockTimeMS", 2000, "failInternalCommands", true)));
            try (AutoCloseable writes = Fixtures.repeating(
                    100, turn -> ScenarioContext.fill(flood, turn * 200, 200, i -> doc("_id", i + "k".repeat(4000))))) {
                until("the gap", 90, () -> agent.metric("mongowatch_stream_gaps_total", "too_far_behind") > 0);
            }
            shards.forEach(shard -> shard.failPoint("failCommand", false));
            Fixtures.insert(Fixtures.collection(cluster, "hopeless", "later"), 10);
            Fixtures.awaitInserts(agent, "later", 10);
            assertThat(Fixtures.inserts(agent, "flood")).isLessThan((double) flood.countDocuments());
        } finally {
            shards.forEach(shard -> shard.failPoint("failCommand", false));
            cluster.client().getDatabase("hopeless").drop();
        }
    }
}
