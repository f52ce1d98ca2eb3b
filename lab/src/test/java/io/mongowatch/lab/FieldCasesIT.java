package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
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
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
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

/** Leaks, changing shards, odd keys, and the commands that the agent prints. */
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
}
