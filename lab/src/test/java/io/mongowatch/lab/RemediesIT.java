package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScanScenarios;
import io.mongowatch.lab.incident.Wave;
import io.mongowatch.model.Namespace;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a finding says to do is done, and the fault ends. */
@Tag("long")
class RemediesIT {
    private static List<JsonObject> scans(AgentProcess agent) {
        return agent.findings().stream()
                .filter(finding -> finding.getString("kind").endsWith("_scan"))
                .toList();
    }

    @Test
    void eachScanIsNamedWithoutItsValuesAndEndsWithItsSuggestedIndex() {
        Scorecard card = new Scorecard();
        card.play(Wave.SCANS, 1, (cluster, agent, watch) -> {
            watch.run();
            Mongosh.confirmAll(cluster, agent);
            assertThat(agent.findings()
                            + agent.status().encode()
                            + agent.past()
                            + agent.get("/metrics")
                            + agent.process().output())
                    .contains("\"user\":\"root@admin\"")
                    .doesNotContain(ScanScenarios.FILTER_VALUE);
            for (JsonObject finding : scans(agent)) {
                System.out.println(finding.getString("summary") + " " + finding.getJsonObject("evidence"));
                Namespace namespace = Namespace.parse(finding.getString("namespace"));
                Fixtures.collection(cluster, namespace.database(), namespace.collection())
                        .createIndex(Document.parse(
                                finding.getJsonObject("evidence").getString("suggested_index", "{missing: 0}")));
            }
            until("the scans to clear", 180, () -> scans(agent).isEmpty());
        });
        System.out.println(card.table());
        assertThat(card.faults()).isEmpty();
    }

    /** It needs 8.0, which brought the first two. */
    @ParameterizedTest
    @ValueSource(strings = {"moveCollection", "unshardCollection", "reshardCollection"})
    void aReshardWhoseRecipientNeverStartsNamesItAndIsAbortedByTheRemedy(String command) {
        try (Cluster cluster = Layout.sharded(2).start()) {
            cluster.admin(doc("enableSharding", "shop", "primaryShard", "shard1"));
            if (!command.equals("moveCollection")) {
                cluster.admin(doc("shardCollection", "shop.orders", "key", doc("_id", 1)));
            }
            Fixtures.insert(Fixtures.collection(cluster, "shop", "orders"), 1000);
            Node recipient = cluster.primary("shard2");
            recipient.failPoint("reshardingPauseRecipientBeforeCloning", true);
            Document start = command.equals("reshardCollection")
                    ? doc(command, "shop.orders", "key", doc("n", "hashed"), "numInitialChunks", 2)
                    : doc(command, "shop.orders", "toShard", "shard2");
            CompletableFuture<Document> move = CompletableFuture.supplyAsync(() -> cluster.admin(start));
            try (AgentProcess agent = AgentProcess.watching(
                    cluster,
                    "--config.file=" + Scratch.file("mongowatch.yml", "detectors: {reshard: {stalled_after: 5s}}"))) {
                until(
                        "a stall",
                        60,
                        () -> Fixtures.awaitFinding(agent, "reshard")
                                .getString("severity")
                                .equals("warning"));
                JsonObject finding = Fixtures.awaitFinding(agent, "reshard");
                assertThat(finding.getJsonObject("evidence").getString("stuck_shards"))
                        .isEqualTo("shard2");
                CompletableFuture<String> abort = CompletableFuture.supplyAsync(
                        () -> Mongosh.run(cluster, "", Mongosh.commandIn(finding.getString("remedy"))),
                        task -> new Thread(task).start());
                until(
                        "the abort to begin",
                        60,
                        () -> Fixtures.awaitFinding(agent, "reshard")
                                        .getString("summary")
                                        .contains("aborted;")
                                || Fixtures.awaitFinding(agent, "reshard")
                                        .getString("summary")
                                        .contains("being aborted"));
                recipient.failPoint("reshardingPauseRecipientBeforeCloning", false);
                assertThat(abort.join()).contains("ok: 1");
                until("the move to end", 60, move::isCompletedExceptionally);
            }
        }
    }

