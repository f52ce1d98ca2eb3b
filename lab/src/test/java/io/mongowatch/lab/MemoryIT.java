package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Data that MongoDB accepts, and that must not exhaust the agent's shipped heap. */
@Tag("long")
class MemoryIT {
    private static final int SHARDS = 4;
    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(SHARDS).start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void survivesOneTransactionOfLargeEventsOnEveryShardAfterSmallWrites() {
        int documents = 4000 * SHARDS;
        MongoCollection<Document> orders = Fixtures.hashed(cluster, "wide", "orders");
        Document wide = new Document();
        IntStream.range(0, 24).forEach(i -> wide.append(i + "f".repeat(150), 1));
        try (AgentProcess agent = watching();
                ClientSession session = cluster.client().startSession()) {
            Fixtures.insert(orders, documents);
            awaitWrites(agent, "orders", "insert", documents);
            session.startTransaction();
            orders.updateMany(session, doc(), doc("$set", wide));
            session.commitTransaction();
            awaitWrites(agent, "orders", "update", documents);
            assertUnharmed(agent);
        } finally {
            orders.drop();
        }
    }

    @Test
    void survivesUpdatesToManyDifferentLongFieldNames() {
        MongoCollection<Document> names = Fixtures.hashed(cluster, "wide", "names");
        ScenarioContext.fill(names, 0, 40, i -> doc("_id", i));
        String name = "é".repeat(32 * 1024);
        try (AgentProcess agent = watching()) {
            for (int i = 0; i < 1600; i++) {
                names.updateOne(
                        doc("_id", i % 40), doc("$set", doc(i + name, List.of(i)), "$unset", doc((i - 40) + name, 1)));
            }
            awaitWrites(agent, "names", "update", 1600);
            assertUnharmed(agent);
        } finally {
            names.drop();
        }
    }

    @Test
    void countsWritesWithMegabyteKeysAndStepsOverLongerOnes() {
        MongoCollection<Document> keys = Fixtures.hashed(cluster, "wide", "keys");
        String key = "k".repeat(1_000_000);
        try (AgentProcess agent = watching()) {
            // The agent meets them as a backlog, on every shard at once.
            agent.process().signal("STOP");
            IntStream.range(0, 60).forEach(i -> keys.insertOne(doc("_id", i + key)));
            agent.process().signal("CONT");
            awaitWrites(agent, "keys", "insert", 60);
            keys.updateMany(doc(), doc("$inc", doc("n", 1)));
            awaitWrites(agent, "keys", "update", 60);
            assertUnharmed(agent);

            keys.insertOne(doc("_id", key.repeat(3)));
            until("the gap", 60, () -> agent.metric("mongowatch_stream_gaps_total", "oversized") == 1);
            Fixtures.insert(keys, 2000);
            awaitWrites(agent, "keys", "insert", 2060);
        } finally {
            keys.drop();
        }
    }

    private static AgentProcess watching() {
        return AgentProcess.watching(
                cluster,
                "--cluster.role=on",
                "--config.file=" + Scratch.file("settings.yml", "stream: {sample_above: 0}"));
    }

    private static void awaitWrites(AgentProcess agent, String collection, String op, double count) {
        DoubleSupplier counted =
                () -> agent.metric("mongowatch_writes_total", "collection=\"" + collection + "\"", "op=\"" + op + "\"");
        until(count + " writes", 90, () -> !agent.process().isAlive() || counted.getAsDouble() >= count);
        assertThat(agent.process().isAlive()).as(agent.process().output()).isTrue();
        assertThat(counted.getAsDouble()).as(agent.process().output()).isEqualTo(count);
    }

    private static void assertUnharmed(AgentProcess agent) {
        assertThat(agent.metric("mongowatch_stream_gaps_total") + agent.metric("mongowatch_detector_errors_total"))
                .as(agent.process().output())
                .isZero();
        long peakKibibytes = agent.process().status("VmHWM");
        System.out.println("peak resident KiB: " + peakKibibytes);
        assertThat(peakKibibytes).isLessThan(200 * 1024);
    }
}
