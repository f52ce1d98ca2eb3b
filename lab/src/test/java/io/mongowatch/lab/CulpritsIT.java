package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.FieldScenarios;
import io.mongowatch.lab.incident.GrowthScenarios;
import io.mongowatch.lab.incident.LoadScenarios;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Who is named for ordinary faults, while two look-alikes of outages go on. */
@Tag("long")
class CulpritsIT {
    @Test
    void growthRewritesAndHotShardsNameTheirApplicationBesideASteadyPoolAndAShardThatOnlyTheAgentHasLost() {
        try (Cluster cluster = Layout.sharded(2).everyNode("--maxConns", "200").start();
                MongoClient pool =
                        MongoClients.create(cluster.uri() + "/?minPoolSize=145&maxPoolSize=145&maxConnecting=20")) {
            pool.getDatabase("admin").runCommand(doc("ping", 1));
            until(
                    "the pool",
                    30,
                    () -> cluster.admin(doc("serverStatus", 1))
                                    .getEmbedded(List.of("connections", "current"), Integer.class)
                            >= 145);
            try (AgentProcess agent = AgentProcess.watching(cluster);
                    ScenarioContext pushes = ScenarioContext.play(cluster, new GrowthScenarios.GrowingArray());
                    ScenarioContext saves = ScenarioContext.play(cluster, new FieldScenarios.FrequentRewrites(true));
                    ScenarioContext orders = ScenarioContext.play(cluster, new LoadScenarios.RisingKey())) {
                cluster.primary("shard2")
                        .failAgent(List.of("serverStatus", "replSetGetStatus"), doc("closeConnection", true));
                until(
                        "the agent to lose it",
                        20,
                        () -> agent.verdict("sources", "members")
                                .getString("state")
                                .equals("blind"));
                double lostAt = agent.metric("mongowatch_watching_seconds");
                for (String kind : List.of("document_growth", "array_rewrite", "hot_shard")) {
                    until(
                            "the application behind " + kind,
                            90,
                            () -> Fixtures.awaitFinding(agent, kind)
                                    .getJsonObject("evidence")
                                    .containsKey("query_shape"));
                    JsonObject evidence = Fixtures.awaitFinding(agent, kind).getJsonObject("evidence");
                    System.out.println(kind + ": " + evidence.getString("query_shape"));
                    assertThat(evidence.getString("app_name")).isEqualTo("lab-shop");
                }
                until(
                        "longer than an outage takes to page",
                        60,
                        () -> agent.metric("mongowatch_watching_seconds") > lostAt + 40);
                assertThat(agent.episodes("shard_unavailable")).isEmpty();
                assertThat(agent.episodes("connection_storm")).isEmpty();
            }
        }
    }
}
