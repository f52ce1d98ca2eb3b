package io.mongowatch.lab;

import static io.mongowatch.lab.SharedCluster.keptTo;
import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Scratch;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** TLS with a private CA, toward MongoDB and on the agent's own port. */
abstract class TlsCases {
    private static final Path PEM = Certificates.PEM;

    private final Cluster cluster;

    TlsCases(SharedCluster shared) {
        cluster = shared.cluster();
    }

    @Test
    void logsInWithX509ThroughAnSrvRecord() throws Exception {
        try (SrvRecord dns =
                new SrvRecord("db.lab.test", URI.create(cluster.uri()).getPort())) {
            Document user = doc(
                    "createUser",
                    "CN=agent,O=agent",
                    "roles",
                    List.of(
                            doc("role", "clusterMonitor", "db", "admin"),
                            doc("role", "readAnyDatabase", "db", "admin")));
            Stream.of(
                            cluster.client(),
                            cluster.primary("shard1").client(),
                            cluster.primary("shard2").client())
                    .forEach(client -> client.getDatabase("$external").runCommand(user));
            try (AgentProcess agent = new AgentProcess(
                            Map.of(
                                    "MONGODB_URI",
                                    "mongodb+srv://cluster.lab.test/?authMechanism=MONGODB-X509&tlsCAFile=" + PEM
                                            + "/ca.crt",
                                    "JAVA_OPTS",
                                    "-Djava.naming.provider.url=" + dns.url() + " "
                                            + Certificates.resolvingOnly("db.lab.test localhost")),
                            keptTo("tls"),
                            "--mongodb.tls-certificate-key-file=" + PEM + "/agent.pem")
                    .awaitSight()) {
                assertThat(agent.metric("mongowatch_up")).isEqualTo(1);
            }
            try (AgentProcess distrustful = new AgentProcess(Map.of("MONGODB_URI", cluster.uri() + "/?tls=true"))) {
                until(
                        "the reason",
                        20,
                        () -> distrustful
                                .verdict("sources", "topology")
                                .getString("reason")
                                .contains("TLS"));
            }
        }
    }

    @Test
    void servesTlsAndAsksForALogin() throws Exception {
        Path config = Scratch.write(
                PEM.resolve("web.yml"),
                "tls_server_config: {cert_file: server.crt, key_file: server.key}\nbasic_auth_users:\n  ops: "
                        + at.favre.lib.crypto.bcrypt.BCrypt.withDefaults().hashToString(4, "s3cret".toCharArray()));
        String address = "127.0.0.1:" + Scratch.port();
        HttpClient client = Certificates.trustingClient();
        BiFunction<String, String, Integer> status = (path, login) -> Await.io(() -> client.send(
                        HttpRequest.newBuilder(URI.create("https://" + address + path))
                                .header(
                                        "Authorization",
                                        "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)))
                                .build(),
                        HttpResponse.BodyHandlers.discarding()))
                .statusCode();
        try (ChildProcess agent = AgentProcess.command(
                Map.of("MONGODB_URI", "mongodb://127.0.0.1:" + Scratch.port()),
                "--web.listen-address=" + address,
                "--web.config.file=" + config)) {
            until("the agent", 30, () -> status.apply("/-/ready", "") == 200);
            assertThat(Stream.of("ops:s3cret", "ops:wrong", "other:s3cret", "")
                            .map(login -> status.apply("/metrics", login)))
                    .containsExactly(200, 401, 401, 401);
            assertThat(status.apply("/api/v1/findings", "")).isEqualTo(401);
        }
    }
}
