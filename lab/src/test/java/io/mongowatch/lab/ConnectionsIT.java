package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The connection strings that people already have, and the networks that they have them for. */
@Tag("long")
class ConnectionsIT {
    private static int port(Node node) {
        return Integer.parseInt(node.address().split(":")[1]);
    }

    private static void awaitNothingBlind(AgentProcess agent, int members) {
        agent.awaitSight();
        until(
                "every member's detectors",
                60,
                () -> Stream.of(
                                "replication_lag",
                                "oplog_window",
                                "memory_pressure",
                                "collection_sprawl",
                                "connection_storm")
                        .allMatch(kind -> agent.verdict("detectors", kind)
                                .getString("state")
                                .equals("fine")));
        assertThat(agent.metric("mongowatch_detector_blind")).isZero();
        assertThat(agent.get("/metrics").lines().filter(line -> line.startsWith("mongowatch_history_store_bytes")))
                .hasSizeBetween(1, members);
    }

    /**
     * The members know each other as localhost, which for the agents leads to a loopback address that the servers do
     * not listen on.
     */
    @Test
    void splitHorizonsAndPortForwardsKeepEveryDetectorSighted() {
        try (Cluster cluster = Certificates.allowed(Layout.replicaSet())
                .member(doc("priority", 0))
                .member(doc("priority", 0, "hidden", true))
                .everyNode("--tlsAllowConnectionsWithoutCertificates")
                .start()) {
            List<Node> members = cluster.members("shard1");
            Document config = members.get(0).admin(doc("replSetGetConfig", 1)).get("config", Document.class);
            List<Document> entries = config.getList("members", Document.class);
            IntStream.range(0, 3)
                    .forEach(i -> entries.get(i)
                            .append("host", "localhost:" + port(members.get(i)))
                            .append("horizons", doc("outside", "db.lab.test:" + port(members.get(i)))));
            members.get(0)
                    .admin(doc(
                            "replSetReconfig",
                            config.append("version", config.getInteger("version") + 1),
                            "force",
                            true));
            until("the renamed set", 60, () -> members.get(0).isPrimary());
            String names =
                    "-Djdk.net.hosts.file=" + Scratch.file("hosts", "127.0.0.1 db.lab.test\n127.0.0.9 localhost\n");
            String[] forwards = members.stream()
                    .skip(1)
                    .map(node -> "--mongodb.member-address=localhost:" + port(node) + "=" + node.address())
                    .toArray(String[]::new);
            try (AgentProcess outside = new AgentProcess(
                            Map.of(
                                    "JAVA_OPTS",
                                    names,
                                    "MONGODB_URI",
                                    "mongodb://db.lab.test:" + port(members.get(0)) + "/?replicaSet=shard1&tlsCAFile="
                                            + Certificates.PEM + "/ca.crt"),
                            "--cluster.role=on");
                    AgentProcess forwarded = new AgentProcess(
                            Map.of("JAVA_OPTS", names, "MONGODB_URI", cluster.uri()),
                            forwards[0],
                            forwards[1],
                            "--cluster.role=on");
                    AgentProcess direct = new AgentProcess(
                            Map.of("JAVA_OPTS", names, "MONGODB_URI", cluster.uri() + "/?directConnection=true"),
                            forwards[0],
                            forwards[1],
                            "--cluster.role=on")) {
                Stream.of(outside, forwarded, direct).forEach(agent -> awaitNothingBlind(agent, 3));
                assertThat(forwarded.process().output()).containsOnlyOnce("keeps to the one address");
            }
        }
    }

    @Test
    void anApplicationsUriWorksAndARefusedLoginIsNoOutage() throws Exception {
        try (Cluster cluster = Layout.replicaSet().auth().start()) {
            Map<String, String> login = new HashMap<>(Logins.leastPrivilege(cluster));
            Path secrets = Scratch.directory();
            Files.writeString(
                    secrets.resolve("mongodb_uri"),
                    cluster.uri() + "/shop?authSource=admin&compressors=zstd,zlib&timeoutMS=5&socketTimeoutMS=1"
                            + "&maxPoolSize=1&w=majority&readPreference=secondaryPreferred\n");
            Files.writeString(secrets.resolve("user"), login.get("MONGODB_USER"));
            Files.writeString(secrets.resolve("password"), "wrong");
            try (AgentProcess agent = new AgentProcess(Map.of(), "--secrets.dir=" + secrets)) {
                until("the refusal", 20, () -> agent.metric("mongowatch_login_failing") == 1);
                Files.writeString(secrets.resolve("password"), Logins.PASSWORD);
                agent.awaitSight();
                until("the cluster's id", 20, () -> agent.metric("mongowatch_cluster_info") == 1);
                assertThat(agent.process().output())
                        .containsOnlyOnce(
                                "are ignored: the compressor zstd, timeoutMS, socketTimeoutMS, maxPoolSize, w")
                        .doesNotContain("\tat ");
                assertThat(cluster.admin(doc("serverStatus", 1))
                                .getEmbedded(
                                        List.of("network", "compression", "zlib", "compressor", "bytesOut"),
                                        Number.class)
                                .longValue())
                        .isPositive();
                cluster.primary("shard1").process().close();
                until("the outage", 30, () -> agent.metric("mongowatch_up") == 0);
                assertThat(agent.metric("mongowatch_login_failing")).isZero();
            }
        }
    }

