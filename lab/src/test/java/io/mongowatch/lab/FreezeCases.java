package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Node;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** Routers and a shard that stop answering, with their connections left open. */
abstract class FreezeCases {
    private final SharedCluster shared;
    private final Cluster cluster;

    FreezeCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    @Test
    @Finds("shard_unavailable")
    void neverLooksHealthyWhileBlindMovesToAnotherRouterAndNamesAFrozenShard() {
        List<Node> routers = cluster.routers().subList(0, 2);
        MongoCollection<Document> orders = Fixtures.hashed(cluster, "frozen", "orders");
        try (AgentProcess agent = new AgentProcess(
                        shared.loginAt(cluster.uri() + "," + routers.get(1).address()),
                        keptTo("frozen", "detectors: {scatter_gather: on, history_store_growth: on}"))
                .awaitSight()) {
            Fixtures.insert(orders, 100);
            Fixtures.awaitInserts(agent, "orders", 100);
            freezeRouters(agent, routers);
            freezeShard(agent);
        }
    }

    private static void freezeRouters(AgentProcess agent, List<Node> routers) {
        routers.forEach(router -> router.process().signal("STOP"));
        until("up 0", 20, () -> agent.metric("mongowatch_up") == 0);
        assertThat(Http.objects(agent.status(), "detectors"))
                .allMatch(detector -> detector.getString("verdict").equals("unknown"));
        assertThat(agent.get("/metrics")).doesNotContain("mongowatch_writes_total{", "mongowatch_shard_bytes{");

        for (Node router : routers) {
            routers.forEach(each -> each.process().signal(each.equals(router) ? "CONT" : "STOP"));
            double before = agent.metric("mongowatch_snapshot_timestamp_seconds");
            Fixtures.insert(router.client().getDatabase("frozen").getCollection("orders"), 100);
            Fixtures.awaitInserts(agent, "orders", 200 + 100 * routers.indexOf(router));
            assertThat(agent.metric("mongowatch_snapshot_timestamp_seconds")).isGreaterThan(before);
        }
        routers.get(0).process().signal("CONT");
        agent.awaitSight();
    }

    private void freezeShard(AgentProcess agent) {
        ChildProcess shard = cluster.primary("shard2").process();
        shard.signal("STOP");
        // An idle shard and a frozen one look alike in the stream for 25 s.
        until(
                "blindness",
                32,
                () -> agent.verdict("detectors", "hot_shard").getString("state").equals("blind")
                        && Double.isNaN(agent.metric("mongowatch_writes_total", "shard2")));
        assertThat(agent.metric("mongowatch_writes_total", "shard1")).isPositive();
        JsonObject outage = Fixtures.awaitFinding(agent, "shard_unavailable");
        assertThat(outage.getMap()).containsEntry("shard", "shard2").containsEntry("alerting", true);
        assertThat(outage.getJsonObject("evidence").getString("namespaces")).isEqualTo("frozen.orders");
        shard.signal("CONT");
        until("recovery", 60, agent::seesAll);
    }
}
