package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.function.IntFunction;
import org.bson.Document;
import org.bson.types.MaxKey;
import org.bson.types.MinKey;

/** Load that falls on one shard or on all, and load that is as it should be. */
public final class LoadScenarios {
    private LoadScenarios() {}

    private static void insert(
            ScenarioContext context,
            MongoCollection<Document> collection,
            int perTurn,
            IntFunction<Document> document) {
        context.every(
                context.about(200),
                turn -> ScenarioContext.fill(collection, 200_000 + turn * perTurn, perTurn, document));
    }

    private static MongoCollection<Document> ranged(ScenarioContext context) {
        MongoCollection<Document> orders = context.sharded(doc("_id", 1));
        context.splitAndMove(orders, doc("_id", context.id(1000)), "shard2");
        ScenarioContext.fill(orders, 0, 2000, i -> doc("_id", context.id(i)));
        return orders;
    }

    public record RisingKey() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> orders = ranged(context);
            context.ready();
            context.expect(
                    "hot_shard",
                    45,
                    evidence ->
                            evidence.getString("cause").equals("monotonic_key") && evidence.getDouble("share") > 0.99);
            insert(context, orders, 30, i -> doc("_id", context.id(i), "total", i % 97));
        }
    }

    public record DominantTenant() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String tenant = context.name();
            MongoCollection<Document> orders = context.sharded(doc(tenant, "hashed"));
            context.ready();
            context.expect(
                    "hot_shard",
                    45,
                    evidence -> evidence.getString("cause").equals("hot_key")
                            && evidence.getJsonObject("key").getString(tenant).equals("acme"));
            insert(context, orders, 30, i -> doc(tenant, context.random.nextInt(10) > 0 ? "acme" : "tenant" + i));
        }
    }

    public record HotReads() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> orders = ranged(context);
            context.ready();
            context.expect(
                    "hot_shard", 45, evidence -> evidence.getString("cause").equals("reads"));
            context.every(
                    11, turn -> orders.find(doc("_id", context.id(turn % 1000))).first());
        }
    }

    /** Nine reads in ten ask for one value of a ranged key. */
    public record PopularValue() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String tenant = context.name();
            MongoCollection<Document> orders = context.sharded(doc(tenant, 1));
            context.splitAndMove(orders, doc(tenant, 50), "shard2");
            ScenarioContext.fill(orders, 0, 10_000, i -> doc(tenant, i % 100));
            context.ready();
            context.expect(
                    "hot_shard",
                    90,
                    evidence -> evidence.getString("cause").equals("reads")
                            && JsonObject.of(tenant, 7).equals(evidence.getJsonObject("key")));
            context.every(
                    11,
                    turn -> orders.find(doc(tenant, turn % 10 == 0 ? turn / 10 % 100 : 7))
                            .first());
        }
    }

    /** Three unsharded collections take most of the cluster's writes, beside one that is spread evenly. */
    public record UnshardedNeighbours() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> hashed = context.sharded(doc("_id", "hashed"));
            List<MongoCollection<Document>> unsharded =
                    List.of(context.collection(), context.collection(), context.collection());
            context.ready();
            context.expect(
                    "hot_shard",
                    45,
                    evidence -> evidence.getString("cause").equals("unsharded")
                            && evidence.getJsonObject("writes_by_collection").size() == unsharded.size());
            insert(context, hashed, 6, i -> doc("_id", context.id(i)));
            unsharded.forEach(collection -> insert(context, collection, 24, i -> doc("_id", context.id(i))));
        }
    }

    public record EvenUnshardedAndIdleLoad() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> hashed = context.sharded(doc("_id", "hashed"));
            MongoCollection<Document> unsharded = context.collection();
            MongoCollection<Document> idle = ranged(context);
            context.ready();
            insert(context, hashed, 30, i -> doc("_id", context.id(i)));
            insert(context, unsharded, 30, i -> doc("_id", context.id(i)));
            insert(context, idle, 1, i -> doc("_id", context.id(i)));
        }
    }

    /** Zones pin both the load and the bytes to one shard. */
    public record ZonedSkew() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> orders = context.finelySharded(doc("_id", 1));
            context.zone(orders, "shard1", doc("_id", new MinKey()), doc("_id", new MaxKey()));
            ScenarioContext.fill(orders, 0, 5000, i -> doc("_id", context.id(i), "pad", ScenarioContext.text(1000)));
            context.ready();
            context.expectContext("hot_shard", 45);
            insert(context, orders, 30, i -> doc("_id", context.id(i)));
        }
    }

    public record KeylessQueries() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> orders = context.sharded(doc("_id", "hashed"));
            ScenarioContext.fill(orders, 0, 200, i -> doc("_id", context.id(i), "email", "u" + i));
            context.ready();
            context.expect(
                    "scatter_gather",
                    60,
                    evidence -> evidence.getDouble("share") > 0.3
                            && ScenarioContext.namespace(orders).equals(evidence.getString("collection")));
            context.every(
                    30, turn -> orders.find(doc("email", "u" + turn % 200)).first());
            context.every(
                    3000,
                    turn -> orders.find(doc("email", "u1", "$where", "sleep(120) || true"))
                            .first());
        }
    }
}
