package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** A watcher's identity, place and history belong to its state directory. */
abstract class RestartCases {
    private static final String SETTINGS = """
            cluster: {role: auto}
            alerts: {after: 15s}
            overrides:
              - {namespace: shop.large, labels: {team: checkout}}
            expect:
              - {kind: fanout_storm, namespace: shop.scores, app_name: nightly, reason: the nightly rescore}
            """;

    private final SharedCluster shared;
    private final Cluster cluster;

    RestartCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    private static JsonObject only(List<JsonObject> episodes, String namespace) {
        List<JsonObject> own = episodes.stream()
                .filter(episode -> namespace.equals(episode.getString("namespace")))
                .toList();
        assertThat(own).hasSize(1);
        return own.get(0);
    }

    private void storm(String application, String collection) {
        Fixtures.insert(Fixtures.collection(cluster, "shop", collection), 70_000);
        try (MongoClient client = MongoClients.create(cluster.rootUri(application))) {
            client.getDatabase("shop").getCollection(collection).updateMany(doc(), doc("$set", doc("score", 1)));
        }
    }

    @Test
    void episodesAndAlertsOutlastAKillAndARestartUnderAnotherPort() throws IOException {
        Path state = Scratch.directory();
        String[] arguments = {"--state.dir=" + state, keptTo("shop", SETTINGS)};
        MongoCollection<Document> large = Fixtures.collection(cluster, "shop", "large");
        JsonObject before;
        JsonObject ended;
        try (AgentProcess killed = shared.watch(arguments)) {
            large.insertOne(doc("blob", new byte[9_000_000]));
            storm("nightly", "scores");
            JsonObject expected = Fixtures.awaitFinding(killed, "fanout_storm");
            assertThat(expected.getMap())
                    .containsEntry("alerting", false)
                    .containsEntry("expected", "the nightly rescore");
            assertThat(killed.metric("mongowatch_alert")).isNaN();
            Fixtures.collection(cluster, "shop", "scores").drop();

            before = Fixtures.awaitFinding(killed, "large_document");
            until("the alert", 40, () -> killed.metric("mongowatch_alert", "large_document", "team=\"checkout\"") == 1);
            until(
                    "the storm's end",
                    40,
                    () -> only(killed.episodes("fanout_storm"), "shop.scores").containsKey("outcome"));
            ended = only(killed.episodes("fanout_storm"), "shop.scores");
            assertThat(ended.getString("outcome")).isEqualTo("subject_gone");
            assertThat(ended.getJsonObject("chart").getJsonArray("points")).isNotEmpty();
            long judged = System.currentTimeMillis();
            until(
                    "a save",
                    20,
                    () -> Files.getLastModifiedTime(state.resolve("history.db")).toMillis() > judged + 1000);
        }
        Fixtures.insert(Fixtures.collection(cluster, "shop", "meanwhile"), 100);
        try (AgentProcess again = shared.watch(arguments)) {
            Fixtures.awaitInserts(again, "meanwhile", 100);
            assertThat(again.process().output())
                    .contains("Watching the cluster")
                    .doesNotContain("Standing by");
            assertThat(again.metric("mongowatch_stream_gaps_total")).isZero();
            assertThat(again.status().getJsonArray("notes")).isEmpty();
            JsonObject kept = only(again.episodes("fanout_storm"), "shop.scores");
            // Links name the agent's port.
            Stream.of("url", "runbook_url")
                    .forEach(link -> List.of(kept, ended).forEach(episode -> episode.remove(link)));
            assertThat(kept).isEqualTo(ended);
            assertThat(only(again.episodes("large_document"), "shop.large").getMap())
                    .containsEntry("id", before.getString("id"))
                    .containsEntry("episode_id", before.getString("episode_id"))
                    .containsEntry("started_at", before.getString("started_at"))
                    .containsEntry("alerting", true);
            until(
                    "the downtime to be saved as a gap",
                    20,
                    () -> Http.objects(again.past(), "events").stream()
                            .anyMatch(event -> event.getString("kind").equals("gap") && event.containsKey("until")));
        }
        large.drop();
    }

    @Test
    void aSecondAgentOnOneStateDirectoryIsRefusedAndChangesNothing() {
        Path state = Scratch.directory();
        try (AgentProcess first = shared.watch(keptTo("locked"), "--state.dir=" + state)) {
            until(
                    "the state to be saved",
                    20,
                    () -> state.resolve("history.db").toFile().length() > 0);
            // While the first is frozen, any change is the second's.
            first.process().signal("STOP");
            until("the first to freeze", 10, first.process()::isFrozen);
            Map<String, String> before = contents(state);
            try (ChildProcess second = AgentProcess.command(
                    shared.login(), "--web.listen-address=127.0.0.1:" + Scratch.port(), "--state.dir=" + state)) {
                until("the second to exit", 30, () -> !second.isAlive());
                assertThat(second.exitCode()).isNotZero();
                assertThat(second.output().lines())
                        .containsExactly("mongowatch: another agent is using the state directory " + state
                                + "; stop it, or give this one its own --state.dir");
            }
            assertThat(contents(state)).isEqualTo(before);
        }
    }

    private static Map<String, String> contents(Path directory) {
        return Stream.of(directory.toFile().listFiles())
                .collect(Collectors.toMap(
                        File::getName,
                        file -> file.lastModified()
                                + Await.io(() -> Files.readString(file.toPath(), StandardCharsets.ISO_8859_1))));
    }
}
