package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The packaged agent with no database, or with bad input. */
class CommandLineIT {
    private final Map<String, String> nowhere = Map.of("MONGODB_URI", "mongodb://127.0.0.1:" + Scratch.port());

    @SideBySide
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--nonsense|unknown argument --nonsense",
                "--mongodb.uri=localhost|must start with mongodb://",
                "--mongodb.uri=mongodb://u:c4n@r/y@127.0.0.1:1|percent-encode",
                "mongodb://u:c4n@127.0.0.1:1|unknown argument",
                "--cluster.name --mongodb.uri=mongodb://u:c4n@127.0.0.1:1|--cluster.name",
                "--web.listen-address=nowhere|HOST:PORT",
                "--config.file=/no/such.yml|no such file",
                "--mongodb.uri=mongodb://u:c4n@127.0.0.1:1 --mongodb.uri=mongodb://127.0.0.1:2|more than once",
                "--cluster.name=a check --cluster.name=b|more than once",
                "check --for=1s --for=2s|only once",
                "check --for=mongodb://u:c4n@127.0.0.1:1|a time with its unit",
                "shard-key shop.orders {a:1} --sample=100.000|write 100000 or 100",
                "shard-key shop.orders {a:1} --shards=2.5|a whole number",
                "check --for=soon|a time with its unit",
                "shard-key shop.orders {a:-1}|must be 1",
                "shard-key orders {a:1}|DB.COLLECTION"
            })
    void badInputGetsOneClearLine(String arguments, String message) {
        ChildProcess agent = AgentProcess.command(nowhere, arguments.split(" "));
        assertThat(agent.exitCode()).isEqualTo(3);
        assertThat(agent.output()).hasLineCount(1).contains(message).doesNotContain("c4n");
    }

    @SideBySide
    @ParameterizedTest
    @ValueSource(strings = {"--help", "run -h", "check --help", "shard-key --help", "grants --help"})
    void helpNamesItsOwnFlags(String arguments) {
        ChildProcess agent = AgentProcess.command(nowhere, arguments.split(" "));
        assertThat(agent.exitCode()).isZero();
        assertThat(agent.output()).contains("-h, --help", "-V, --version").doesNotContain("${");
    }

    @SideBySide
    @Test
    void withoutADatabaseItServesUpZeroAndKeepsItsPortAndItsSettings() {
        Path settings = Scratch.file("settings.yml", "detectors: {hot_shard: on}\n");
        try (AgentProcess agent =
                new AgentProcess(nowhere, "--config.file=" + settings, "--state.dir=" + settings + "/unwritable")) {
            assertThat(agent.metric("mongowatch_up")).isZero();
            assertThat(Http.objects(agent.status(), "detectors"))
                    .allMatch(detector -> detector.getString("verdict").equals("unknown"));
            ChildProcess second = AgentProcess.command(nowhere, "--web.listen-address=" + agent.address());
            assertThat(second.exitCode()).isEqualTo(3);
            assertThat(second.output()).hasLineCount(1).contains("cannot listen");
            until("the disk fault to show", 20, () -> agent.metric("mongowatch_state_saved") == 0);
            Scratch.write(settings, "detectors: {hot_shard: off}\n");
            agent.process().signal("HUP");
            until(
                    "the reload",
                    10,
                    () -> agent.verdict("detectors", "hot_shard")
                            .getString("state")
                            .equals("off"));
            Scratch.write(settings, "\ndetectors: {hot_shrad: on}\n");
            agent.process().signal("HUP");
            until("the refusal", 10, () -> agent.metric("mongowatch_config_reload_success") == 0);
            assertThat(agent.status().getJsonArray("notes").encode()).contains("settings.yml:2", "hot_shard");
            assertThat(agent.verdict("detectors", "hot_shard").getString("state"))
                    .isEqualTo("off");
        }
    }

    @SideBySide
    @Test
    void itServesTheFindingsOfAStateFileAndKeepsThemInItsHistory() throws IOException {
        String saved = Files.readString(Path.of("agent/src/test/resources/state-v1-recorded.json"));
        Path directory = Scratch.file("state.json", saved).getParent();
        try (AgentProcess agent = new AgentProcess(
                nowhere,
                "--state.dir=" + directory,
                "--cluster.role=on",
                "--config.file=" + Scratch.file("settings.yml", "mute: {id: 0dff4399}"))) {
            until("the saved findings", 20, () -> !agent.findings().isEmpty());
            // The file has severities in capitals, and the API in lower case.
            JsonObject expected =
                    new JsonObject(saved.replace("WARNING", "warning").replace("CRITICAL", "critical"));
            List<JsonObject> open = new ArrayList<>(agent.findings());
            List<JsonObject> muted = Http.objects(agent.status(), "muted");
            assertThat(muted).hasSize(1);
            open.addAll(muted);
            String[] kept = {"id", "kind", "severity", "namespace", "summary", "confirm", "remedy", "started_at"};
            Function<JsonObject, List<String>> essence =
                    finding -> Stream.of(kept).map(finding::getString).toList();
            assertThat(open)
                    .map(essence)
                    .containsExactlyInAnyOrderElementsOf(
                            Http.objects(expected, "open").stream().map(essence).toList());
            assertThat(Http.objects(agent.status(), "resolved"))
                    .map(essence)
                    .isEqualTo(Http.objects(expected, "resolved").stream()
                            .map(essence)
                            .toList());
            agent.process().stop();
            assertThat(agent.process().exitCode()).isEqualTo(143);
            assertThat(directory.resolve("state.json")).doesNotExist();
            agent.process().startAgain();
            agent.awaitReady();
            for (String list : List.of("open", "resolved")) {
                assertThat(Http.objects(expected, list))
                        .allSatisfy(finding -> assertThat(Http.objects(
                                        new JsonObject(agent.get("/api/v1/episodes?id=" + finding.getString("id"))),
                                        "episodes"))
                                .map(essence)
                                .containsExactly(essence.apply(finding)));
            }
        }
    }

    @SideBySide
    @Test
    void theUnpackedReleaseWatchesAStandaloneServerAndFollowsItIntoAReplicaSet() {
        Path home = Scratch.directory();
        ChildProcess.run(
                "sh",
                "-ec",
                "tar -xzf agent/target/mongowatch-*.tar.gz --strip-components=1 -C \"$0\"",
                home.toString());
        assertThat(Stream.of(
                                "alerts/mongowatch.findings.yml",
                                "dashboards/overview.json",
                                "mongowatch.service",
                                "CHANGELOG.md",
                                "docker-compose.yml",
                                "deploy/Dockerfile",
                                "deploy/helm/mongowatch/files/overview.json")
                        .map(home::resolve))
                .allMatch(Files::exists);
        assertThat(ChildProcess.run(home + "/deploy/kubernetes/rules")).contains("alert: MongoDocumentGrowth");
        assertThat(ChildProcess.run(home + "/bin/mongowatch", "--version")).containsPattern("commit \\w+");
        assertThat(ChildProcess.run(home + "/bin/mongowatch", "--help")).contains("Examples:");
        String address = "127.0.0.1:" + Scratch.port();
        try (Cluster cluster = Layout.standalone().start();
                ChildProcess agent = new ChildProcess(
                        List.of(
                                "sh",
                                "-c",
                                "cd / && exec \"$0\" \"$@\"",
                                home + "/bin/mongowatch",
                                "--web.listen-address=" + address),
                        // As on a read-only root file system, there is nowhere to unpack SQLite.
                        Map.of("MONGODB_URI", cluster.uri(), "JAVA_OPTS", "-Djava.io.tmpdir=" + home + "/missing"))) {
            Fixtures.insert(Fixtures.collection(cluster, "shop", "orders"), 10);
            until(
                    "polls of the collection and the member",
                    40,
                    () -> Stream.of("collection=\"orders\"", "mongowatch_member_collections")
                            .allMatch(Http.get("http://" + address + "/metrics")::contains));
            assertThat(agent.output())
                    .containsOnlyOnce("Not reading stream: a standalone server has no oplog")
                    .doesNotContain("WARN", "ERROR");

            assertThat(Http.get("http://" + address + "/api/v1/status")).contains("history is in memory");

            Node server = cluster.nodes().get(0);
            server.process().stop();
            server.process().startAgain("--replSet", "grown");
            server.awaitAnswer();
            server.admin(doc(
                    "replSetInitiate",
                    doc("_id", "grown", "members", List.of(doc("_id", 0, "host", server.address())))));
            until("a stream from the new replica set", 60, () -> {
                Fixtures.insert(server.client().getDatabase("shop").getCollection("orders"), 1);
                String scrape = Http.get("http://" + address + "/metrics");
                return AgentProcess.sumOf(scrape, "mongowatch_writes_total", "shard=\"grown\"", "op=\"insert\"") > 0;
            });
        }
    }
}
