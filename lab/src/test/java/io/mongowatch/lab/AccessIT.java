package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An agent that may read next to nothing, and one that cannot reach the members. */
@Tag("long")
class AccessIT {
    private static Cluster cluster;
    private static Map<String, String> least;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2).auth().start();
        least = Logins.leastPrivilege(cluster);
        Fixtures.insert(Fixtures.hashed(cluster, "shop", "orders"), 200);
        Fixtures.insert(Fixtures.collection(cluster, "private", "salaries"), 200);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void clusterMonitorAloneIsBlindToWritesAndDoesNotFillTheServersLog() {
        try (AgentProcess agent = new AgentProcess(
                Logins.create(cluster, "monitor", List.of("clusterMonitor"), List.of()), "--cluster.role=on")) {
            until("the first polls", 60, () -> agent.metric("mongowatch_queries_total") > 50);
            long before = refusals();
            until("several more rounds", 60, () -> agent.metric("mongowatch_queries_total") > 120);
            assertThat(agent.verdict("detectors", "document_growth").encode())
                    .contains("unknown", "find and changeStream");
            assertThat(agent.verdict("detectors", "reshard").getString("verdict"))
                    .isEqualTo("fine");
            assertThat(refusals()).isEqualTo(before);
        }
    }

    private static long refusals() {
        return cluster.nodes().stream()
                .flatMap(node -> node.process().output().lines())
                .filter(line -> line.matches(".*\"id\":(20436|20249|5286307),.*"))
                .count();
    }

    @Test
    void withMembersUnreachableItWatchesThroughTheRouterAndSaysWhatIsBlind() {
        List<Node> members =
                Stream.of("config", "shard1", "shard2").map(cluster::primary).toList();
        members.forEach(member -> member.failAgent(List.of("hello", "isMaster"), doc("closeConnection", true)));
        try (AgentProcess agent = new AgentProcess(least, "--cluster.role=on")) {
            until(
                    "verdicts",
                    40,
                    () -> agent.verdict("detectors", "fanout_storm")
                            .getString("verdict")
                            .equals("fine"));
            assertThat(agent.verdict("detectors", "replication_lag").encode())
                    .contains("unknown", "no server is reachable");
            assertThat(agent.process().output()).doesNotContain("Cannot read topology");
            members.forEach(member -> member.failPoint("failCommand", false));
            until("the members", 30, agent::seesAll);
        } finally {
            members.forEach(member -> member.failPoint("failCommand", false));
        }
    }
}
