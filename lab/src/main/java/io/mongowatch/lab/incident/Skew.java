package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Docs.doc;

import com.mongodb.client.MongoCollection;
import java.util.function.IntFunction;
import org.bson.Document;
import org.bson.types.MaxKey;
import org.bson.types.MinKey;

/** Load that falls on one shard or on all, and load that is as it should be. */
public final class Skew {
    private Skew() {}

    private static void insert(
            Stage stage, MongoCollection<Document> collection, int perTurn, IntFunction<Document> document) {
        stage.every(stage.about(200), turn -> Stage.fill(collection, 200_000 + turn * perTurn, perTurn, document));
    }

    private static MongoCollection<Document> ranged(Stage stage) {
        MongoCollection<Document> orders = stage.sharded(doc("_id", 1));
        stage.splitAndMove(orders, doc("_id", stage.id(1000)), "shard2");
        Stage.fill(orders, 0, 2000, i -> doc("_id", stage.id(i)));
        return orders;
    }

    public record RisingKey() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> orders = ranged(stage);
            stage.ready();
            stage.expect(
                    "hot_shard",
                    45,
                    evidence ->
                            evidence.getString("cause").equals("monotonic_key") && evidence.getDouble("share") > 0.99);
            insert(stage, orders, 30, i -> doc("_id", stage.id(i), "total", i % 97));
        }
    }

    public record DominantTenant() implements Scenario {
        @Override
        public void play(Stage stage) {
            String tenant = stage.name();
            MongoCollection<Document> orders = stage.sharded(doc(tenant, "hashed"));
            stage.ready();
            stage.expect(
                    "hot_shard",
                    45,
                    evidence -> evidence.getString("cause").equals("hot_key")
                            && evidence.getJsonObject("key").getString(tenant).equals("acme"));
            insert(stage, orders, 30, i -> doc(tenant, stage.random.nextInt(10) > 0 ? "acme" : "tenant" + i));
        }
    }

    public record HotReads() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> orders = ranged(stage);
            stage.ready();
            stage.expect(
                    "hot_shard", 45, evidence -> evidence.getString("cause").equals("reads"));
            stage.every(
                    11, turn -> orders.find(doc("_id", stage.id(turn % 1000))).first());
        }
    }

    public record EvenUnshardedAndIdleLoad() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> hashed = stage.sharded(doc("_id", "hashed"));
            MongoCollection<Document> unsharded = stage.collection();
            MongoCollection<Document> idle = ranged(stage);
            stage.ready();
            insert(stage, hashed, 30, i -> doc("_id", stage.id(i)));
            insert(stage, unsharded, 30, i -> doc("_id", stage.id(i)));
            insert(stage, idle, 1, i -> doc("_id", stage.id(i)));
        }
    }

    /** Zones pin both the load and the bytes to one shard. */
    public record ZonedSkew() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> orders = stage.finelySharded(doc("_id", 1));
            stage.zone(orders, "shard1", doc("_id", new MinKey()), doc("_id", new MaxKey()));
            Stage.fill(orders, 0, 5000, i -> doc("_id", stage.id(i), "pad", Stage.text(1000)));
            stage.ready();
            stage.expectContext("hot_shard", 45);
            insert(stage, orders, 30, i -> doc("_id", stage.id(i)));
        }
    }

    public record KeylessQueries() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> orders = stage.sharded(doc("_id", "hashed"));
            Stage.fill(orders, 0, 200, i -> doc("_id", stage.id(i), "email", "u" + i));
            stage.ready();
            stage.expect(
                    "scatter_gather",
                    60,
                    evidence -> evidence.getDouble("share") > 0.3
                            && Stage.namespace(orders).equals(evidence.getString("collection")));
            stage.every(30, turn -> orders.find(doc("email", "u" + turn % 200)).first());
            stage.every(
                    3000,
                    turn -> orders.find(doc("email", "u1", "$where", "sleep(120) || true"))
                            .first());
        }
    }
}
