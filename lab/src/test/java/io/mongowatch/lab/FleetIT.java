package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.cluster.LabFleet.named;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.LabFleet;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.io.File;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.openqa.selenium.WebElement;

/** Five real clusters in one agent. One is sharded, one has a login, and two are read through the oplog. */
@Tag("long")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class FleetIT {
    private static final String ODD = "eu <b>&west";
    private static final List<String> NAMES = List.of("calm", "sharded", "locked", "busy", ODD);
    private static final LabFleet FLEET = new LabFleet();
    private static int planted;

    @BeforeAll
    static void start() {
        NAMES.forEach(name -> FLEET.add(
                name,
                switch (name) {
                    case "sharded" -> Layout.sharded(1);
                    case "locked" -> Layout.replicaSet().auth();
                    default -> Layout.replicaSet();
                }));
        Stream.of("calm", "busy")
                .forEach(name -> FLEET.entries.get(name).put("stream", JsonObject.of("mode", "oplog")));
    }

    @AfterAll
    static void stop() {
        FLEET.close();
    }

    /** Writes a document near the size limit, and returns its collection. */
    private static String plant(String cluster) {
        String collection = "large" + ++planted;
        FLEET.get(cluster)
                .client()
                .getDatabase("shop")
                .getCollection(collection)
                .insertOne(doc("text", "x".repeat(13_000_000)));
        return "shop." + collection;
    }

    private static Optional<JsonObject> finding(AgentProcess agent, String cluster, String namespace) {
        return agent.findings().stream()
                .filter(each ->
                        each.getString("cluster").equals(cluster) && namespace.equals(each.getString("namespace")))
                .findFirst();
    }

    private static double secondsToFind(AgentProcess agent, String cluster) {
        String namespace = plant(cluster);
        double seconds = until(
                "a finding in " + cluster,
                90,
                100,
                () -> finding(agent, cluster, namespace).isPresent());
        FLEET.get(cluster)
                .client()
                .getDatabase("shop")
                .getCollection(namespace.substring(5))
                .deleteMany(doc());
        return seconds;
    }

    private static String status(AgentProcess agent, String cluster) {
        return agent.get("/api/v1/status?cluster=" + URLEncoder.encode(cluster, UTF_8));
    }

    private static void reload(AgentProcess agent) {
        FLEET.write();
        agent.process().signal("HUP");
    }

    @Test
    @Order(1)
    void aSidecarsHistoryMovesInAndEveryOutputLeadsToTheRightCluster() throws IOException {
        Path state = Scratch.directory();
        Path old = Scratch.directory().resolve("state");
        String namespace = plant(ODD);
        String episode;
        try (AgentProcess sidecar =
                AgentProcess.watching(FLEET.get(ODD), "--cluster.name=" + ODD, "--state.dir=" + old)) {
            until(
                    "the sidecar's finding",
                    60,
                    () -> finding(sidecar, ODD, namespace).isPresent());
            episode = finding(sidecar, ODD, namespace).orElseThrow().getString("episode_id");
            sidecar.process().stop();
        }
        Files.move(old, Files.createDirectory(state.resolve("clusters")).resolve(URLEncoder.encode(ODD, UTF_8)));

        try (AgentProcess agent = FLEET.watch("--state.dir=" + state);
                Browser browser = new Browser()) {
            JsonObject found = finding(agent, ODD, namespace).orElseThrow();
            assertThat(found.getString("episode_id")).isEqualTo(episode);
            assertThat(agent.get("/api/v1/findings?cluster=calm")).doesNotContain(namespace);
            assertThat(agent.metric("mongowatch_up")).isEqualTo(5);
            assertThat(agent.get("/metrics?cluster=calm"))
                    .contains("cluster=\"calm\"")
                    .doesNotContain("cluster=\"busy\"");
            assertThatThrownBy(agent::status).hasMessageContaining("answered 400");
            assertThatThrownBy(() -> status(agent, "none")).hasMessageContaining("answered 404");
            Stream.of("episodes", "collections", "indexes", "load", "queries")
                    .forEach(route -> assertThat(agent.get("/api/v1/" + route + "?cluster=sharded"))
                            .startsWith("{"));
            assertThat(agent.process().output()).contains("[sharded] Watching the cluster");

            browser.open(agent.url());
            browser.awaitText("findings", namespace, 20);
            assertThat(browser.text("verdict")).startsWith("5 clusters: 1 with a");
            assertThat(browser.all(".cluster"))
                    .hasSize(5)
                    .first()
                    .extracting(WebElement::getText)
                    .asString()
                    .startsWith(ODD);
            browser.shoot("fleet", false);
            browser.press("#findings a.card");
            browser.awaitText("vitals", ODD);
            browser.open(found.getString("url"));
            browser.awaitText("view", namespace);
            browser.press("#vitals a");
            browser.awaitText("clusters", "sharded");
            assertThat(browser.errors()).isEmpty();
        }
    }

    @Test
    @Order(2)
    void checkReportsOnEveryClusterAndOneThatIsAwayIsNoCleanBill() {
        FLEET.entries.put(
                "away",
                JsonObject.of(
                        "name", "away", "mongodb", JsonObject.of("uri", "mongodb://127.0.0.1:" + Scratch.port())));
        ChildProcess json = AgentProcess.command(Map.of(), "check", FLEET.write(), "--for=12s", "--format=json");
        ChildProcess html = AgentProcess.command(Map.of(), "check", FLEET.write(), "--for=12s", "--format=html");
        assertThat(List.of(json.exitCode(), html.exitCode())).allMatch(code -> code >= 2);
        FLEET.entries.remove("away");

        JsonObject report = new JsonObject(json.output().substring(json.output().indexOf("\n{")));
        assertThat(report.getBoolean("blind")).isTrue();
        assertThat(Http.objects(report, "clusters"))
                .extracting(each -> each.getString("name"))
                .hasSize(6)
                .containsAll(NAMES);
        assertThat(Http.objects(report, "findings"))
                .extracting(each -> each.getString("cluster"))
                .contains(ODD);
        assertThat(html.output())
                .containsOnlyOnce("<title>")
                .contains("Audit of 6 clusters", "away: Incomplete", "Audit of eu &lt;b&gt;&amp;west");
        ChildProcess one = AgentProcess.command(Map.of(), "check", FLEET.write(), "--for=5s", "--cluster.name=calm");
        assertThat(one.exitCode()).isZero();
    }

    @Test
    @Order(3)
    void aClusterInTroubleDelaysNoOther() {
        try (AgentProcess agent =
                new AgentProcess(Map.of("JAVA_OPTS", "-Xmx96m"), FLEET.write(), "--cluster.role=on")) {
            until("all to be watched", 60, () -> named(agent, "watcher").size() == 5);
            double usual = Math.min(secondsToFind(agent, "calm"), secondsToFind(agent, "calm"));
            Map<String, Double> seconds = new LinkedHashMap<>();

            List<Node> frozen = Stream.of("busy", "sharded")
                    .flatMap(name -> FLEET.get(name).nodes().stream())
                    .toList();
            frozen.forEach(node -> node.process().signal("STOP"));
            seconds.put("freezing", secondsToFind(agent, "calm"));
            until("two to be out of sight", 60, () -> named(agent, "watcher").size() == 3);
            seconds.put("frozen", secondsToFind(agent, "calm"));
            frozen.forEach(node -> node.process().signal("CONT"));

            FLEET.get("locked").admin(doc("updateUser", "mongowatch", "pwd", "another"));
            JsonObject secrets = FLEET.entries.get("locked").getJsonObject("secrets");
            Scratch.write(Path.of(secrets.getString("dir"), "password"), "a third");
            until("a refused login", 60, () -> status(agent, "locked").contains("\"login_failing\":true"));
            seconds.put("refusing its login", secondsToFind(agent, "calm"));
            Scratch.write(Path.of(secrets.getString("dir"), "password"), "another");

            MongoCollection<Document> flooded =
                    FLEET.get("busy").client().getDatabase("shop").getCollection("flood");
            ScenarioContext.fill(flooded, 0, 100_000, i -> doc("_id", i));
            try (ScenarioContext flood = new ScenarioContext(FLEET.get("busy").client(), null, 1, () -> {})) {
                flood.every(1, turn -> flooded.updateMany(doc(), doc("$set", doc("turn", turn))));
                pause(5000);
                seconds.put("flooded", secondsToFind(agent, "calm"));
            }

            MongoDatabase sprawl = FLEET.get("busy").client().getDatabase("sprawl");
            IntStream.range(0, 1500).parallel().forEach(i -> sprawl.createCollection("c".repeat(230) + i));
            until("a full share of memory", 120, () -> agent.metric("mongowatch_memory_dropped_total", "busy") > 0);
            seconds.put("out of memory", secondsToFind(agent, "calm"));
            sprawl.drop();

            System.out.println("Seconds to a finding, usually " + usual + ": " + seconds);
            assertThat(seconds.values()).allMatch(taken -> taken <= usual + 5);
            assertThat(agent.metric("mongowatch_memory_dropped_total", "calm")).isZero();
            until("all to be watched again", 60, () -> named(agent, "watcher").size() == 5);
        }
    }

    @Test
    @Order(4)
    void sighupAddsAndRemovesClustersAndLeavesNothingBehind() {
        try (AgentProcess agent = FLEET.watch("--state.dir=" + Scratch.directory(), "--cluster.role=on")) {
            List<Long> threads = new ArrayList<>();
            List<Double> files = new ArrayList<>();
            for (int round = 0; round < 5; round++) {
                JsonObject entry = FLEET.entries.remove("busy");
                reload(agent);
                until("its removal", 20, () -> !agent.get("/metrics").contains("cluster=\"busy\""));
                FLEET.entries.put("busy", entry);
                reload(agent);
                until("its return", 30, () -> named(agent, "watcher").size() == 5);
                pause(2000);
                threads.add(agent.process().status("Threads"));
                files.add((double) new File("/proc/" + agent.process().pid() + "/fd").list().length);
            }
            System.out.println("Threads " + threads + ", files " + files);
            assertThat(threads.get(4)).isLessThan(threads.get(1) + 9);
            assertThat(files.get(4)).isLessThan(files.get(1) + 9);
            assertThat(agent.process().output()).containsOnlyOnce("[calm] Watching the cluster");

            FLEET.entries.put(
                    "bad", JsonObject.of("name", "bad", "mongodb", JsonObject.of("uri", "postgres://me:hunter2@db")));
            reload(agent);
            until("a refusal", 20, () -> status(agent, "calm").contains("were not reloaded: bad: "));
            FLEET.entries.put(
                    "bad",
                    JsonObject.of(
                            "name",
                            "bad",
                            "secrets",
                            JsonObject.of("dir", Scratch.directory().toString())));
            reload(agent);
            FLEET.entries.remove("bad");
            until(
                    "a cluster without its secret to be blind",
                    30,
                    () -> status(agent, "bad").contains("/uri"));
            assertThat(named(agent, "watcher")).hasSize(5);
            assertThat(agent.process().output()).doesNotContain("hunter2");
        }
    }

    @Test
    @Order(5)
    void twoAgentsShareTheClustersAndKeepThemWatchedThroughFaults() {
        String namespace = plant("sharded");
        try (AgentProcess first = FLEET.watch("--state.dir=" + Scratch.directory());
                AgentProcess second = FLEET.watch("--state.dir=" + Scratch.directory())) {
            List<AgentProcess> agents = List.of(first, second);
            Callable<Boolean> shared = () ->
                    agents.stream().noneMatch(agent -> named(agent, "watcher").isEmpty())
                            && agents.stream()
                                    .flatMap(agent -> named(agent, "watcher").stream())
                                    .sorted()
                                    .toList()
                                    .equals(NAMES.stream().sorted().toList())
                            && agents.stream()
                                    .anyMatch(agent ->
                                            finding(agent, "sharded", namespace).isPresent());
            until("the clusters to be shared", 90, shared);
            Random random = new Random(Long.getLong("seed", 1));
            for (int fault = 0; fault < Integer.getInteger("faults", 4); fault++) {
                int victim = random.nextInt(2);
                List<Node> nodes = FLEET.get(NAMES.get(random.nextInt(5))).nodes();
                boolean ofAnAgent = fault % 4 < 2;
                ChildProcess process = ofAnAgent
                        ? agents.get(victim).process()
                        : nodes.get(random.nextInt(nodes.size())).process();
                process.signal(fault % 2 == 0 ? "KILL" : "STOP");
                double seconds = ofAnAgent
                        ? until(
                                "a takeover",
                                60,
                                () -> named(agents.get(1 - victim), "watcher").size() == 5)
                        : until(
                                "the others to stay watched",
                                5,
                                () -> named(first, "watcher").size()
                                                + named(second, "watcher").size()
                                        >= 4);
                pause(ofAnAgent ? 0 : random.nextInt(3000, 12_000));
                if (fault % 2 == 0) {
                    process.exitCode();
                    process.startAgain();
                } else {
                    process.signal("CONT");
                }
                System.out.printf(
                        "Fault %d: watched after %.0f s, shared after %.0f s%n",
                        fault, seconds, until("the clusters to be shared again", 120, shared));
            }
            agents.forEach(agent ->
                    assertThat(agent.metric("mongowatch_detector_errors_total")).isZero());
        }
    }
}
