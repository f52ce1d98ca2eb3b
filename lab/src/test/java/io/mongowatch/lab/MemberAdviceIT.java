package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The commands that come with findings about members, pasted where a user would paste them. */
@Tag("long")
class MemberAdviceIT {
    private static final String LOW_THRESHOLDS = """
            detectors:
              collection_sprawl: {max_collections: 1}
              connection_storm: {max_share: 0.001}
              disk_space: {min_free: 1000000GiB}
              election_storm: {min_elections: 1}
              history_store_growth: {min_growth: 1KiB, unexplained_growth: 1KiB}
              memory_pressure: {limit: 1MiB}
              replication_lag: {max_commit_wait: 5s}
            """;

    /** What the confirm command of each kind must print. */
    private static final Map<String, String> FIGURES = Map.of(
            "collection_sprawl", "internalCollections",
            "connection_storm", "mongowatch",
            "disk_space", "fsUsedSize",
            "election_storm", "lastElectionReason",
            "history_store_growth", "fileBytes",
            "memory_pressure", "resident",
            "oplog_window", "logSizeMB",
            "replication_lag", "SECONDARY");

    @Test
    void everyConfirmCommandGivesTheMembersFiguresOnMongos() throws Exception {
        try (Cluster cluster = Layout.sharded(1)
                        .member(doc("priority", 1))
                        .oplogMegabytes(10)
                        .mongod("--maxConns", "200", "--syncdelay", "5")
                        .start();
                AgentProcess agent = AgentProcess.watching(
                        cluster, "--config.file=" + Scratch.file("mongowatch.yml", LOW_THRESHOLDS))) {
            Node former = cluster.primary("shard1");
            Node next = other(cluster, former);
            ScenarioContext.fill(
                    Fixtures.collection(cluster, "shop", "orders"), 0, 150, i -> doc("pad", "x".repeat(100_000)));
            until("the handover", 30, () -> next.admin(doc("replSetStepUp", 1)).containsKey("ok"));
            Map<String, String> confirms = new HashMap<>();
            try (AutoCloseable writes = Fixtures.repeating(
                            200,
                            turn -> Fixtures.collection(cluster, "shop", "orders")
                                    .withWriteConcern(WriteConcern.W1)
                                    .updateOne(doc(), doc("$set", doc("pad", ("" + turn % 10).repeat(100_000)))));
                    MongoClient crowd = MongoClients.create(
                            "mongodb://" + next.address() + "/?directConnection=true&minPoolSize=40")) {
                crowd.getDatabase("admin").runCommand(doc("ping", 1));
                until("the new primary", 30, next::isPrimary);
                try {
                    until("a finding of each kind", 110, () -> {
                        agent.findings().stream()
                                .filter(finding -> FIGURES.containsKey(finding.getString("kind")))
                                .forEach(finding ->
                                        confirms.putIfAbsent(finding.getString("kind"), finding.getString("confirm")));
                        // The history store grows on disk only while writes are committed.
                        former.failPoint("stopReplProducer", confirms.containsKey("history_store_growth"));
                        return confirms.size() == FIGURES.size();
                    });
                } finally {
                    assertThat(confirms).containsOnlyKeys(FIGURES.keySet());
                }
            }
            List<String> kinds = List.copyOf(confirms.keySet());
            String[] printed = MemberShell.run(
                            cluster.routers().get(0),
                            kinds.stream()
                                    .map(kind -> "'#', " + confirms.get(kind))
                                    .toArray(String[]::new))
                    .split("#", -1);
            for (int i = 0; i < kinds.size(); i++) {
                assertThat(printed[i + 1]).as(kinds.get(i)).contains(FIGURES.get(kinds.get(i)));
            }
        }
    }

    private static Node other(Cluster cluster, Node member) {
        return cluster.members("shard1").stream()
                .filter(each -> !each.equals(member))
                .findFirst()
                .orElseThrow();
    }

    private static String runbook(String function, Node member) {
        return Runbooks.script(function, "", "member = '" + member.address() + "'; priority = 1");
    }

    @Test
    void aPriorityIsLoweredOnceAndOnlyWhileAnotherMemberCanLead() {
        try (Cluster cluster = Layout.replicaSet()
                .member(doc("priority", 1))
                .member(doc("priority", 0))
                .start()) {
            Node primary = cluster.primary("shard1");
            Node sick = other(cluster, primary);
            String lower = runbook("lowerPriority", sick);
            String restore = runbook("restorePriority", sick);
            assertThat(MemberShell.run(primary, lower, lower, restore, restore))
                    .containsSubsequence(
                            "priority 0.5. It had 1", "already the lowest", "priority 1 again", "Nothing was done");

            sick.process().close();
            until(
                    "the primary to miss it",
                    30,
                    () -> primary.admin(doc("replSetGetStatus", 1)).toJson().contains("not reachable"));
            assertThat(MemberShell.run(primary, runbook("lowerPriority", primary)))
                    .contains("no other member is fit");
        }
    }
}
