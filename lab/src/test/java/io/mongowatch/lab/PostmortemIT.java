package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Scratch;
import io.mongowatch.parse.ftdc.DiagnosticSample;
import io.mongowatch.parse.ftdc.MetricChunk;
import io.mongowatch.parse.ftdc.MetricFile;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The post-mortem on the files of real servers. */
class PostmortemIT {
    private static final String SECRET = "alice@example.com";

    /** The server writes its newest samples to disk every ten seconds. */
    private static final int INTERIM_MILLIS = 11_000;

    @Test
    void aNightIsToldFromTheFilesAlone() throws IOException {
        Path files = Scratch.directory();
        String member;
        try (Cluster cluster = Layout.replicaSet()
                .oplogMegabytes(8)
                .diagnosticData()
                .mongod("--slowms", "20")
                .start()) {
            Node primary = cluster.primary("shard1");
            member = primary.address();
            BsonDocument live = playASlowdown(cluster, primary);
            primary.process().close();
            primary.process().startAgain();
            Await.until("the member to lead again", 60, primary::isPrimary);
            primary.process().stop();
            assertDecoded(primary.copyFiles(files.resolve("member")), live);
        }
        Path archive = Scratch.directory().resolve("night.tgz");
        ChildProcess.run("tar", "-czf", archive.toString(), "-C", files.toString(), ".");

        JsonObject report = new JsonObject(postmortem(archive, "json"));
        assertThat(Http.objects(report, "episodes"))
                .filteredOn(episode -> episode.getString("kind").equals("slowdown"))
                .singleElement()
                .satisfies(
                        episode -> assertThat(episode.getJsonObject("evidence").getMap())
                                .containsEntry("member", member)
                                .containsEntry("cause", "new_query")
                                .containsEntry("app_name", "reports"));
        assertThat(Http.objects(report, "episodes"))
                .extracting(episode -> episode.getString("kind"))
                .contains("oplog_window");
        assertThat(Http.objects(report, "events"))
                .extracting(event -> event.getString("kind"))
                .containsSubsequence("start", "election", "refused_writes", "crash", "restart", "election", "shutdown")
                .containsOnlyOnce("crash", "restart");
        assertThat(Http.objects(report, "queries").get(0).getString("query_shape"))
                .isEqualTo("find {email: ?}");
        assertThat(Http.objects(report, "inputs")).allMatch(input -> input.getLong("skipped") == 0);
        assertThat(Http.objects(report, "servers")).hasSize(1);
        assertThat(report.encode()).doesNotContain("alice");
        assertThat(postmortem(archive, "html"))
                .contains("Cores in use on " + member)
                .doesNotContain("alice");
    }

    private static BsonDocument playASlowdown(Cluster cluster, Node primary) {
        MongoCollection<Document> orders = cluster.client().getDatabase("shop").getCollection("orders");
        orders.insertMany(IntStream.range(0, 100_000)
                .mapToObj(i -> doc("_id", i, "email", "user" + i))
                .toList());
        orders.insertOne(doc("_id", SECRET, "text", "x".repeat(9 << 20)));
        assertThatThrownBy(() -> orders.updateOne(doc("_id", SECRET), doc("$set", doc("more", "y".repeat(9 << 20)))))
                .isInstanceOf(MongoException.class);
        orders.deleteOne(doc("_id", SECRET));
        ScheduledExecutorService threads = Executors.newScheduledThreadPool(24);
        try (MongoClient reports = MongoClients.create(cluster.rootUri("reports"))) {
            for (int i = 0; i < 3; i++) {
                threads.scheduleWithFixedDelay(() -> orders.find(doc("_id", 7)).first(), 0, 30, TimeUnit.MILLISECONDS);
            }
            Await.pause(50_000);
            BsonDocument live = diagnosticData(primary);
            for (int i = 0; i < 20; i++) {
                threads.scheduleWithFixedDelay(
                        () -> reports.getDatabase("shop")
                                .getCollection("orders")
                                .find(doc("email", SECRET))
                                .first(),
                        0,
                        1,
                        TimeUnit.MILLISECONDS);
            }
            Await.pause(40_000 + INTERIM_MILLIS);
            return live;
        } finally {
            threads.shutdownNow();
        }
    }

