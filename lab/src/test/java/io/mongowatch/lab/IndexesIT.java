package io.mongowatch.lab;

import static io.mongowatch.lab.Runbooks.inTurn;
import static io.mongowatch.lab.Runbooks.script;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.lab.incident.ScenarioContext.fill;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ExplainVerbosity;
import com.mongodb.ReadPreference;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Collation;
import com.mongodb.client.model.CollationStrength;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.FakedClock;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Advice about indexes, on the servers whose behaviour it rests on. */
@Tag("long")
class IndexesIT {
    private static final Document SECONDARY = doc("priority", 0);
    private static final Document HIDDEN = doc("priority", 0, "hidden", true);

    private static Map<String, JsonObject> indexes(AgentProcess agent, String collection) {
        Map<String, JsonObject> byName = new TreeMap<>();
        Http.objects(Fixtures.described(agent, "shop." + collection), "indexes")
                .forEach(index -> byName.put(index.getString("name"), index));
        return byName;
    }

    /** Each is an index's name and its verdict. */
    private static void awaitVerdicts(AgentProcess agent, String collection, String... expected) {
        List<String> seen = new ArrayList<>();
        try {
            until("the verdicts", 75, 500, () -> {
                seen.clear();
                indexes(agent, collection).forEach((name, index) -> seen.add(name + " " + index.getString("verdict")));
                return seen.containsAll(List.of(expected));
            });
        } finally {
            assertThat(seen)
                    .as(Fixtures.described(agent, "shop." + collection).encode())
                    .contains(expected);
        }
    }

    private static MongoCollection<Document> on(Node member, String collection) {
        return member.client()
                .getDatabase("shop")
                .getCollection(collection)
                .withReadPreference(ReadPreference.secondaryPreferred());
    }

    private static void awaitIndexes(Cluster cluster, String collection, int count) {
        until(
                "every member to have the indexes",
                30,
                () -> cluster.members("shard1").stream()
                        .allMatch(member -> on(member, collection)
                                        .listIndexes()
                                        .into(new ArrayList<>())
                                        .size()
                                == count));
    }

    private static void create(Cluster cluster, String collection, String... specs) {
        List<Document> indexes = Stream.of(specs).map(Document::parse).toList();
        cluster.client().getDatabase("shop").runCommand(doc("createIndexes", collection, "indexes", indexes));
    }

