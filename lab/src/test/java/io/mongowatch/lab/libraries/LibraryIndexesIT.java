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
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Takes the libraries' own indexes away, builds those that the agent then advises, and compares the two. */
@Tag("long")
class LibraryIndexesIT {
    private static final int PROFILED_MILLIS = 40_000;
    private static final int WATCHED_MILLIS = 240_000;

    @Test
    void theAdviceWinsBackWhatTheirOwnIndexesGained() {
        List<Use> uses = Workload.USES.stream()
                .filter(use -> use.isHealthy() || use.faults().get(0).kind().endsWith("_scan"))
                .toList();
        try (Cluster cluster = Layout.sharded(2).start();
                Workload workload = new Workload()) {
            workload.setUp(cluster, uses);
            List<MongoDatabase> onShards = Stream.of("shard1", "shard2")
                    .map(shard -> cluster.primary(shard).client())
                    .flatMap(client -> uses.stream().map(use -> client.getDatabase(use.name())))
                    .toList();
            Supplier<Map<String, Examined>> profile = () -> Examined.during(onShards, () -> pause(PROFILED_MILLIS));
            workload.start();
            Map<String, Examined> own = profile.get();
            int dropped = uses.stream()
                    .mapToInt(use -> dropIndexes(cluster, cluster.client().getDatabase(use.name())))
                    .sum();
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

    /** Those stay that do more than serve queries: unique and TTL indexes, and that of a shard key. */
    private static int dropIndexes(Cluster cluster, MongoDatabase database) {
        int dropped = 0;
        for (String name : database.listCollectionNames().into(new ArrayList<>())) {
            MongoCollection<Document> collection = database.getCollection(name);
            Document sharded = cluster.client()
                    .getDatabase("config")
                    .getCollection("collections")
                    .find(new Document("_id", collection.getNamespace().getFullName()))
                    .first();
            for (Document index : collection.listIndexes().into(new ArrayList<>())) {
                boolean needed = index.getString("name").equals("_id_")
                        || Stream.of("unique", "expireAfterSeconds").anyMatch(index::containsKey)
                        || (sharded != null && sharded.get("key").equals(index.get("key")));
                if (!needed) {
                    collection.dropIndex(index.getString("name"));
                    dropped++;
                }
            }
        }
        return dropped;
    }
}