    @Test
    void writesThatAMigrationHoldsAreBlamedOnIt() throws Exception {
        try (Cluster cluster = Layout.sharded(2).start()) {
            cluster.admin(doc("enableSharding", "shop", "primaryShard", "shard1"));
            cluster.admin(doc("shardCollection", "shop.orders", "key", doc("_id", 1)));
            MongoCollection<Document> orders = Fixtures.collection(cluster, "shop", "orders");
            orders.insertOne(doc("_id", 1));
            try (AgentProcess agent = AgentProcess.watching(cluster)) {
                cluster.primary("shard1").failPoint("moveChunkHangAtStep5", true);
                try (AutoCloseable move = Fixtures.repeating(
                                600_000,
                                turn -> cluster.admin(
                                        doc("moveChunk", "shop.orders", "find", doc("_id", 1), "to", "shard2")));
                        AutoCloseable writes = Fixtures.repeating(
                                100, turn -> orders.updateOne(doc("_id", 1), doc("$inc", doc("n", 1))))) {
                    try {
                        JsonObject finding = Fixtures.awaitFinding(agent, "blocked_operations");
                        assertThat(finding.getMap())
                                .containsEntry("severity", "critical")
                                .containsEntry("namespace", "shop.orders");
                        assertThat(finding.getJsonObject("evidence").getString("cause"))
                                .isEqualTo("migration");
                    } finally {
                        cluster.primary("shard1").failPoint("moveChunkHangAtStep5", false);
                    }
                }
            }
        }
    }

    /** It needs 8.0. The server's statistics spell this filter with an $and, which a shape writes as plain fields. */
    @Test
    void queryStatsThatAreAlreadyOnNameAFastShape() throws Exception {
        try (Cluster cluster = Layout.sharded(2).start()) {
            cluster.admin(doc("setParameter", 1, "internalQueryStatsRateLimit", -1));
            MongoCollection<Document> users = Fixtures.hashed(cluster, "shop", "users");
            Fixtures.insert(users, 10);
            users.find(doc("email", 0)).first();
            try (AutoCloseable reads = Fixtures.repeating(
                            50,
                            turn -> users.find(doc("email", turn, "verified", true))
                                    .first());
                    AgentProcess agent = AgentProcess.watching(cluster)) {
                until(
                        "the shape",
                        120,
                        () -> Fixtures.awaitFinding(agent, "scatter_gather")
                                .getJsonObject("evidence")
                                .getString("query_shape", "")
                                .contains("find {email: ?, verified: ?}"));
                until(
                        "its counted runs",
                        120,
                        () ->
                                Http.objects(new JsonObject(agent.get("/api/v1/queries?search=verified")), "queries")
                                        .stream()
                                        .anyMatch(query -> query.containsKey("counted")));
            }
        }
    }

    @Test
    void anOperationThatHoldsAnExclusiveLockIsKilledByTheRemedy() throws Exception {
        try (Cluster cluster = Layout.replicaSet().start();
                AgentProcess agent = AgentProcess.watching(
                        cluster,
                        "--config.file="
                                + Scratch.file("mongowatch.yml", "detectors: {blocked_operations: {max_wait: 3s}}"));
                AutoCloseable writes = Fixtures.repeating(
                        100,
                        turn -> Fixtures.collection(cluster, "shop", "orders").insertOne(doc()))) {
            CompletableFuture<Document> holder = CompletableFuture.supplyAsync(
                    () -> cluster.admin(doc("sleep", 1, "lock", "w", "lockTarget", "shop.orders", "secs", 50)));
            JsonObject finding = Fixtures.awaitFinding(agent, "blocked_operations");
            assertThat(finding.getJsonObject("evidence").getMap())
                    .containsEntry("cause", "exclusive_lock")
                    .containsEntry("app_name", "lab-shop");
            Mongosh.run(cluster, "", Mongosh.commandIn(finding.getString("remedy")));
            until("the holder to end", 5, holder::isCompletedExceptionally);
        }
    }
}