    /** The servers' clocks are moved on by eight days. From 8.0 on a server hangs at its start under libfaketime. */
    @Test
    void anIndexIsOfferedForRemovalOnlyOnAWeeksCountsFromEveryMember() {
        FakedClock clock = new FakedClock();
        try (Cluster cluster = Layout.replicaSet()
                .version("7.0")
                .member(SECONDARY)
                .member(HIDDEN)
                .environment(clock.environment())
                .start()) {
            MongoCollection<Document> jobs = Fixtures.collection(cluster, "shop", "jobs");
            fill(jobs, 0, 200, i -> doc("queue", i % 5, "code", i, "owner", i, "tags", List.of(1, 2)));
            create(
                    cluster,
                    "jobs",
                    "{name: 'partial', key: {queue: 1}, partialFilterExpression: {state: 'waiting'}}",
                    "{name: 'queue_at', key: {queue: 1, at: 1}}",
                    "{name: 'sparse', key: {err: 1}, sparse: true}",
                    "{name: 'err_at', key: {err: 1, at: 1}}",
                    "{name: 'prefix', key: {city: 1}}",
                    "{name: 'city_at', key: {city: 1, at: 1}}",
                    "{name: 'named', key: {owner: 1}}",
                    "{name: 'owner_at', key: {owner: 1, at: 1}}",
                    "{name: 'scalar', key: {kind: 1}}",
                    "{name: 'kind_tags', key: {kind: 1, tags: 1}}",
                    "{name: 'prepared', key: {code: 1}}",
                    "{name: 'reports', key: {month: 1}}",
                    "{name: 'late', key: {late: 1}}",
                    "{name: 'idle', key: {idle: 1}}",
                    "{name: 'retired', key: {retired: 1}}");
            cluster.client()
                    .getDatabase("shop")
                    .runCommand(doc("collMod", "jobs", "index", doc("name", "prepared", "prepareUnique", true)));
            awaitIndexes(cluster, "jobs", 16);
            Stream.of("partial", "queue_at", "sparse", "err_at", "prefix", "city_at", "owner_at", "scalar", "kind_tags")
                    .forEach(name -> on(cluster.members("shard1").get(1), "jobs")
                            .find()
                            .hintString(name)
                            .first());
            on(cluster.members("shard1").get(2), "jobs").find(doc("month", 1)).first();
            jobs.find(doc("owner", 1, "$where", "sleep(150) || true"))
                    .hint(doc("owner", 1))
                    .first();

            String hide = script("hideIndex", "jobs", "index-name = 'retired'");
            String unhide = script("unhideIndex", "jobs", "index-name = 'retired'");
            String drop = script("dropHiddenIndex", "jobs", "index-name = 'retired'");
            assertThat(Mongosh.run(cluster, "", inTurn(drop, hide, unhide, unhide, hide, hide, drop))
                            .lines())
                    .filteredOn(line -> line.startsWith("refused"))
                    .containsExactly(
                            "refused: Error: It has not been hidden for a week.",
                            "refused: Error: It has not been hidden for a week.");

            try (AgentProcess agent = AgentProcess.watching(cluster)) {
                awaitVerdicts(agent, "jobs", "idle too_early", "reports used", "named hinted", "prefix redundant");
            }
            clock.setAhead(8 * 86_400);
            until(
                    "the clocks to move",
                    30,
                    () -> cluster.nodes().stream()
                            .allMatch(node -> node.admin(doc("hello", 1))
                                    .getDate("localTime")
                                    .toInstant()
                                    .isAfter(Instant.now().plus(Duration.ofDays(7)))));
            try (AgentProcess agent = AgentProcess.watching(cluster)) {
                awaitVerdicts(
                        agent,
                        "jobs",
                        "partial used",
                        "sparse used",
                        "scalar used",
                        "prefix redundant",
                        "prepared needed",
                        "reports used",
                        "late unused",
                        "idle unused");
                assertThat(Mongosh.run(
                                cluster,
                                "",
                                inTurn(
                                        drop,
                                        drop,
                                        indexes(agent, "jobs").get("prefix").getString("hide_command"))))
                        .contains("nIndexesWas: 16", "There is no such index.", "hidden_new: true")
                        .doesNotContain("refused");
                on(cluster.members("shard1").get(2), "jobs")
                        .find(doc("late", 1))
                        .first();
                awaitVerdicts(agent, "jobs", "late used", "idle unused");
                cluster.members("shard1").get(2).process().close();
                awaitVerdicts(agent, "jobs", "idle unknown");
                assertThat(indexes(agent, "jobs").get("idle").getString("advice"))
                        .contains("only 2 of the 3 members");
            }
        }
    }

    @Test
    void aShardThatLacksAnIndexIsNamedAndEveryMembersUsesAreCounted() {
        try (Cluster cluster =
                Layout.sharded(2).member(SECONDARY).member(HIDDEN).auth().start()) {
            Map<String, String> login = Logins.leastPrivilege(cluster);
            Fixtures.insert(Fixtures.hashed(cluster, "shop", "users"), 200);
            create(
                    cluster,
                    "users",
                    "{name: 'city', key: {city: 1}}",
                    "{name: 'city_age', key: {city: 1, age: 1}}",
                    "{name: 'team', key: {team: 1}}",
                    "{name: 'team_age', key: {team: 1, age: 1}}",
                    "{name: 'on_secondary', key: {a: 1}}",
                    "{name: 'on_hidden', key: {b: 1}}");
            awaitIndexes(cluster, "users", 8);
            on(cluster.primary("shard2"), "users").dropIndex("city_age");
            on(cluster.members("shard1").get(1), "users").find(doc("a", 1)).first();
            on(cluster.members("shard1").get(2), "users").find(doc("b", 1)).first();
            // From 8.0 on a shard refuses direct reads, so only the members that mongos knows can be counted.
            if (Integer.parseInt(cluster.version().split("\\.")[0]) >= 8) {
                try (AgentProcess agent = new AgentProcess(login).awaitSight()) {
                    awaitVerdicts(agent, "users", "on_secondary used", "on_hidden unknown");
                    assertThat(indexes(agent, "users").get("on_hidden").getString("advice"))
                            .contains("issueDirectShardOperations");
                }
                Stream.of("shard1", "shard2")
                        .forEach(shard -> cluster.primary(shard).admin(Document.parse("""
                        {grantPrivilegesToRole: "mongowatchShard",
                         privileges: [{resource: {cluster: true}, actions: ["issueDirectShardOperations"]}]}""")));
            }
            try (AgentProcess agent = new AgentProcess(login).awaitSight()) {
                awaitVerdicts(
                        agent,
                        "users",
                        "_id_hashed needed",
                        "city too_early",
                        "city_age inconsistent",
                        "team redundant",
                        "on_secondary used",
                        "on_hidden used");
                assertThat(indexes(agent, "users").get("city_age").getString("advice"))
                        .contains("it is missing on shard2");
            }
            assertThat(Mongosh.run(cluster, "", inTurn(script("hideIndex", "users", "index-name = 'city'"))))
                    .contains("refused: Error: The shards have different indexes");
        }
    }

