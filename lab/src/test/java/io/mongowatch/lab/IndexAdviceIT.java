package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.advice.AdviceScore;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.incident.ScanScenarios;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** From a proposal on the page and in the audit, through its command, to the timeline's word on it. */
@Tag("long")
class IndexAdviceIT {
    @Test
    void oneIndexIsProposedForTwoShapesAndItsEffectIsTold() {
        try (Cluster cluster = Layout.sharded(1).auth().start();
                ScenarioContext context = new ScenarioContext(cluster.client(), cluster, 1, () -> {})) {
            Map<String, String> stockRoles = Logins.create(
                    cluster, "watch", List.of("clusterMonitor", "readAnyDatabase"), List.of("clusterMonitor"));
            MongoCollection<Document> orders = context.collection();
            ScenarioContext.fill(
                    orders, 0, 40_000, i -> doc("_id", i, "buyer", ScanScenarios.FILTER_VALUE + i % 2000, "placed", i));
            IntFunction<Document> byBuyer = turn -> doc("buyer", ScanScenarios.FILTER_VALUE + turn % 2000);
            context.every(170, turn -> orders.find(byBuyer.apply(turn)).into(new ArrayList<>()));
            context.every(
                    230,
                    turn -> orders.find(byBuyer.apply(turn))
                            .sort(doc("placed", -1))
                            .limit(5)
                            .into(new ArrayList<>()));
            try (AgentProcess agent = new AgentProcess(stockRoles).awaitSight()) {
                ChildProcess audit = AgentProcess.command(stockRoles, "check", "--for=45s", "--format=html");
                ChildProcess json = AgentProcess.command(stockRoles, "check", "--for=45s", "--format=json");
                Stream.of(audit, json).forEach(ChildProcess::exitCode);
                assertThat(audit.output())
                        .contains("Indexes to create", "createIndex({&quot;buyer&quot;: 1")
                        .doesNotContain(ScanScenarios.FILTER_VALUE);
                JsonObject report =
                        new JsonObject(json.output().substring(json.output().indexOf("\n{")));
                assertThat(Http.objects(report.getJsonObject("indexes"), "create"))
                        .hasSize(1);
                assertThat(agent.verdict("sources", "plan_cache").getString("reason", ""))
                        .isEmpty();

                List<JsonObject> advice = AdviceScore.adviceOf(agent);
                System.out.println(advice);
                assertThat(advice)
                        .singleElement()
                        .satisfies(index ->
                                assertThat(index.getJsonArray("shapes")).hasSize(2));
                Mongosh.run(cluster, "", commandOnThePage(agent));

                until("the effect", 120, () -> agent.past().encode().contains("was created: faster is"));
                assertThat(AdviceScore.adviceOf(agent)).isEmpty();
                Document index = orders.listIndexes().into(new ArrayList<>()).get(1);
                cluster.admin(doc("fsync", 1));
                System.out.println(cluster.client()
                        .getDatabase(context.database())
                        .runCommand(doc("collStats", orders.getNamespace().getCollectionName()))
                        .get("indexSizes"));
                assertThat(index.get("key", Document.class).keySet()).startsWith("buyer");
            }
        }
    }

    private static String commandOnThePage(AgentProcess agent) {
        try (Browser browser = new Browser()) {
            browser.open(agent.url() + "/#queries");
            browser.awaitText("indexes-to-create", "documents examined in place of", 20);
            browser.shoot("proposals", false);
            browser.press("#indexes-to-create .small a");
            browser.awaitText("query", "createIndex", 20);
            assertThat(browser.errors()).isEmpty();
            return browser.text("create-0");
        }
    }
}
