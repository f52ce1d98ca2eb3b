package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The oplog feed where its memory, or the oplog itself, runs out. */
@Tag("long")
class OplogLimitsIT {
    @Test
    void aTransactionOverSixteenMegabytesIsCountedOnceInASmallHeap() {
        try (Cluster cluster = Layout.replicaSet()
                        .mongod("--setParameter", "transactionLifetimeLimitSeconds=300")
                        .start();
                AgentProcess agent = AgentProcess.watching(cluster, "--stream.mode=oplog");
                ClientSession session = cluster.client().startSession()) {
            MongoCollection<Document> tiny = Fixtures.collection(cluster, "large", "tiny");
            tiny.insertOne(doc());
            session.startTransaction();
            tiny.insertMany(
                    session,
                    IntStream.range(0, 200_000).mapToObj(i -> doc("_id", i)).toList());
            session.commitTransaction();
            assertThat(Fixtures.collection(cluster, "local", "oplog.rs").countDocuments(doc("o.partialTxn", true)))
                    .isPositive();
            Fixtures.awaitInserts(agent, "tiny", 200_001);
            assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
        }
    }

    @Test
    void aPositionSurvivesEachChangeOfModeAndALostOneIsAGap() {
        try (Cluster cluster =
                Layout.replicaSet().oplogMegabytes(2).mongod("--syncdelay", "1").start()) {
            String state = "--state.dir=" + Scratch.directory();
            AgentProcess.watching(cluster, state).process().stop();
            for (String mode : List.of("oplog", "per_shard", "oplog")) {
                Fixtures.insert(Fixtures.collection(cluster, "modes", "missed"), 500);
                try (AgentProcess agent = AgentProcess.watching(cluster, state, "--stream.mode=" + mode)) {
                    Fixtures.awaitInserts(agent, "missed", 500);
                    assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
                    agent.process().stop();
                }
            }
            MongoCollection<Document> oplog = Fixtures.collection(cluster, "local", "oplog.rs");
            Fixtures.insert(Fixtures.collection(cluster, "modes", "lost"), 1);
            until("the oplog to wrap", 120, () -> {
                Fixtures.collection(cluster, "modes", "filler").insertOne(doc("pad", new byte[300_000]));
                return oplog.countDocuments(doc("ns", "modes.lost")) == 0;
            });
            try (AgentProcess agent = AgentProcess.watching(cluster, state, "--stream.mode=oplog")) {
                assertThat(agent.metric("mongowatch_stream_gaps_total", "history_lost"))
                        .isEqualTo(1);
                Fixtures.insert(Fixtures.collection(cluster, "modes", "later"), 10);
                Fixtures.awaitInserts(agent, "later", 10);
            }
            for (String mode : List.of("oplog", "per_shard")) {
                JsonObject reach = LookBackIT.check(cluster, "--since=1d", "--stream.mode=" + mode)
                        .getJsonObject("look_back");
                Instant oldest = Instant.ofEpochSecond(
                        oplog.find().first().get("ts", BsonTimestamp.class).getTime());
                assertThat(Instant.parse(reach.getString("reached_at")))
                        .isCloseTo(oldest, within(5, ChronoUnit.SECONDS));
                assertThat(reach.getLong("writes")).isPositive();
            }
        }
    }
}
