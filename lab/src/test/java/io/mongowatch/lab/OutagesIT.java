package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults that hurt users at once. The cluster has authentication, and the agent only the printed grants. */
@Tag("long")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OutagesIT {
    private static final int CONNECTION_LIMIT = 200;
    private static Cluster cluster;
    private static Map<String, String> login;
    private static AgentProcess agent;
    private static MongoCollection<Document> orders;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2)
                .member(doc())
                .member(doc())
                .everyNode("--maxConns", "" + CONNECTION_LIMIT)
                .auth()
                .start();
        cluster.admin(doc("enableSharding", "shop", "primaryShard", "shard2"));
        orders = Fixtures.collection(cluster, "shop", "orders");
        Fixtures.insert(orders, 100);
        login = Logins.leastPrivilege(cluster);
        agent = new AgentProcess(login).awaitSight();
    }

    @AfterAll
    static void stop() {
        agent.close();
        cluster.close();
    }

    private static List<JsonObject> open(String kind) {
        return agent.findings().stream()
                .filter(finding -> finding.getString("kind").equals(kind))
                .toList();
    }

    private static JsonObject await(String kind, int seconds, Predicate<JsonObject> evidence) {
        double took = until(
                kind,
                seconds,
                () -> open(kind).stream().anyMatch(finding -> evidence.test(finding.getJsonObject("evidence"))));
        JsonObject finding = open(kind).get(0);
        System.out.printf("%s in %.0f s: %s%n", kind, took, finding.getString("summary"));
        return finding;
    }

    private static void awaitEnd(String kind) {
        until(kind + " to end", 100, () -> open(kind).isEmpty());
    }

    private static void assertPages(JsonObject finding) {
        assertThat(finding.getMap()).containsEntry("severity", "critical").containsEntry("alerting", true);
    }

    private static CompletableFuture<Void> inBackground(Runnable work) {
        return CompletableFuture.runAsync(work, task -> new Thread(task).start());
    }

    private static void restart(Node node) {
        node.process().startAgain();
        node.awaitAnswer();
    }

    @Order(1)
    @Test
    void aRollingRestartIsNeitherAnOutageNorAStorm() {
        for (int turn = 0; turn < 3; turn++) {
            Node primary = cluster.primary("shard1");
            primary.process().stop();
            restart(primary);
            until("it to be a secondary", 60, primary::isSecondary);
            until(
                    "the agent to see it again",
                    60,
                    () -> agent.metric("mongowatch_connections_used_ratio", primary.address()) > 0);
            pause(10_000);
        }
        assertThat(agent.metric("mongowatch_election_term", "shard1")).isGreaterThanOrEqualTo(4);
        assertThat(agent.episodes("election_storm")).isEmpty();
        assertThat(agent.episodes("shard_unavailable")).isEmpty();
    }

    @Order(2)
    @ParameterizedTest
    @ValueSource(strings = {"idle_transaction", "fsync_lock"})
    void blockedWritersAreFreedByTheRemedy(String cause) {
        Node holder = cluster.primary("shard2");
        try (MongoClient billing = MongoClients.create(cluster.rootUri().replace("lab-shop", "billing"));
                ClientSession session = billing.startSession()) {
            if (cause.equals("fsync_lock")) {
                holder.admin(doc("fsync", 1, "lock", true));
            } else {
                session.startTransaction();
                billing.getDatabase("shop")
                        .getCollection("orders")
                        .updateOne(session, doc("n", 1), doc("$set", doc("paid", true)));
                inBackground(() -> orders.createIndex(doc("paid", 1)));
                pause(1000);
            }
            CompletableFuture<?> writers = CompletableFuture.allOf(IntStream.range(0, 10)
                    .mapToObj(i -> inBackground(() -> orders.insertOne(doc())))
                    .toArray(CompletableFuture[]::new));
            JsonObject finding = await("blocked_operations", 40, evidence -> evidence.getDouble("waiting") >= 4);
            assertPages(finding);
            assertThat(finding.getJsonObject("evidence").getString("cause")).isEqualTo(cause);
            assertThat(finding.getString("summary"))
                    .contains(cause.equals("fsync_lock") ? "fsyncLock" : "from billing");
            assertThat(writers).isNotDone();

            Mongosh.run(
                    cluster,
                    cause.equals("fsync_lock") ? holder.address() : "",
                    Mongosh.commandIn(finding.getString("remedy")));
            until("the writers to finish", 5, writers::isDone);
            Mongosh.confirmAll(cluster, agent);
        }
        awaitEnd("blocked_operations");
    }

    @Order(3)
    @Test
    void poolsThatOutgrowTheRoutersLimitAreNamed() {
        List<MongoClient> pools = new ArrayList<>();
        try {
            IntStream.range(0, 14)
                    .forEach(i -> pools.add(MongoClients.create(
                            cluster.rootUri().replace("lab-shop", "checkout") + "&minPoolSize=20&maxPoolSize=20")));
            JsonObject finding = await(
                    "connection_storm",
                    40,
                    evidence -> evidence.containsKey("app_name")
                            && evidence.getDouble("connections") >= CONNECTION_LIMIT - 5);
            assertThat(finding.getJsonObject("evidence").getMap())
                    .containsEntry("app_name", "checkout")
                    .containsEntry("limit", CONNECTION_LIMIT);
            until("a page", 20, () -> agent.metric("mongowatch_alert", "connection_storm", "critical") == 1);
        } finally {
            pools.forEach(MongoClient::close);
        }
        Mongosh.confirmAll(cluster, agent);
    }

    @Order(4)
    @Test
    void aFrozenShardPagesWithinThreeQuartersOfAMinute() throws Exception {
        Node frozen = cluster.primary("shard2");
        cluster.admin(doc("enableSharding", "feed", "primaryShard", "shard1"));
        try (AutoCloseable traffic = Fixtures.repeating(
                200, turn -> Fixtures.collection(cluster, "feed", "posts").insertOne(doc()))) {
            pause(6000);
            frozen.process().signal("STOP");
            JsonObject finding = await("shard_unavailable", 45, evidence -> true);
            assertPages(finding);
            assertThat(finding.getString("shard")).isEqualTo("shard2");
            assertThat(finding.getJsonObject("evidence").getString("namespaces"))
                    .isEqualTo("shop.orders");
            assertThat(agent.metric("mongowatch_alert", "critical", "shard2")).isOne();
            Mongosh.run(cluster, "", finding.getString("confirm"));
        } finally {
            frozen.process().signal("CONT");
        }
        awaitEnd("shard_unavailable");
    }

    @Order(5)
    @Test
    void electionsAgainAndAgainAreAStorm() {
        // The restarts of the first test may still excuse handovers, so these are failovers.
        for (int turn = 0; turn < 3; turn++) {
            Node primary = cluster.primary("shard1");
            double term = agent.metric("mongowatch_election_term", "shard1");
            primary.process().close();
            until("the agent to see a new term", 60, () -> agent.metric("mongowatch_election_term", "shard1") > term);
            restart(primary);
            until("it to be a secondary", 60, primary::isSecondary);
        }
        JsonObject finding = await(
                "election_storm",
                10,
                evidence -> evidence.getJsonObject("reasons").getDouble("primary_lost") == 3);
        assertThat(finding.getBoolean("alerting")).isTrue();
        assertThat(agent.episodes("shard_unavailable"))
                .noneMatch(episode -> episode.getString("shard").equals("shard1"));
        Mongosh.confirmAll(cluster, agent);
    }

    @Order(6)
    @Test
    void deadShardsAndConfigServersPageAndFailACheck() {
        cluster.members("shard1").forEach(node -> node.process().close());
        cluster.members("shard2").forEach(node -> node.process().close());
        ChildProcess check = AgentProcess.command(login, "check", "--for", "40s");
        until("both to be named", 45, () -> open("shard_unavailable").size() == 2);
        assertThat(check.exitCode()).as(check.output()).isEqualTo(2);

        cluster.members("config").forEach(node -> node.process().close());
        // Mongos soon cannot check the agent's login, and takes a while over each refusal.
        until(
                "the config servers to be named",
                60,
                () -> open("shard_unavailable").size() == 3);
    }
}
