package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A watcher's identity, place and findings belong to its state directory. */
class RestartIT {
    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = Layout.replicaSet().start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void aKilledWatcherGoesOnAtOnceUnderAnotherPort() {
        Path state = Scratch.directory();
        String[] arguments = {"--cluster.name=killed", "--state.dir=" + state};
        JsonObject before;
        try (AgentProcess killed = AgentProcess.watching(cluster, arguments)) {
            Fixtures.collection(cluster, "shop", "large").insertOne(doc("blob", new byte[9_000_000]));
            before = Fixtures.awaitFinding(killed, "large_document");
            until(
                    "the finding to be saved",
                    20,
                    () -> Files.readString(state.resolve("state.json")).contains("large_document"));
        }
        Fixtures.insert(Fixtures.collection(cluster, "shop", "meanwhile"), 100);
        try (AgentProcess again = AgentProcess.watching(cluster, arguments)) {
            Fixtures.awaitInserts(again, "meanwhile", 100);
            assertThat(again.process().output())
                    .contains("Watching the cluster")
                    .doesNotContain("Standing by");
            assertThat(again.metric("mongowatch_stream_gaps_total")).isZero();
            assertThat(again.findings())
                    .extracting(finding -> finding.getString("id"), finding -> finding.getString("started_at"))
                    .contains(tuple(before.getString("id"), before.getString("started_at")));
        }
    }

    @Test
    void aSecondAgentOnOneStateDirectoryIsRefusedAndChangesNothing() {
        Path state = Scratch.directory();
        try (AgentProcess first = AgentProcess.watching(cluster, "--cluster.name=locked", "--state.dir=" + state)) {
            until("the state to be saved", 20, () -> Files.exists(state.resolve("state.json")));
            // While the first is frozen, any change is the second's.
            first.process().signal("STOP");
            until("the first to freeze", 10, first.process()::isFrozen);
            Map<String, String> before = contents(state);
            try (ChildProcess second = AgentProcess.command(
                    Map.of("MONGODB_URI", cluster.uri()),
                    "--web.listen-address=127.0.0.1:" + Scratch.port(),
                    "--state.dir=" + state)) {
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
                        File::getName, file -> file.lastModified() + Await.io(() -> Files.readString(file.toPath()))));
    }
}
