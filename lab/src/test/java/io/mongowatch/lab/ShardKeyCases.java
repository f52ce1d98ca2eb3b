package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What {@code shard-key} says of 200,000 orders, against the server's own analysis. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ShardKeyCases {
    static final int ORDERS = 200_000;

    private final SharedCluster shared;
    private final Cluster cluster;

    ShardKeyCases(SharedCluster shared) {
        this.shared = shared;
        cluster = shared.cluster();
    }

    @BeforeAll
    void fill() {
        ScenarioContext.fill(Fixtures.collection(cluster, "store", "orders"), 0, ORDERS, ShardKeyCases::order);
    }

    static Document order(int i) {
        return doc(
                "_id",
                i,
                "user",
                doc("id", new SplittableRandom(i).nextInt(20_000)),
                "status",
                i % 10 < 7 ? "done" : "open" + i % 3,
                "tags",
                List.of(1));
    }

    private static ChildProcess run(Map<String, String> login, String... arguments) {
        return AgentProcess.command(
                login,
                Stream.concat(Stream.of("shard-key"), Stream.of(arguments)).toArray(String[]::new));
    }

    static JsonObject predict(Map<String, String> login, String... arguments) {
        ChildProcess command = run(
                login,
                Stream.concat(Stream.of("--format=json"), Stream.of(arguments)).toArray(String[]::new));
        assertThat(command.exitCode()).as(command.output()).isZero();
        return new JsonObject(command.output());
    }

    @Test
    void namesProblemsAndAgreesWithTheServer() {
        List<JsonObject> candidates = Http.objects(
                predict(shared.login(), "store.orders", "{status: 1}", "{_id: 1}", "{tags: 1}", "{absent: 'hashed'}"),
                "candidates");
        assertThat(candidates.get(0).encode()).contains("low_cardinality", "dominant_value");
        assertThat(candidates.get(2).encode()).contains("array_values");
        assertThat(candidates.get(3).encode()).contains("missing_values");
        assertThat(Http.objects(predict(shared.login(), "store.orders", "{_id: 1}", "--sample=2000"), "candidates")
                        .get(0)
                        .getDouble("monotonicity"))
                .isGreaterThan(0.99);
        if (!cluster.version().startsWith("6.")) {
            Fixtures.collection(cluster, "store", "orders").createIndex(doc("status", 1));
            Function<String, Document> analyze = field -> cluster.admin(doc(
                            "analyzeShardKey", "store.orders", "key", doc(field, 1), "readWriteDistribution", false))
                    .get("keyCharacteristics", Document.class);
            Document status = analyze.apply("status");
            assertThat(candidates.get(0).getInteger("cardinality"))
                    .isEqualTo(status.get("numDistinctValues", Number.class).intValue());
            assertThat(candidates.get(0).getDouble("top_value_share"))
                    .isCloseTo(
                            status.getList("mostCommonValues", Document.class)
                                            .get(0)
                                            .get("frequency", Number.class)
                                            .doubleValue()
                                    / ORDERS,
                            within(0.01));
            assertThat(candidates.get(1).getDouble("monotonicity"))
                    .isCloseTo(
                            analyze.apply("_id")
                                    .get("monotonicity", Document.class)
                                    .getDouble("recordIdCorrelationCoefficient"),
                            within(0.05));
        }
    }

    @Test
    void printsATableOrOneClearError() {
        ChildProcess table = run(shared.login(), "store.orders", "{_id: 1}", "{status: hashed}");
        assertThat(table.exitCode()).isZero();
        assertThat(table.output()).contains("New writes per shard", "too small to need sharding", "free disk");
        ChildProcess unknown = run(shared.login(), "store.Orders", "{_id: 1}");
        assertThat(unknown.exitCode()).isEqualTo(3);
        assertThat(unknown.output()).hasLineCount(1).contains("does not exist");
    }

    @Test
    void withoutWatchingItSaysThatReadsWereNotAssessed() {
        ChildProcess command = run(shared.login(), "store.orders", "{'user.id': 'hashed'}", "--sample", "1000");
        assertThat(command.exitCode()).isZero();
        assertThat(command.output())
                .contains(
                        "Reads were not assessed",
                        "db.adminCommand({shardCollection: \"store.orders\", key: {\"user.id\": \"hashed\"}})");
    }
}
