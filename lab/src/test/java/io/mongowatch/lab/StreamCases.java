package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoNamespace;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.RenameCollectionOptions;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.model.Key;
import io.mongowatch.model.write.Write;
import io.mongowatch.parse.write.EventBatch;
import io.mongowatch.parse.write.FeedEvent;
import io.mongowatch.parse.write.Sampling;
import io.mongowatch.source.write.changestream.StreamCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;

/** Counting writes exactly, through all that can happen to collections. */
abstract class StreamCases {
    private final SharedCluster shared;
    private final Cluster cluster;

    StreamCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    @Test
    void countsByShardAndFollowsDropsRenamesViewsAndTimeSeries() {
        MongoDatabase db = cluster.client().getDatabase("life");
        try (AgentProcess agent = shared.watch(keptTo("life", "namespaces: {exclude: ['life.tmp*']}"))) {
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
            db.drop();
            until("the last to resolve", 60, () -> agent.findings().isEmpty());
            assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
            assertThat(agent.process().output()).doesNotContain("Cannot read", "ERROR");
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