    @Test
    void theLauncherLoadsExtraJars() throws Exception {
        Path extra = Scratch.directory();
        try (ZipOutputStream jar = new ZipOutputStream(Files.newOutputStream(extra.resolve("broken-zstd.jar")))) {
            jar.putNextEntry(new ZipEntry("com/github/luben/zstd/Zstd.class"));
        }
        try (Cluster cluster = Layout.standalone().start();
                AgentProcess agent = new AgentProcess(Map.of(
                        "MONGODB_URI",
                        cluster.uri() + "/?compressors=zstd",
                        "MONGOWATCH_EXTRA_JARS",
                        extra.toString()))) {
            until(
                    "the library to be blamed",
                    40,
                    () -> agent.verdict("sources", "topology")
                            .getString("reason")
                            .contains("lacks a library"));
            assertThat(agent.metric("mongowatch_login_failing")).isEqualTo(1);
        }
    }

    @Test
    void aStepDownLeavesNoCursorOnTheOldPrimary() {
        try (Cluster cluster = Layout.replicaSet().member(doc()).member(doc()).start();
                AgentProcess agent = AgentProcess.watching(cluster)) {
            Node old = cluster.primary("shard1");
            Supplier<List<Document>> cursors = () -> old.client()
                    .getDatabase("admin")
                    .aggregate(List.of(
                            doc("$currentOp", doc("allUsers", true, "idleCursors", true)),
                            doc("$match", doc("cursor.originatingCommand.comment.mongowatch", doc("$exists", true)))))
                    .into(new ArrayList<>());
            assertThat(cursors.get()).isNotEmpty();
            old.admin(doc("replSetStepDown", 300));
            Fixtures.insert(Fixtures.collection(cluster, "shop", "after"), 10);
            Fixtures.awaitInserts(agent, "after", 10);
            until("the old cursor to be closed", 90, () -> cursors.get().isEmpty());
        }
    }

    @Test
    void aRenewedWebCertificateNeedsNoRestart() throws Exception {
        Path directory = Scratch.directory();
        Consumer<String> install = name -> Stream.of("crt", "key")
                .forEach(part -> Await.io(() -> Files.copy(
                        Certificates.PEM.resolve(name + "." + part),
                        directory.resolve("tls." + part),
                        StandardCopyOption.REPLACE_EXISTING)));
        install.accept("server");
        Path config = Scratch.write(
                directory.resolve("web.yml"),
                "tls_server_config: {cert_file: tls.crt, key_file: tls.key}\n"
                        + "http_server_config: {headers: {Content-Security-Policy: \"default-src 'self'\"}}");
        String address = "127.0.0.1:" + Scratch.port();
        Callable<HttpResponse<Void>> ask = () -> Certificates.trustingClient()
                .send(
                        HttpRequest.newBuilder(URI.create("https://" + address + "/-/ready"))
                                .build(),
                        HttpResponse.BodyHandlers.discarding());
        Callable<String> subject =
                () -> ask.call().sslSession().orElseThrow().getPeerPrincipal().getName();
        try (ChildProcess agent = AgentProcess.command(
                Map.of("MONGODB_URI", "mongodb://127.0.0.1:" + Scratch.port()),
                "--web.listen-address=" + address,
                "--web.config.file=" + config)) {
            until("the first certificate", 30, () -> subject.call().contains("CN=server"));
            assertThat(ask.call().headers().allValues("Content-Security-Policy"))
                    .containsExactly("default-src 'self'");
            Files.writeString(directory.resolve("tls.key"), "half written");
            until("the warning", 30, () -> agent.output().contains("the old certificate stays"));
            assertThat(subject.call()).contains("CN=server");
            install.accept("agent");
            until("the second certificate", 30, () -> subject.call().contains("CN=agent"));
        }
    }
}
