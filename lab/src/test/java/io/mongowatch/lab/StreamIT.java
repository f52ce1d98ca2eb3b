package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoNamespace;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.RenameCollectionOptions;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.LoadScenarios;
import io.mongowatch.lab.incident.ScenarioContext;
import io.mongowatch.model.Key;
import io.mongowatch.model.write.Write;
import io.mongowatch.parse.write.EventBatch;
import io.mongowatch.parse.write.FeedEvent;
import io.mongowatch.parse.write.Sampling;
import io.mongowatch.source.write.changestream.StreamCommand;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Counting writes exactly, through all that can happen to collections and events. */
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
    void countsByShardAndFollowsDropsRenamesViewsAndTimeSeries() {
        MongoDatabase db = cluster.client().getDatabase("life");
        try (AgentProcess agent = AgentProcess.watching(
                cluster,
                "--cluster.role=on",
                "--config.file=" + Scratch.file("settings.yml", "namespaces: {exclude: ['life.tmp*']}"))) {
            Fixtures.insert(db.getCollection("tmp1"), 5);
            Fixtures.insert(Fixtures.hashed(cluster, "life", "orders"), 1000);
            Fixtures.awaitInserts(agent, "orders", 1000);
            assertThat(agent.metric("mongowatch_writes_total", "\"orders\"", "shard2"))
                    .isBetween(400.0, 600.0);
            db.createView("recent", "orders", List.of());
            db.runCommand(doc("create", "readings", "timeseries", doc("timeField", "at")));
            cluster.admin(doc(
                    "shardCollection",
                    "life.spread",
                    "key",
                    doc("m", 1),
                    "timeseries",
                    doc("timeField", "at", "metaField", "m")));
            Stream.of("readings", "spread")
                    .forEach(name -> db.getCollection(name).insertOne(doc("at", new BsonDateTime(0), "m", 1)));
            Stream.of("dropped", "replaced", "o.d\"d\n名")
                    .forEach(name -> db.getCollection(name).insertOne(doc("blob", new byte[9_000_000])));
            until(
                    "three findings",
                    60,
                    () -> agent.findings().stream()
                                    .filter(finding -> finding.getString("kind").equals("large_document"))
                                    .count()
                            == 3);
            assertThat(agent.get("/metrics"))
                    .contains("collection=\"readings\"", "collection=\"spread\"", "collection=\"o.d\\\"d\\n名\"")
                    .doesNotContain("system.buckets", "\"recent\"", "tmp1");
            db.getCollection("dropped").drop();
            Fixtures.insert(db.getCollection("dropped"), 7);
            db.getCollection("tmp1")
                    .renameCollection(
                            new MongoNamespace("life.replaced"), new RenameCollectionOptions().dropTarget(true));
            Fixtures.awaitInserts(agent, "dropped", 8);
            until("two to resolve", 60, () -> agent.findings().size() == 1);
            ChildProcess check = AgentProcess.command(Map.of("MONGODB_URI", cluster.uri()), "check", "--for=2s");
            assertThat(check.exitCode()).isZero();
            assertThat(check.output()).contains("Not checked:", "warming up").doesNotContain("\033");
            db.drop();
            until("the last to resolve", 60, () -> agent.findings().isEmpty());
            assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
            assertThat(agent.process().output()).doesNotContain("Cannot read", "ERROR");
        }
    }

    @Test
    @Tag("long")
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
    void bothFeedsGiveTheSameWrites() {
        Map<String, String> environment = Map.of("MONGODB_URI", cluster.uri());
        try (FeedTap streams = new FeedTap(environment, "per_shard");
                FeedTap oplog = new FeedTap(environment, "oplog")) {
            RandomWrites writes = new RandomWrites(cluster, "both", 7);
            writes.run(250);
            writes.finish(List.of(streams, oplog));
            FeedContract.assertSameWrites("both", streams, oplog);
        } finally {
            cluster.client().getDatabase("both").drop();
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

    @Test
    void theServerShortensPathsAndWithholdsLongKeys() {
        MongoCollection<Document> sent = Fixtures.collection(cluster, "wide", "sent");
        String key = "k".repeat(Key.MAX_BYTES);
        String name = "😀".repeat(1000);
        sent.insertOne(doc("_id", key, "old" + name, 1));
        long start = cluster.admin(doc("hello", 1))
                        .get("operationTime", BsonTimestamp.class)
                        .getValue()
                + 1;
        sent.updateOne(doc("_id", key), doc("$set", doc("new" + name, 1), "$unset", doc("old" + name, 1)));
        String shard = Fixtures.collection(cluster, "config", "databases")
                .find(doc("_id", "wide"))
                .first()
                .getString("primary");
        MongoDatabase db = cluster.client().getDatabase("wide");
        try (ClientSession session = cluster.client().startSession()) {
            BsonInt64 id = db.runCommand(
                            session,
                            StreamCommand.open(
                                    "wide",
                                    shard,
                                    start,
                                    Sampling.NONE,
                                    new BsonDocument(),
                                    32 * 1024,
                                    new BsonDocument()),
                            BsonDocument.class)
                    .getDocument("cursor")
                    .getInt64("id");
            List<Write> writes = new ArrayList<>();
            until("the update", 30, () -> {
                RawBsonDocument reply = db.runCommand(
                        session, doc("getMore", id, "collection", "$cmd.aggregate"), RawBsonDocument.class);
                assertThat(reply.toJson()).doesNotContain(key);
                assertThat(reply.getByteLength()).isLessThan(4 * Key.MAX_BYTES + 3000);
                EventBatch.parse(reply, Sampling.NONE, (wallMillis, clusterTime) -> wallMillis).events().stream()
                        .map(FeedEvent::write)
                        .filter(write -> write != null && write.op() == Write.Op.UPDATE)
                        .forEach(writes::add);
                return !writes.isEmpty();
            });
            db.runCommand(session, doc("killCursors", "$cmd.aggregate", "cursors", List.of(id)));
            assertThat(writes.get(0).hasKey()).isFalse();
            assertThat(writes.get(0).paths())
                    .containsExactlyInAnyOrder("old" + "😀".repeat(197) + "…", "new" + "😀".repeat(197) + "…");
        } finally {
            sent.drop();
        }
    }
}
