package io.mongowatch.lab.libraries;

import static io.mongowatch.lab.cluster.Await.pause;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import io.mongowatch.lab.advice.AdviceScore;
import io.mongowatch.lab.advice.Examined;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.incident.ScenarioContext;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Takes the libraries' own indexes away, builds those that the agent then advises, and compares the two. */
@Tag("long")
class LibraryIndexesIT {
    private static final int COPIES = 20_000;
    private static final int PROFILED_MILLIS = 40_000;
    private static final int WATCHED_MILLIS = 200_000;

    @Test
    void theAdviceWinsBackWhatTheirOwnIndexesGained() {
        List<Use> uses = Workload.USES.stream().filter(Use::isHealthy).toList();
        try (Cluster cluster = Layout.sharded(2).start();
                Workload workload = new Workload()) {
            workload.setUp(cluster, uses);
            List<MongoDatabase> onShards = Stream.of("shard1", "shard2")
                    .map(shard -> cluster.primary(shard).client())
                    .flatMap(client -> uses.stream().map(use -> client.getDatabase(use.name())))
                    .toList();
            Supplier<Map<String, Examined>> profile = () -> Examined.during(onShards, () -> pause(PROFILED_MILLIS));
            workload.start();
            pause(PROFILED_MILLIS / 2);
            Map<MongoCollection<Document>, List<Document>> removable = new HashMap<>();
            uses.stream()
                    .map(use -> cluster.client().getDatabase(use.name()))
                    .forEach(database -> database.listCollectionNames().forEach(name -> {
                        MongoCollection<Document> collection = database.getCollection(name);
                        removable.put(
                                collection,
                                name.startsWith("system.") ? List.of() : onlyForQueries(cluster, collection));
                    }));
            removable.values().removeIf(List::isEmpty);
            removable.forEach(LibraryIndexesIT::age);
            Map<String, Examined> own = profile.get();
            removable.forEach(
                    (collection, indexes) -> indexes.forEach(index -> collection.dropIndex(index.getString("name"))));
            int dropped = removable.values().stream().mapToInt(List::size).sum();
            List<JsonObject> creations;
            try (AgentProcess agent = AgentProcess.watching(cluster)) {
                pause(WATCHED_MILLIS);
                creations = AdviceScore.adviceOf(agent);
            }
            Map<String, Examined> before = profile.get();
            AdviceScore.build(cluster.client(), creations);
            AdviceScore score = new AdviceScore(before, profile.get(), own, dropped, creations);

            creations.forEach(creation -> System.out.println(creation.getString("command")));
            score.details().forEach(System.out::println);
            System.out.println(AdviceScore.HEADER + "\n" + score.row("Libraries"));
            assertThat(score.shareOfTheGain()).isGreaterThan(0.9);
            assertThat(score.harmed()).isEmpty();
            assertThat(workload.problems()).noneMatch(problem -> problem.contains("parallel arrays"));
        }
    }

    /** Unique and TTL indexes, and that of a shard key, do more than serve queries. */
    private static List<Document> onlyForQueries(Cluster cluster, MongoCollection<Document> collection) {
        Document sharded = cluster.client()
                .getDatabase("config")
                .getCollection("collections")
                .find(new Document("_id", collection.getNamespace().getFullName()))
                .first();
        return collection.listIndexes().into(new ArrayList<>()).stream()
                .filter(index -> !index.getString("name").equals("_id_")
                        && Stream.of("unique", "expireAfterSeconds").noneMatch(index::containsKey))
                .filter(index -> sharded == null || !sharded.get("key").equals(index.get("key")))
                .toList();
    }

    /**
     * A minute's use leaves too few documents to need an index. This adds copies whose indexed texts no query asks for.
     */
    private static void age(MongoCollection<Document> collection, List<Document> indexes) {
        List<Document> originals = collection.find().limit(1000).into(new ArrayList<>());
        Set<String> indexed = indexes.stream()
                .flatMap(index -> index.get("key", Document.class).keySet().stream())
                .collect(Collectors.toSet());
        if (originals.size() < 10) {
            return;
        }
        ScenarioContext.fill(collection, 0, COPIES, i -> {
            Document copy = new Document(originals.get(i % originals.size()));
            copy.replaceAll((field, value) ->
                    indexed.contains(field) && value instanceof String ? value + "~" + i / originals.size() : value);
            return copy.append("_id", new ObjectId());
        });
    }
}
