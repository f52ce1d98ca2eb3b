package io.mongowatch.lab.advice;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Logins;
import io.mongowatch.lab.incident.ScenarioContext;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.ShapeParser;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.bson.Document;

/** Runs a seeded workload of a hundred shapes beside the agent, and builds what it advises. */
public final class AdviceBenchmark {
    static final int DOCUMENTS = 20_000;

    private static final int COLLECTIONS = 3;
    private static final int SHAPES = 100;
    private static final int MEASURED_RUNS = 1000;
    private static final int LEAST_RUNS = 25;

    private final Random random;
    private final MongoDatabase database;
    private final Shop shop;
    private final List<Document> documents;
    private final Map<String, Drawn> shapes = new LinkedHashMap<>();

    /** A shape, and its share of the runs. */
    private record Drawn(String collection, SeededQuery query, double weight) {}

    private AdviceBenchmark(Cluster cluster, long seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        database = cluster.client().getDatabase("shop");
        shop = new Shop(random);
        documents = IntStream.range(0, DOCUMENTS).mapToObj(shop::document).toList();
        for (int i = 0; i < COLLECTIONS; i++) {
            ScenarioContext.fill(database.getCollection("orders" + i), 0, DOCUMENTS, documents::get);
            database.runCommand(doc("createIndexes", "orders" + i, "indexes", SeededQuery.EXISTING));
        }
        // The commonest shape runs twenty times as often as the rarest.
        double all =
                IntStream.range(0, SHAPES).mapToDouble(rank -> 1.0 / (rank + 5)).sum();
        while (shapes.size() < SHAPES) {
            Drawn drawn = new Drawn(
                    "orders" + random.nextInt(COLLECTIONS), SeededQuery.draw(random), 1 / (shapes.size() + 5.0) / all);
            Shape shape = ShapeParser.shape(
                            new Namespace("shop", drawn.collection()),
                            new Reply(command(drawn, random).toBsonDocument()))
                    .orElseThrow();
            shapes.putIfAbsent(shape.id(), drawn);
        }
    }

    /** The agent has only the grants that it prints, and its default budgets. */
    public static AdviceScore run(long seed, int seconds) {
        try (Cluster cluster = Layout.replicaSet().auth().start()) {
            AdviceBenchmark benchmark = new AdviceBenchmark(cluster, seed);
            List<JsonObject> creations;
            try (AgentProcess agent = new AgentProcess(Logins.leastPrivilege(cluster)).awaitSight()) {
                benchmark.work(seconds);
                creations = AdviceScore.adviceOf(agent);
            }
            creations.forEach(creation -> System.err.println(creation.getString("command")));
            return benchmark.score(cluster, creations);
        }
    }

    private Document command(Drawn drawn, Random values) {
        Document find = doc("find", drawn.collection(), "batchSize", DOCUMENTS, "projection", doc("sku", 1));
        find.putAll(drawn.query().command().apply(() -> documents.get(values.nextInt(DOCUMENTS))));
        return find;
    }

    /** One client, which rests for a moment after each query. */
    private void work(int seconds) {
        List<Drawn> all = List.copyOf(shapes.values());
        long end = System.nanoTime() + seconds * 1_000_000_000L;
        while (System.nanoTime() < end) {
            Drawn drawn = all.get(random.nextInt(SHAPES));
            if (random.nextDouble() * all.get(0).weight() < drawn.weight()) {
                database.runCommand(command(drawn, random));
                pause(random.nextInt(4));
            }
        }
    }

    /** A shape has the same values each time that it is measured. */
    private Map<String, Examined> measure(Collection<Drawn> some) {
        return Examined.during(
                List.of(database),
                () -> some.forEach(drawn -> {
                    Random values = new Random(Double.hashCode(drawn.weight()));
                    for (int run = 0; run < Math.max(LEAST_RUNS, MEASURED_RUNS * drawn.weight()); run++) {
                        database.runCommand(command(drawn, values));
                    }
                }));
    }

    private AdviceScore score(Cluster cluster, List<JsonObject> creations) {
        Map<String, Examined> before = measure(shapes.values());
        Map<String, Examined> ideal = new HashMap<>();
        Set<String> idealIndexes = new HashSet<>();
        shapes.forEach((id, drawn) -> {
            Examined alone = withItsIdeal(id, drawn);
            if (2 * alone.documents() < before.getOrDefault(id, alone).documents()) {
                ideal.put(id, alone);
                drawn.query().ideal().forEach(index -> idealIndexes.add(drawn.collection() + index));
            }
        });
        AdviceScore.build(cluster.client(), creations);
        AdviceScore score = new AdviceScore(before, measure(shapes.values()), ideal, idealIndexes.size(), creations);
        // An insert that is refused ends the benchmark.
        IntStream.range(0, COLLECTIONS)
                .forEach(i ->
                        ScenarioContext.fill(database.getCollection("orders" + i), DOCUMENTS, 1000, shop::document));
        return score;
    }

    private Examined withItsIdeal(String id, Drawn drawn) {
        List<Document> indexes = new ArrayList<>();
        drawn.query()
                .ideal()
                .forEach(index -> indexes.add(new Document(index).append("name", "ideal" + indexes.size())));
        indexes.forEach(
                index -> database.runCommand(doc("createIndexes", drawn.collection(), "indexes", List.of(index))));
        Examined alone = requireNonNull(measure(List.of(drawn)).get(id));
        indexes.forEach(index -> database.getCollection(drawn.collection()).dropIndex(index.getString("name")));
        return alone;
    }
}
