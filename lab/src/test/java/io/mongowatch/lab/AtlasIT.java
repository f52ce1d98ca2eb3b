package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Atlas as real servers can play it, with fail points. Atlas itself is never reached. */
@Tag("long")
class AtlasIT {
    private static void assertQuietAndWithoutTickets(AgentProcess agent) {
        until(
                "the warm-up",
                150,
                () -> Http.objects(agent.status(), "detectors").stream()
                        .noneMatch(detector -> detector.getString("state").equals("warming")));
        assertThat(Http.objects(agent.status(), "detectors"))
                .extracting(JsonObject::encode)
                .noneMatch(detector -> detector.contains("\"blind\""));
        assertThat(agent.metric("mongowatch_detector_blind")).isZero();
        assertThat(agent.process().output()).doesNotContain("WARN Cannot", "ERROR");
        assertThat(agent.process().output().lines().map(line -> line.substring(line.indexOf(' '))))
                .doesNotHaveDuplicates();
    }

    @Test
    void refusedCommandsAndMissingSectionsAreSaidOnce() {
        try (Cluster cluster = Layout.replicaSet().auth().start()) {
            Map<String, String> login =
                    Logins.create(cluster, "monitor", List.of("clusterMonitor", "readAnyDatabase"), List.of());
            Node primary = cluster.primary("shard1");
            primary.failAgent(
                    List.of("hostInfo", "getLog", "replSetGetConfig", "replSetGetStatus"), doc("errorCode", 8000));
            Fixtures.insert(Fixtures.collection(cluster, "__mdb_internal_search", "indexes"), 200);
            Fixtures.insert(Fixtures.collection(cluster, "shop", "orders"), 200);
            try (AgentProcess agent = new AgentProcess(
                    login,
                    "--config.file="
                            + Scratch.file("settings.yml", "detectors: {collection_sprawl: {max_collections: 1}}"))) {
                assertQuietAndWithoutTickets(agent);
                assertThat(agent.process().output())
                        .contains(
                                "Not reading log: Atlas does not offer this",
                                "On Atlas, memory_pressure cannot check everything");
                assertThat(Fixtures.awaitFinding(agent, "collection_sprawl").getString("remedy"))
                        .contains("Atlas sets the open-file limit");
                assertThat(agent.get("/api/v1/collections"))
                        .contains("shop.orders")
                        .doesNotContain("__mdb_internal");
                assertThat(primary.admin(doc("configureFailPoint", "failCommand", "mode", "off"))
                                .get("count", Number.class)
                                .intValue())
                        .isLessThan(6);
            }
        }
    }

    /** The agent is told to look for the members at a port that nothing listens on. */
    @Test
    void aPrivateEndpointThatLeadsOnlyToTheRouterRaisesNoTicket() {
        try (Cluster cluster = Layout.sharded(2).start()) {
            Fixtures.insert(Fixtures.hashed(cluster, "shop", "orders"), 200);
            String closed = "127.0.0.1:" + Scratch.port();
            try (AgentProcess agent = new AgentProcess(
                    Map.of(
                            "MONGODB_URI",
                            cluster.uri().replace("127.0.0.1", "pl-0.lab.mongodb.net"),
                            "JAVA_OPTS",
                            Certificates.resolvingOnly("pl-0.lab.mongodb.net")),
                    cluster.nodes().stream()
                            .skip(1)
                            .map(node -> "--mongodb.member-address=" + node.address() + "=" + closed)
                            .toArray(String[]::new))) {
                assertQuietAndWithoutTickets(agent);
                assertThat(agent.verdict("detectors", "replication_lag").getString("reason"))
                        .contains("does not lead to the members");
                assertThat(agent.verdict("detectors", "document_growth").getString("state"))
                        .isEqualTo("fine");
            }
        }
    }
}
