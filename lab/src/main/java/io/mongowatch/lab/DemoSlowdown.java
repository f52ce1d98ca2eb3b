package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.Optional;
import org.bson.Document;

/** The demo's slowdown: a search that has been quick is crowded out by a new report. */
final class DemoSlowdown {
    private static final int DOCUMENTS = 40_000;
    private static final int REPORTS = 24;
    private static final long BASELINE_MILLIS = 60_000;
    private static final int PATIENCE_SECONDS = 120;

    private DemoSlowdown() {}

    /** Gives the finding that names the report, if one came. */
    static Optional<JsonObject> play(Cluster cluster, AgentProcess agent) {
        try (MongoClient search = MongoClients.create(cluster.rootUri("search"));
                MongoClient reports = MongoClients.create(cluster.rootUri("reports"));
                ScenarioContext context = new ScenarioContext(cluster.client(), cluster, 1, () -> {})) {
            ScenarioContext.fill(notes(search), 0, DOCUMENTS, i -> doc("_id", i, "note", ScenarioContext.text(200)));
            context.every(
                    50,
                    turn -> notes(search)
                            .countDocuments(doc("_id", doc("$gte", turn % 1000, "$lt", turn % 1000 + 1000))));
            pause(BASELINE_MILLIS);
            int threads = REPORTS * Math.max(1, Runtime.getRuntime().availableProcessors() / 4);
            for (int i = 0; i < Math.min(90, threads); i++) {
                context.every(
                        0,
                        turn -> notes(reports)
                                .find(doc("note", doc("$regex", "refund due", "$options", "i")))
                                .first());
            }
            Optional<JsonObject> found = Optional.empty();
            for (int second = 0; second < PATIENCE_SECONDS && found.isEmpty(); second++) {
                pause(1000);
                found = agent.findings().stream()
                        .filter(finding -> finding.getString("kind").equals("slowdown")
                                && "reports"
                                        .equals(finding.getJsonObject("evidence")
                                                .getString("app_name")))
                        .findFirst();
            }
            return found;
        }
    }

    private static MongoCollection<Document> notes(MongoClient client) {
        return client.getDatabase("crm").getCollection("notes");
    }
}
