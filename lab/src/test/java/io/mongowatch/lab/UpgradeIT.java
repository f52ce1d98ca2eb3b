package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Monitoring;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Follows the upgrade steps with release 0.1.0 itself, which it builds from the git history. */
@Tag("long")
class UpgradeIT {
    private static final String RELEASE = "74b9c0a";

    private static Path buildRelease() {
        Path checkout = Scratch.directory();
        ChildProcess.run(
                "sh",
                "-c",
                "git archive " + RELEASE
                        + " | tar -x -C \"$0\" && cd \"$0\" && mvn -B -q -Dmaven.test.skip -pl agent -am package",
                checkout.toString());
        return checkout;
    }

    private static String jarOf(Path checkout) {
        return checkout.resolve("agent/target/mongowatch.jar").toAbsolutePath().toString();
    }

    @Test
    void aPageOutlastsTheUpgradeOfTheAgentAndItsRulesAndNoWriteIsLost() {
        Path release = buildRelease();
        Path state = Scratch.directory();
        try (Cluster cluster = Layout.sharded(2).start();
                WebhookReceiver pager = new WebhookReceiver();
                AgentProcess agent = new AgentProcess(
                        Map.of("MONGODB_URI", cluster.uri(), "MONGOWATCH_JAR", jarOf(release)),
                        "--cluster.name=upgraded",
                        "--state.dir=" + state);
                Monitoring monitoring =
                        new Monitoring(pager.url()).scraping(List.of(agent), release.resolve("alerts"))) {
            until(
                    "the release to watch",
                    60,
                    () -> agent.status().getString("role").equals("watcher"));
            MongoCollection<Document> large = Fixtures.collection(cluster, "shop", "large");
            large.insertOne(doc("_id", 1, "text", "x".repeat(16_000_000)));
            JsonObject before = Fixtures.awaitFinding(agent, "large_document");
            until("the page", 60, () -> !pager.pages.isEmpty());
            assertThat(agent.metric("mongowatch_alert"))
                    .as("only today's build has it")
                    .isNaN();

            agent.process().stop();
            Fixtures.insert(Fixtures.hashed(cluster, "shop", "meanwhile"), 500);
            agent.process().startAgain(Map.of("MONGOWATCH_JAR", jarOf(Path.of(""))));
            agent.awaitReady();
            agent.awaitSight();
            Fixtures.awaitInserts(agent, "meanwhile", 500);
            assertThat(agent.metric("mongowatch_stream_gaps_total")).isZero();
            assertThat(Fixtures.awaitFinding(agent, "large_document").getMap())
                    .containsEntry("id", before.getString("id"))
                    .containsEntry("alerting", true);
            until(
                    "the migration",
                    30,
                    () -> state.resolve("state.json.migrated").toFile().exists());
            pause(20_000);

            monitoring.reloadRules(Path.of("alerts"));
            until(
                    "the new rules",
                    30,
                    () -> Http.get(monitoring.prometheusUrl() + "/api/v1/rules").contains("mongowatch_alert_text"));
            pause(20_000);
            assertThat(pager.statuses()).containsExactly("firing");
            assertThat(pager.tickets).isEmpty();

            large.deleteOne(doc("_id", 1));
            until("the resolution", 240, () -> pager.statuses().contains("resolved"));
            assertThat(pager.statuses()).containsExactly("firing", "resolved");
        }
    }
}
