package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Logins and grants on an authenticated sharded cluster. */
class AccessIT {
    private static Cluster cluster;
    private static Map<String, String> least;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2).auth().start();
        least = Logins.leastPrivilege(cluster);
        Fixtures.insert(Fixtures.hashed(cluster, "shop", "orders"), 200);
        Fixtures.insert(Fixtures.collection(cluster, "private", "salaries"), 200);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void thePrintedGrantsAllowNoWrite() {
        try (MongoClient client = MongoClients.create(cluster.uri()
                .replace(
                        "//",
                        "//mongowatch:"
                                + URLEncoder.encode(Logins.PASSWORD, UTF_8).replace("+", "%20") + "@"))) {
            Map.of(
                            doc("insert", "orders", "documents", List.of(doc())),
                            "shop",
                            doc("delete", "orders", "deletes", List.of(doc("q", doc(), "limit", 0))),
                            "shop",
                            doc("drop", "orders"),
                            "shop",
                            doc("create", "more"),
                            "shop",
                            doc("balancerStop", 1),
                            "admin",
                            doc("shardCollection", "private.salaries", "key", doc("_id", 1)),
                            "admin",
                            doc("killOp", 1, "op", 1),
                            "admin",
                            doc("insert", "settings", "documents", List.of(doc())),
                            "config")
                    .forEach((command, database) -> assertThatThrownBy(
                                    () -> client.getDatabase(database).runCommand(command))
                            .hasMessageContaining("Unauthorized"));
        }
    }

    @Test
    void theGrantsOfTheFirstReleaseStillWatchAndNameWhatTheyLack() {
        Document printed = cluster.admin(doc("rolesInfo", "mongowatch", "showPrivileges", true))
                .getList("roles", Document.class)
                .get(0);
        List<Document> privileges = printed.getList("privileges", Document.class);
        privileges.forEach(each ->
                each.getList("actions", String.class).removeAll(List.of("connPoolStats", "listIndexes", "indexStats")));
        cluster.admin(doc("createRole", "first", "roles", List.of(), "privileges", privileges));
        Map<String, String> login = new HashMap<>(least);
        login.putAll(Logins.create(cluster, "first", List.of("first"), List.of()));
        MongoCollection<Document> sessions = Fixtures.collection(cluster, "shop", "sessions");
        Fixtures.insert(sessions, 1000);
        try (AgentProcess agent = new AgentProcess(login, "--cluster.role=on")) {
            Map.of("shard_unavailable", "connPoolStats", "ttl_backlog", "listIndexes")
                    .forEach((kind, action) -> until(
                            "the lack of " + action,
                            30,
                            () -> agent.verdict("detectors", kind)
                                    .getString("reason")
                                    .contains(action)));
            assertThat(List.of("stream", "members", "shapes", "log"))
                    .allMatch(source ->
                            agent.verdict("sources", source).getString("state").equals("fine"));
        }
    }

    @Test
    void stockRolesSeeEverything() {
        try (AgentProcess agent = new AgentProcess(
                        Logins.create(
                                cluster,
                                "stock",
                                List.of("clusterMonitor", "readAnyDatabase"),
                                List.of("clusterMonitor")),
                        "--cluster.role=on")
                .awaitSight()) {
            Fixtures.insert(Fixtures.collection(cluster, "shop", "stock"), 10);
            Fixtures.awaitInserts(agent, "stock", 10);
        }
    }

    @Test
    void readOnOneDatabaseWatchesThatOneAndNamesWhatIsMissing() {
        try (AgentProcess agent = new AgentProcess(
                Logins.create(
                        cluster, "partial", List.of("clusterMonitor", doc("role", "read", "db", "shop")), List.of()),
                "--cluster.role=on")) {
            until(
                    "the stream",
                    30,
                    () -> agent.verdict("sources", "stream")
                                    .getString("verdict")
                                    .equals("fine")
                            && agent.verdict("sources", "members")
                                    .getString("state")
                                    .equals("blind"));
            Fixtures.insert(Fixtures.collection(cluster, "shop", "partial"), 10);
            Fixtures.awaitInserts(agent, "partial", 10);
            assertThat(agent.verdict("sources", "stream").getString("reason")).contains("only shop", "changeStream");
            assertThat(agent.verdict("detectors", "history_store_growth").encode())
                    .contains("unknown", "MONGODB_SHARD_USER");
        }
    }

    @Test
    @Tag("long")
    void clusterMonitorAloneIsBlindToWritesAndDoesNotFillTheServersLog() {
        try (AgentProcess agent = new AgentProcess(
                Logins.create(cluster, "monitor", List.of("clusterMonitor"), List.of()), "--cluster.role=on")) {
            until("the first polls", 60, () -> agent.metric("mongowatch_queries_total") > 50);
            long before = refusals();
            until("several more rounds", 60, () -> agent.metric("mongowatch_queries_total") > 120);
            assertThat(agent.verdict("detectors", "document_growth").encode())
                    .contains("unknown", "find and changeStream");
            assertThat(agent.verdict("detectors", "reshard").getString("verdict"))
                    .isEqualTo("fine");
            assertThat(refusals()).isEqualTo(before);
        }
    }

    private static long refusals() {
        return cluster.nodes().stream()
                .flatMap(node -> node.process().output().lines())
                .filter(line -> line.matches(".*\"id\":(20436|20249|5286307),.*"))
                .count();
    }

    @Test
    void withMembersUnreachableItWatchesThroughTheRouterAndSaysWhatIsBlind() {
        List<Node> members =
                Stream.of("config", "shard1", "shard2").map(cluster::primary).toList();
        members.forEach(member -> member.failAgent(List.of("hello", "isMaster"), doc("closeConnection", true)));
        try (AgentProcess agent = new AgentProcess(least, "--cluster.role=on")) {
            until(
                    "verdicts",
                    40,
                    () -> agent.verdict("detectors", "fanout_storm")
                            .getString("verdict")
                            .equals("fine"));
            assertThat(agent.verdict("detectors", "replication_lag").encode())
                    .contains("unknown", "no server is reachable");
            assertThat(agent.process().output()).doesNotContain("Cannot read topology");
            members.forEach(member -> member.failPoint("failCommand", false));
            until("the members", 30, agent::seesAll);
        } finally {
            members.forEach(member -> member.failPoint("failCommand", false));
        }
    }

    @Test
    void aPasswordFileIsReadAsTypedAndItsRotationIsPickedUp() {
        Path file = Scratch.file("password", "\uFEFFwr0ng-c4nary\r\n");
        Map<String, String> environment = new HashMap<>(least);
        environment.remove("MONGODB_PASSWORD");
        environment.put("MONGODB_PASSWORD_FILE", file.toString());
        try (AgentProcess agent = new AgentProcess(environment, "--cluster.role=on", "--log.level=debug")) {
            until(
                    "the refusal",
                    20,
                    () -> agent.verdict("sources", "topology")
                            .getString("reason")
                            .contains("authentication failed"));
            assertThat(agent.metric("mongowatch_up")).isZero();
            Scratch.write(file, Logins.PASSWORD + "\r\n");
            agent.awaitSight();
            assertThat(agent.process().output() + agent.get("/metrics") + agent.status())
                    .doesNotContain("c4nary", "w0rd");
        }
    }

    @Test
    void checkWithNoLoginExitsThreeAndNamesTheGrant() {
        ChildProcess check = AgentProcess.command(Map.of("MONGODB_URI", cluster.uri()), "check", "--for=3s");
        assertThat(check.exitCode()).as(check.output()).isEqualTo(3);
        assertThat(check.output()).contains("missing grant", "mongowatch grants");
    }

    @Test
    void checkWithALoginThatHasNoRolesExitsThree() {
        ChildProcess check =
                AgentProcess.command(Logins.create(cluster, "roleless", List.of(), List.of()), "check", "--for=10s");
        assertThat(check.exitCode()).as(check.output()).isEqualTo(3);
        assertThat(check.output()).contains("missing grant");

        ChildProcess warming = AgentProcess.command(least, "check", "--for=10s");
        assertThat(warming.exitCode()).as(warming.output()).isZero();
        assertThat(warming.output()).contains("warming up", "no forecast yet");
    }
}
