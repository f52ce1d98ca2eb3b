package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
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

    /** It needs 8.0, which brought moveCollection. */
    @Test
    void aMoveWhoseRecipientNeverStartsNamesItAndIsAbortedByTheRemedy() {
        try (Cluster cluster = Layout.sharded(2).start()) {
            cluster.admin(doc("enableSharding", "shop", "primaryShard", "shard1"));
            Fixtures.insert(Fixtures.collection(cluster, "shop", "orders"), 100);
            Node recipient = cluster.primary("shard2");
            recipient.failPoint("reshardingPauseRecipientBeforeCloning", true);
            CompletableFuture<Document> move = CompletableFuture.supplyAsync(
                    () -> cluster.admin(doc("moveCollection", "shop.orders", "toShard", "shard2")));
            try (AgentProcess agent = AgentProcess.watching(
                    cluster,
                    "--config.file=" + Scratch.file("mongowatch.yml", "detectors: {reshard: {stalled_after: 10s}}"))) {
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
}
