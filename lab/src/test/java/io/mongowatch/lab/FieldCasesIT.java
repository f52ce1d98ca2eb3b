package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.lab.incident.PlacementScenarios;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.BsonNull;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.types.Decimal128;
import org.bson.types.MinKey;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Leaks, changing shards, odd keys, and the commands that the agent and its runbooks print. */
@Tag("long")
class FieldCasesIT {
    private static Cluster cluster;
    private static Map<String, String> login;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2).auth().start();
        login = Logins.leastPrivilege(cluster);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    private static int connections() {
        return cluster.nodes().stream()
                .filter(node -> node.process().isAlive())
                .mapToInt(node -> node.client()
                        .getDatabase("admin")
                        .aggregate(List.of(
                                doc("$currentOp", doc("allUsers", true, "idleConnections", true, "localOps", true)),
                                doc(
                                        "$match",
                                        doc("appName", "mongowatch", "clientMetadata.mongos", doc("$exists", false)))))
                        .into(new ArrayList<>())
                        .size())
                .sum();
    }

    @Test
    void scrapesRestartsAndChangingShardsLeakNothing() {
        try (AgentProcess agent = new AgentProcess(login).awaitSight()) {
            long threads = agent.process().status("Threads");
            IntStream.range(0, 1000).forEach(i -> agent.get("/metrics"));
            String name = cluster.version().compareTo("8") > 0 ? "config" : "shard3";
            if (name.equals("config")) {
                cluster.admin(doc("transitionFromDedicatedConfigServer", 1));
            } else {
                cluster.addShard(name);
            }
            until(
                    "a third stream",
                    30,
                    () -> Http.objects(agent.status(), "streams").size() == 3
                            && Http.objects(agent.status(), "shards").size() == 3);
            assertThat(agent.get("/metrics")
                            .lines()
                            .filter(line -> line.startsWith("mongowatch_history_store_bytes")
                                    && line.contains("shard=\"config\"")))
                    .hasSize(1);
            until(
                    "the shard to go",
                    120,
                    () -> cluster.admin(
                                    name.equals("config")
                                            ? doc("transitionToDedicatedConfigServer", 1)
                                            : doc("removeShard", name))
                            .getString("state")
                            .equals("completed"));
            until(
                    "two streams",
                    30,
                    () -> Http.objects(agent.status(), "streams").size() == 2
                            && agent.seesAll()
                            && Fixtures.streamCursors(cluster).size() == 2);
            assertThat(agent.process().status("Threads")).isLessThan(threads + 10);
            for (int i = 0; i < 20; i++) {
                agent.process().signal("TERM");
                until("the exit", 5, () -> !agent.process().isAlive());
                until(
                        "no cursors or sockets",
                        10,
                        () -> Fixtures.streamCursors(cluster).isEmpty() && connections() == 0);
                agent.process().startAgain();
                until("streams", 30, () -> Fixtures.streamCursors(cluster).size() == 2);
            }
            agent.process().stop();
        }
    }

    @Test
    void everyKindOfKeyIsDistinctAndItsConfirmCommandFindsExactlyItsDocument() {
        List<Object> keys = List.of(
                1,
                9_007_199_254_740_993L,
                1.5,
                new Decimal128(new BigDecimal("2.50")),
                "it's \"1\"\n\\ 名",
                new ObjectId(),
                true,
                new BsonDateTime(5),
                new BsonTimestamp(5, 1),
                new BsonBinary(new byte[] {1}),
                new BsonBinary(UUID.randomUUID()),
                new BsonNull(),
                new MinKey(),
                doc("a", doc("b", 1)));
        MongoCollection<Document> odd = Fixtures.collection(cluster, "odd", "a.b\"c'\n名");
        cluster.admin(doc("shardCollection", "odd.twins", "key", doc("k", "hashed")));
        try (AgentProcess agent = new AgentProcess(
                        login,
                        "--cluster.role=on",
                        "--cluster.name=odd",
                        "--config.file="
                                + Scratch.file("settings.yml", "detectors: {large_document: {min_size: 1MiB}}"))
                .awaitSight()) {
            IntStream.range(0, keys.size())
                    .forEach(i -> odd.insertOne(doc("_id", keys.get(i), "pad", new byte[1_100_000 + 100 * i])));
            List<Long> hashedApart = cluster.client()
                    .getDatabase("odd")
                    .aggregate(List.of(
                            doc(
                                    "$documents",
                                    IntStream.range(0, 9)
                                            .mapToObj(i -> doc("k", (long) i))
                                            .toList()),
                            doc("$set", doc("h", doc("$toHashedIndexKey", "$k"))),
                            doc("$sort", doc("h", 1))))
                    .map(row -> row.getLong("k"))
                    .into(new ArrayList<>());
            Stream.of(0, 8)
                    .forEach(i -> Fixtures.collection(cluster, "odd", "twins")
                            .insertOne(doc("_id", 1, "k", hashedApart.get(i), "pad", new byte[1_200_000 + i])));
            ChildProcess check = AgentProcess.command(
                    login,
                    "check",
                    "--for=45s",
                    "--format=json",
                    "--config.file=" + Scratch.file("settings.yml", "detectors: {large_document: {min_size: 1MiB}}"));
            Predicate<JsonObject> large = finding -> finding.getString("kind").equals("large_document");
            until(
                    "every document",
                    60,
                    () -> agent.findings().stream().filter(large).count() == keys.size() + 2);
            List<JsonObject> findings = agent.findings().stream().filter(large).toList();
            String sizes = Mongosh.run(
                    cluster,
                    "",
                    findings.stream()
                            .map(finding -> "print(" + finding.getString("confirm")
                                    + ".toArray().map(found => found.bytes).join());")
                            .collect(joining("\n")));
            assertThat(sizes.strip().lines())
                    .containsExactlyElementsOf(findings.stream()
                            .map(finding -> finding.getJsonObject("evidence")
                                    .getValue("size_bytes")
                                    .toString())
                            .toList());
            assertThat(check.exitCode()).isEqualTo(1);
            assertThat(
                            Http.objects(
                                            new JsonObject(check.output()
                                                    .substring(check.output().indexOf('{'))),
                                            "findings")
                                    .stream()
                                    .filter(large)
                                    .map(finding -> finding.getString("id")))
                    .containsExactlyInAnyOrderElementsOf(findings.stream()
                            .map(finding -> finding.getString("id"))
                            .toList());
            agent.process().stop();
        }
    }

    @Test
    void aReshardIsContextInItsMinimumWaitAndAWarningWhenStalledOrAborted() {
        Node recipient = cluster.primary("shard2");
        try (AgentProcess agent = new AgentProcess(
                        login,
                        "--cluster.role=on",
                        "--config.file=" + Scratch.file("settings.yml", "detectors: {reshard: {stalled_after: 8s}}"))
                .awaitSight()) {
            recipient.failPoint("reshardingPauseRecipientBeforeCloning", true);
            try (ScenarioContext context = ScenarioContext.play(cluster, new PlacementScenarios.Resharding(false))) {
                until(
                        "the stall",
                        40,
                        () -> Fixtures.awaitFinding(agent, "reshard")
                                .getString("summary")
                                .contains("no progress"));
                assertThat(Fixtures.awaitFinding(agent, "reshard").getString("namespace"))
                        .startsWith(context.database());
                recipient.failPoint("reshardingPauseRecipientBeforeCloning", false);
                until(
                        "the minimum wait to count as context",
                        90,
                        () -> Fixtures.awaitFinding(agent, "reshard")
                                .getString("severity")
                                .equals("info"));
            }
            until(
                    "the abort",
                    30,
                    () -> Fixtures.awaitFinding(agent, "reshard").encode().matches(".*warning.*was aborted.*"));
            agent.process().stop();
        }
    }

    /** A block fenced as js runs on mongos; one that starts with "// On the member" runs on a shard's primary. */
    @Test
    void everyCommandInTheRunbooksRuns() throws IOException {
        cluster.admin(doc("shardCollection", "shop.orders", "key", doc("status", 1)));
        ScenarioContext.fill(
                Fixtures.collection(cluster, "shop", "orders"),
                0,
                1000,
                i -> doc("_id", i, "status", "s" + i % 3, "replies", List.of(doc("by", "a")), "total", i));
        Fixtures.collection(cluster, "shop", "orders").createIndex(doc("status", 1, "_id", 1));
        cluster.client()
                .getDatabase("shop")
                .runCommand(doc("create", "readings", "timeseries", doc("timeField", "at", "metaField", "user")));
        Map<Boolean, List<String>> blocks;
        try (Stream<Path> pages = Files.list(Path.of("docs/runbooks"))) {
            blocks = pages.sorted()
                    .flatMap(page -> Pattern.compile("```js\n(.*?)```", Pattern.DOTALL)
                            .matcher(Await.io(() -> Files.readString(page)))
                            .results()
                            .map(block -> filled(block.group(1), page)))
                    .collect(Collectors.partitioningBy(block -> block.startsWith("// On the member")));
        }
        blocks.forEach((onMember, code) -> assertThat(Mongosh.run(
                        cluster,
                        onMember ? cluster.primary("shard1").address() : "",
                        code.stream().map(block -> "printjson(" + block + ");").collect(joining("\n"))
                                + "\nprint('ran all')"))
                .contains("ran all"));
    }

    /** What a finding would fill in, and what its reader would. */
    private static String filled(String command, Path runbook) {
        Map<String, String> values = new HashMap<>();
        """
    database = "shop"; collection = "orders"; namespace = "shop.orders"; key = {status: "s2", _id: 17}; field = "replies"; index = {total: 1}; zone = "EU"
    filter = {status: "s1"}; not-yet-changed = {title: {$ne: "New"}}; update = {$set: {title: "New"}}; first-id = 0; next-id = 100
    element = {by: "b"}; new-collection = "replies"; number-to-keep = 100; odd-type = "bool"; right-type = "int"; chosen-shard = "shard2"
    longer-key-pattern = {status: 1, _id: 1}; whole-key-in-the-chunk = {status: "s1", _id: 1}; cache-megabytes = 400; oplog-megabytes = 4096
    new-series = "by_region"; time-field = "at"; source-field = "region"
    """.lines()
                .flatMap(line -> Stream.of(line.split("; ")))
                .forEach(pair -> values.put(pair.split(" = ")[0], pair.split(" = ")[1]));
        if (runbook.endsWith("MongoTimeseriesCardinality.md")) {
            values.put("collection", "'readings'");
        }

        return Pattern.compile("<([a-z-]+)>")
                .matcher(command)
                .replaceAll(found -> Matcher.quoteReplacement(values.get(found.group(1))));
    }
}
