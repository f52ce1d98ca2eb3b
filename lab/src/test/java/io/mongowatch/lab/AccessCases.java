package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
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
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Scratch;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Logins and grants on a sharded cluster. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class AccessCases {
    private final SharedCluster shared;
    private final Cluster cluster;

    AccessCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    @BeforeAll
    void fill() {
        Fixtures.insert(Fixtures.hashed(cluster, "sales", "orders"), 200);
        Fixtures.insert(Fixtures.collection(cluster, "private", "salaries"), 200);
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
                            "sales",
                            doc("delete", "orders", "deletes", List.of(doc("q", doc(), "limit", 0))),
                            "sales",
                            doc("drop", "orders"),
                            "sales",
                            doc("create", "more"),
                            "sales",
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
    void aRoleThatLacksSomeActionsStillWatchesAndNamesThem() {
        Document printed = cluster.admin(doc("rolesInfo", "mongowatch", "showPrivileges", true))
                .getList("roles", Document.class)
                .get(0);
        List<Document> privileges = printed.getList("privileges", Document.class);
        privileges.forEach(each ->
                each.getList("actions", String.class).removeAll(List.of("connPoolStats", "listIndexes", "indexStats")));
        cluster.admin(doc("createRole", "lesser", "roles", List.of(), "privileges", privileges));
        Map<String, String> login = new HashMap<>(shared.login());
        login.putAll(Logins.create(cluster, "lesser", List.of("lesser"), List.of()));
        MongoCollection<Document> sessions = Fixtures.collection(cluster, "sales", "sessions");
        Fixtures.insert(sessions, 1000);
        try (AgentProcess agent = new AgentProcess(login, keptTo("sales"))) {
            Map.of("shard_unavailable", "connPoolStats", "ttl_backlog", "listIndexes")
                    .forEach((kind, action) -> until(
                            "the lack of " + action,
                            30,
                            () -> agent.verdict("detectors", kind)
                                    .getString("reason")
                                    .contains(action)));
            until(
                    "the other sources",
                    30,
                    () -> Stream.of("stream", "members", "shapes", "log")
                            .allMatch(source -> agent.verdict("sources", source)
                                    .getString("state")
                                    .equals("fine")));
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
                        keptTo("sales"))
                .awaitSight()) {
            Fixtures.insert(Fixtures.collection(cluster, "sales", "stock"), 10);
            Fixtures.awaitInserts(agent, "stock", 10);
        }
    }

    @Test
    void readOnOneDatabaseWatchesThatOneAndNamesWhatIsMissing() {
        try (AgentProcess agent = new AgentProcess(
                Logins.create(
                        cluster, "partial", List.of("clusterMonitor", doc("role", "read", "db", "sales")), List.of()),
                "--cluster.name=partial",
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
            Fixtures.insert(Fixtures.collection(cluster, "sales", "partial"), 10);
            Fixtures.awaitInserts(agent, "partial", 10);
            assertThat(agent.verdict("sources", "stream").getString("reason")).contains("only sales", "changeStream");
            assertThat(agent.verdict("detectors", "history_store_growth").encode())
                    .contains("unknown", "MONGODB_SHARD_USER");
        }
    }

    @Test
    void aPasswordFileIsReadAsTypedAndItsRotationIsPickedUp() {
        Path file = Scratch.file("password", "\uFEFFwr0ng-c4nary\r\n");
        Map<String, String> environment = new HashMap<>(shared.login());
        environment.remove("MONGODB_PASSWORD");
        environment.put("MONGODB_PASSWORD_FILE", file.toString());
        try (AgentProcess agent = new AgentProcess(environment, keptTo("sales"), "--log.level=debug")) {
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

        ChildProcess warming = shared.command("check", "--for=10s", keptTo("sales"));
        assertThat(warming.exitCode()).as(warming.output()).isZero();
        assertThat(warming.output())
                .contains("Not checked:", "warming up", "no forecast yet")
                .doesNotContain("\033");
    }
}
