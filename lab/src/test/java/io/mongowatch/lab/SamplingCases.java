package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.mongodb.MongoNamespace;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.model.Namespace;
import io.mongowatch.parse.write.Sampling;
import io.mongowatch.source.write.changestream.StreamCommand;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** Floods of writes: what is sampled, and how well it is counted. */
abstract class SamplingCases {
    private final SharedCluster shared;
    private final Cluster cluster;

    SamplingCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    @Test
    void samplesAFloodCountsItCloselyAndReturnsToExactCounts() throws Exception {
        MongoCollection<Document> flood = Fixtures.hashed(cluster, "flood", "flood");
        MongoCollection<Document> calm = Fixtures.hashed(cluster, "flood", "calm");
        Fixtures.insert(flood, 100_000);
        try (AgentProcess agent = shared.watch(keptTo("flood", "stream: {sample_above: 1000}"));
                AutoCloseable growth =
                        Fixtures.growing(Fixtures.collection(cluster, "flood", "growing"), 1, "log", "day")) {
            CompletableFuture<?> storm =
                    CompletableFuture.runAsync(() -> flood.updateMany(doc(), doc("$inc", doc("n", 1))));
            until("sampling", 30, () -> agent.metric("mongowatch_stream_sample_ratio") < 1);
            Fixtures.insert(calm, 300);
            storm.join();
            until("exact counts", 60, () -> agent.metric("mongowatch_stream_sample_ratio") == 2);
            Fixtures.awaitInserts(agent, "calm", 300);
            JsonObject evidence = Fixtures.awaitFinding(agent, "fanout_storm").getJsonObject("evidence");
            assertThat(evidence.getDouble("documents")).isCloseTo(100_000, withinPercentage(5));
            assertThat(evidence.getBoolean("estimated")).isTrue();
            assertThat(Fixtures.awaitFinding(agent, "document_growth").getString("namespace"))
                    .isEqualTo("flood.growing");
        } finally {
            cluster.client().getDatabase("flood").drop();
        }
    }

    @Test
    void dropsAndRenamesPassTheSteepestFilter() {
        MongoDatabase db = cluster.client().getDatabase("ddl");
        MongoDatabase admin = cluster.client().getDatabase("admin");
        long start = cluster.admin(doc("hello", 1))
                .get("operationTime", BsonTimestamp.class)
                .getValue();
        for (int i = 0; i < 3; i++) {
            Fixtures.insert(db.getCollection("flood"), 1);
            db.getCollection("flood").drop();
            Fixtures.insert(db.getCollection("flood"), 1);
            db.getCollection("flood").renameCollection(new MongoNamespace("ddl.kept" + i));
        }
        for (Set<Namespace> flooding : List.of(Set.<Namespace>of(), Set.of(new Namespace("ddl", "flood")))) {
            try (ClientSession session = cluster.client().startSession()) {
                BsonInt64 id = admin.runCommand(
                                session,
                                StreamCommand.open(
                                        "",
                                        "",
                                        start,
                                        new Sampling(127, flooding),
                                        new BsonDocument(),
                                        1024,
                                        new BsonDocument()),
                                BsonDocument.class)
                        .getDocument("cursor")
                        .getInt64("id");
                List<String> seen = new ArrayList<>();
                until("the last rename", 40, () -> {
                    admin
                            .runCommand(session, doc("getMore", id, "collection", "$cmd.aggregate"))
                            .get("cursor", Document.class)
                            .getList("nextBatch", Document.class)
                            .stream()
                            .filter(event -> event.get("ns", Document.class)
                                    .getString("db")
                                    .equals("ddl"))
                            .forEach(event -> seen.add(event.getString("o")));
                    return Collections.frequency(seen, "rename") == 3;
                });
                assertThat(seen).filteredOn("drop"::equals).hasSize(3);
                admin.runCommand(session, doc("killCursors", "$cmd.aggregate", "cursors", List.of(id)));
            }
        }
    }
}