    private static String postmortem(Path path, String format) {
        ChildProcess command = AgentProcess.command(Map.of(), "postmortem", path.toString(), "--format", format);
        assertThat(command.exitCode()).as(command.output()).isZero();
        return command.output().replaceFirst("^(.*left\n)*", "");
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"6.0", "7.0", "8.0", "8.3"})
    void everyServerOfAShardedClusterIsDecodedAsItReportsItself(String version) throws IOException {
        Path files = Scratch.directory();
        try (Cluster cluster =
                Layout.sharded(1).version(version).diagnosticData().start()) {
            cluster.client().getDatabase("shop").getCollection("orders").insertOne(doc());
            Await.pause(4000);
            List<BsonDocument> live =
                    cluster.nodes().stream().map(PostmortemIT::diagnosticData).toList();
            Await.pause(INTERIM_MILLIS);
            for (int i = 0; i < live.size(); i++) {
                cluster.nodes().get(i).process().close();
                assertDecoded(cluster.nodes().get(i).copyFiles(files.resolve("node" + i)), live.get(i));
            }
        }
        JsonObject report = new JsonObject(postmortem(files, "json"));
        assertThat(Http.objects(report, "servers"))
                .extracting(server -> server.getBoolean("judged"))
                .containsExactlyInAnyOrder(true, true, false);
        assertThat(Http.objects(report, "inputs")).allMatch(input -> input.getLong("skipped") == 0);
        assertThat(report.getJsonArray("not_shown").encode()).doesNotContain("There is no", "There are no");
        assertThat(Http.objects(report, "episodes")).isEmpty();
    }

    private static BsonDocument diagnosticData(Node node) {
        return node.client()
                .getDatabase("admin")
                .runCommand(doc("getDiagnosticData", 1), BsonDocument.class)
                .getDocument("data");
    }

    private static void assertDecoded(Path member, BsonDocument live) throws IOException {
        List<Map<String, Long>> decoded = new ArrayList<>();
        try (Stream<Path> files = Files.list(member.resolve("diagnostic.data"))) {
            for (Path file : files.toList()) {
                MetricFile.read(new ByteArrayInputStream(Files.readAllBytes(file)), new MetricFile.Reader() {
                    @Override
                    public void metadata(DiagnosticSample facts) {}

                    @Override
                    public void chunk(MetricChunk chunk, byte[] packed) {
                        IntStream.range(0, chunk.samples())
                                .filter(i -> chunk.millisOf(i)
                                        == live.getDateTime("start").getValue())
                                .forEach(i -> decoded.add(
                                        figures("", chunk.sample(i).data().bson(), new TreeMap<>())));
                    }

                    @Override
                    public void damaged() {
                        throw new AssertionError(file + " is damaged");
                    }
                });
            }
        }
        Map<String, Long> expected = figures("", live, new TreeMap<>());
        assertThat(expected).hasSizeGreaterThan(500);
        assertThat(decoded)
                .isNotEmpty()
                .allSatisfy(sample -> assertThat(sample).containsExactlyInAnyOrderEntriesOf(expected));
    }

    private static Map<String, Long> figures(String path, BsonValue value, Map<String, Long> all) {
        switch (value.getBsonType()) {
            case DOCUMENT -> value.asDocument().forEach((name, inner) -> figures(path + "." + name, inner, all));
            case ARRAY ->
                IntStream.range(0, value.asArray().size())
                        .forEach(i -> figures(path + "." + i, value.asArray().get(i), all));
            case INT32, INT64, DOUBLE -> all.put(path, value.asNumber().longValue());
            case BOOLEAN -> all.put(path, value.asBoolean().getValue() ? 1L : 0L);
            case DATE_TIME -> all.put(path, value.asDateTime().getValue());
            case TIMESTAMP -> all.put(path, value.asTimestamp().getValue());
            default -> {}
        }
        return all;
    }
}