    @Test
    void aSuggestedIndexCanBeBuiltTwiceAndEndsTheScan() throws Exception {
        try (Cluster cluster = Layout.replicaSet().start()) {
            Map<String, Document> filters = Map.of(
                    "people", doc("email", "U7"),
                    "shirts", doc("colours", 7, "sizes", 7),
                    "carts", doc("items", doc("$elemMatch", doc("sku", 7, "price", doc("$gt", 0)))));
            Map<String, IntFunction<Document>> documents = Map.of(
                    "people", i -> doc("email", "u" + i),
                    "shirts", i -> doc("colours", List.of(i, -1), "sizes", List.of(i, -1)),
                    "carts", i -> doc("items", List.of(doc("sku", i, "price", 5))));
            documents.forEach((name, each) -> fill(Fixtures.collection(cluster, "shop", name), 0, 30_000, each));
            Fixtures.collection(cluster, "shop", "people").createIndex(doc("email", 1));
            Collation caseless = Collation.builder()
                    .locale("en")
                    .collationStrength(CollationStrength.SECONDARY)
                    .build();
            Function<String, FindIterable<Document>> query = name -> Fixtures.collection(cluster, "shop", name)
                    .find(filters.get(name))
                    .collation(name.equals("people") ? caseless : null);
            try (AgentProcess agent = AgentProcess.watching(cluster);
                    AutoCloseable reads = Fixtures.repeating(
                            20,
                            turn -> filters.keySet()
                                    .forEach(name -> query.apply(name).into(new ArrayList<>())))) {
                Map<String, JsonObject> scans = new TreeMap<>();
                until("three scans", 120, 500, () -> {
                    agent.findings().stream()
                            .filter(finding -> finding.getString("kind").equals("query_scan"))
                            .forEach(finding ->
                                    scans.put(finding.getString("namespace").substring("shop.".length()), finding));
                    return scans.size() == 3;
                });
                List<String> commands = new ArrayList<>();
                scans.forEach((name, finding) -> {
                    String remedy = finding.getString("remedy");
                    System.out.println(remedy);
                    // A remedy does not spell out a dotted path, which may hold a map key.
                    if (!name.equals("carts")) {
                        commands.add(Mongosh.commandIn(remedy.substring(0, remedy.indexOf(". "))));
                    }
                    JsonObject evidence = finding.getJsonObject("evidence");
                    String values = "index = " + evidence.getString("suggested_index") + "; options = "
                            + evidence.getString("suggested_index_options", "{}");
                    Stream.of("MongoQueryScan", "MongoWriteScan")
                            .flatMap(runbook -> Runbooks.commands(runbook).stream())
                            .filter(command -> command.contains("createIndex"))
                            .forEach(command -> commands.add(Runbooks.filled(command, name, values)));
                });
                assertThat(Mongosh.run(cluster, "", inTurn(commands.toArray(String[]::new))))
                        .doesNotContain("refused");
            }
            documents.forEach((name, each) -> {
                Document done = query.apply(name)
                        .explain(ExplainVerbosity.EXECUTION_STATS)
                        .get("executionStats", Document.class);
                assertThat(done).as(name).containsEntry("nReturned", 1).containsEntry("totalDocsExamined", 1);
                Fixtures.collection(cluster, "shop", name).insertOne(each.apply(-2));
            });
        }
    }
}
