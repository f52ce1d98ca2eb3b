package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Both feeds under load, while the primary changes three times and the member that the oplog is read from dies. */
class FailoverIT {
    private final SharedCluster shared =
            SharedCluster.start(Layout.replicaSet().member(doc()).member(doc()));
    private final Cluster cluster = shared.cluster();

    @AfterEach
    void stop() {
        shared.close();
    }

    @Test
    @Finds("election_storm")
    void bothFeedsCountEachWriteOnceAndTheElectionsAreAStorm() throws Exception {
        MongoCollection<Document> orders = Fixtures.collection(cluster, "failover", "orders");
        try (AgentProcess oplog = shared.watch("--stream.mode=oplog", "--cluster.name=tailing", keptTo("failover"));
                AgentProcess streams = shared.watch(keptTo("failover"))) {
            try (AutoCloseable load = Fixtures.repeating(100, turn -> Fixtures.insert(orders, 10))) {
                awaitTerm(oplog);
                for (int election = 0; election < 3; election++) {
                    handOver(oplog);
                }
                until("the member that is read", 30, () -> {
                    Optional<Node> member = tailedMember();
                    member.ifPresent(node -> node.process().close());
                    return member.isPresent();
                });
                double written = (double) orders.countDocuments();
                until("later writes", 60, () -> Fixtures.inserts(oplog, "orders") > written + 100);
            }
            for (AgentProcess agent : List.of(oplog, streams)) {
                Fixtures.awaitInserts(agent, "orders", (double) orders.countDocuments());
                assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
            }
            assertThat(oplog.process().output()).doesNotContain("Reading change streams");
            JsonObject storm = Fixtures.awaitFinding(oplog, "election_storm").getJsonObject("evidence");
            assertThat(storm.getJsonObject("reasons").getDouble("step_down")).isGreaterThanOrEqualTo(3);
        }
    }

    private void handOver(AgentProcess agent) {
        until(
                "a step-down",
                30,
                () -> cluster.primary("shard1")
                        .admin(doc("replSetStepDown", 3, "secondaryCatchUpPeriodSecs", 2))
                        .containsKey("ok"));
        awaitTerm(agent);
    }

    /** Of several elections between two polls, the agent learns only the last one's reason. */
    private void awaitTerm(AgentProcess agent) {
        until("the agent to know the term", 30, () -> agent.metric("mongowatch_election_term") == term());
    }

    private long term() {
        return cluster.primary("shard1").admin(doc("replSetGetStatus", 1)).getLong("term");
    }

    private Optional<Node> tailedMember() {
        List<Document> tailing = List.of(
                doc("$currentOp", doc("allUsers", true, "idleCursors", true)),
                doc("$match", doc("ns", "local.oplog.rs", "cursor.tailable", true)),
                doc("$match", doc("cursor.originatingCommand.comment.mongowatch.cluster", "tailing")),
                doc(
                        "$match",
                        doc("cursor.lastAccessDate", doc("$gt", Instant.now().minusSeconds(2)))));
        return cluster.members("shard1").stream()
                .filter(node ->
                        node.client().getDatabase("admin").aggregate(tailing).first() != null)
                .findFirst();
    }
}
