package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Await.until;
import static io.mongowatch.lab.cluster.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Http;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Predictions against what really happens when 200,000 orders are sharded by each key. */
@Tag("long")
class ShardKeyIT {
    private static final int ORDERS = ShardKeyCases.ORDERS;
    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = Layout.sharded(2).start();
        ScenarioContext.fill(Fixtures.collection(cluster, "shop", "orders"), 0, ORDERS, ShardKeyCases::order);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    private static JsonObject predict(String... arguments) {
        return ShardKeyCases.predict(Map.of("MONGODB_URI", cluster.uri()), arguments);
    }

    private static double top(JsonObject candidate, String shares) {
        return candidate.getJsonArray(shares).stream()
                .mapToDouble(share -> ((Number) share).doubleValue())
                .max()
                .orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(strings = {"{_id: 1}", "{'user.id': 'hashed'}", "{'user.id': 1, _id: 1}"})
    void predictsTheSharesOfDataAndOfNewWrites(String typed) {
        JsonObject predicted =
                Http.objects(predict("shop.orders", typed), "candidates").get(0);
        Document key = Document.parse(typed);
        String name = "by" + Integer.toUnsignedString(typed.hashCode());
        MongoCollection<Document> real = Fixtures.collection(cluster, "shop", name);
        cluster.admin(doc("shardCollection", "shop." + name, "key", key));
        if (!key.containsValue("hashed")) {
            // Splits at the median of the data, where balancing would end.
            Document median = Fixtures.collection(cluster, "shop", "orders")
                    .find()
                    .sort(key)
                    .skip(ORDERS / 2)
                    .first();
            Document middle = doc();
            key.keySet()
                    .forEach(field ->
                            middle.append(field, median.getEmbedded(List.of(field.split("\\.")), Object.class)));
            cluster.admin(doc("split", "shop." + name, "middle", middle));

            cluster.admin(doc("moveChunk", "shop." + name, "find", middle, "to", Fixtures.awayShard(cluster, "shop")));
        }
        ScenarioContext.fill(real, 0, ORDERS, ShardKeyCases::order);
        Map<String, Integer> before = counts(real);
        ScenarioContext.fill(real, ORDERS, 10_000, ShardKeyCases::order);
        double writeShare = counts(real).entrySet().stream()
                .mapToDouble(shard -> (shard.getValue() - before.get(shard.getKey())) / 10_000.0)
                .max()
                .orElseThrow();
        System.out.printf(
                "%s: write share %.3f predicted, %.3f real%n",
                typed, top(predicted, "write_share_per_shard"), writeShare);
        assertThat(top(predicted, "write_share_per_shard")).isCloseTo(writeShare, within(0.05));
        assertThat(top(predicted, "data_share_per_shard"))
                .isCloseTo((double) Collections.max(before.values()) / ORDERS, within(0.05));
        assertThat(predicted.getJsonArray("problems").getList())
                .isEqualTo(typed.equals("{_id: 1}") ? List.of("monotonic") : List.of());
        assertThat(top(predict("shop." + name, "{status: 1}").getJsonObject("current"), "write_share_per_shard"))
                .isCloseTo(writeShare, within(0.05));
    }

    private static Map<String, Integer> counts(MongoCollection<Document> collection) {
        return collection.aggregate(List.of(doc("$collStats", doc("count", doc())))).into(new ArrayList<>()).stream()
                .collect(Collectors.toMap(
                        part -> part.getString("shard"),
                        part -> part.get("count", Number.class).intValue()));
    }

    /** The server's own analysis samples operations by count, and needs 7.0. */
    @Test
    void theShareOfOperationsThatWouldScatterAgreesWithTheServersAnalysis() throws Exception {
        MongoCollection<Document> carts = Fixtures.hashed(cluster, "shop", "carts");
        ScenarioContext.fill(carts, 0, 5000, i -> doc("_id", i, "user", i % 1000, "state", i % 500));
        Stream.of("user", "state").forEach(field -> carts.createIndex(doc(field, 1)));
        cluster.admin(doc("configureQueryAnalyzer", "shop.carts", "mode", "full", "samplesPerSecond", 50));
        SplittableRandom random = new SplittableRandom(1);
        try (AutoCloseable reads = Fixtures.repeating(
                5,
                turn -> carts.find(doc(
                                List.of("user", "user", "user", "_id", "state").get(random.nextInt(5)), turn % 500))
                        .first())) {
            for (JsonObject candidate : Http.objects(
                    predict("shop.carts", "{user: 'hashed'}", "{state: 1}", "--watch", "20s"), "candidates")) {
                Document analyze = doc(
                        "analyzeShardKey",
                        "shop.carts",
                        "key",
                        Document.parse(candidate.getJsonObject("key").encode()),
                        "keyCharacteristics",
                        false);
                Supplier<Document> analysed = () -> cluster.admin(analyze).get("readDistribution", Document.class);
                until(
                        "the server's sample",
                        240,
                        () -> analysed.get()
                                        .getEmbedded(List.of("sampleSize", "total"), Number.class)
                                        .intValue()
                                >= 500);
                double expected = 1 - analysed.get().getDouble("percentageOfSingleShardReads") / 100;
                System.out.printf(
                        "%s: predicted %.2f, analysed %.2f%n",
                        candidate.getJsonObject("key"), candidate.getDouble("scatter_share"), expected);
                assertThat(candidate.getDouble("scatter_share")).isCloseTo(expected, within(0.1));
                assertThat(candidate.getJsonArray("scattered_shapes").encode()).contains("_id");
                assertThat(candidate.getJsonArray("problems")).contains("scattered_queries");
            }
        }
    }
}
