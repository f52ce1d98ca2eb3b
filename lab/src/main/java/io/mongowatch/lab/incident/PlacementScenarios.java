package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.Node;
import java.util.stream.IntStream;
import org.bson.Document;

/** Chunks that cannot move, will not move or are in the wrong place, and layouts that are fine. */
public final class PlacementScenarios {
    private PlacementScenarios() {}

    private static Document row(String field, Object value) {
        return doc(field, value, "pad", ScenarioContext.text(1000));
    }

    /** One value holds several chunks' worth. With the balancer on, it gets flagged and stalls the balancing. */
    public record HeavyValue(boolean hashed, boolean balancing) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> collection = context.finelySharded(doc(field, hashed ? "hashed" : (Object) 1));
            int heavy = context.about(6000);
            ScenarioContext.fill(collection, 0, heavy + 500, i -> row(field, i < heavy ? "pending" : "state" + i));
            context.mayCause("data_imbalance", "balancer_stalled");
            context.ready();
            context.expect(
                    "jumbo_chunk",
                    60,
                    evidence -> "pending".equals(evidence.getJsonObject("key").getValue(field))
                            && ScenarioContext.near(evidence, "size_bytes", heavy * 1050.0, 0.05)
                            && evidence.getBoolean("flagged") == balancing);
        }
    }

    /** One chunk against 35, with equal bytes and many small values. */
    public record LargeChunkOfSmallValues() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.finelySharded(doc("k", 1));
            context.splitAndMove(collection, doc("k", 5000), "shard2");
            IntStream.range(1, 35)
                    .forEach(i -> context.admin(
                            doc("split", ScenarioContext.namespace(collection), "middle", doc("k", i * 100))));
            ScenarioContext.fill(collection, 0, 10_000, i -> row("k", i));
            context.ready();
        }
    }

    public record GrowingWithBalancerOff() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.finelySharded(doc("k", 1));
            ScenarioContext.fill(collection, 0, context.about(6000), i -> row("k", i));
            context.ready();
            context.expect(
                    "data_imbalance",
                    60,
                    evidence -> evidence.getJsonObject("bytes_per_shard").getDouble("shard2") == 0);
            context.expect(
                    "balancer_stalled",
                    60,
                    evidence -> evidence.getString("cause").equals("off"));
            context.every(
                    1000,
                    turn -> ScenarioContext.fill(
                            collection, 10_000 + turn * 20, 20, i -> doc("k", i, "pad", ScenarioContext.text(5000))));
        }
    }

    public record FailingMigrations() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.finelySharded(doc("k", 1));
            context.cluster().primary("shard2").failPoint("failMigrationOnRecipient", true);
            ScenarioContext.fill(collection, 0, context.about(8000), i -> row("k", i));
            context.mayCause("data_imbalance");
            context.ready();
            context.admin(doc("balancerStart", 1));
            context.expect(
                    "balancer_stalled",
                    60,
                    evidence -> evidence.getString("cause").equals("failing"));
        }
    }

    /** Starts the balancer, for the scenarios beside it, with a collection of its own that needs nothing. */
    public record IdleBalancer() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            ScenarioContext.fill(context.finelySharded(doc("k", "hashed")), 0, 5000, i -> row("k", i));
            context.ready();
            context.admin(doc("balancerStart", 1));
        }
    }

    public record ChunkOutsideItsZone() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.sharded(doc("k", 1));
            ScenarioContext.fill(collection, 0, 300, i -> doc("k", i));
            context.ready();
            context.zone(collection, "shard2", doc("k", 0), doc("k", 100));
            context.expect(
                    "zone_violation",
                    60,
                    evidence -> evidence.getString("cause").equals("misplaced_chunk")
                            && evidence.getString("zone").endsWith("shard2"));
        }
    }

    public record GapBetweenZones() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.sharded(doc("k", 1));
            ScenarioContext.fill(collection, 0, 300, i -> doc("k", i));
            context.ready();
            context.zone(collection, "shard1", doc("k", 0), doc("k", 100));
            context.zone(collection, "shard1", doc("k", 200), doc("k", 300));
            context.expect(
                    "zone_violation",
                    60,
                    evidence -> evidence.getString("cause").equals("gap")
                            && evidence.getJsonObject("min").getInteger("k") == 100);
        }
    }

    /** A reshard in its five-minute minimum wait is context. One held in its critical section pages. */
    public record Resharding(boolean stuck) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> orders = context.sharded(doc("_id", 1));
            ScenarioContext.fill(orders, 0, context.about(5000), i -> doc("_id", context.id(i), "user_id", i));
            if (stuck) {
                context.cluster().hurryReshards();
                Node config = context.cluster().primary("config");
                config.failPoint("reshardingPauseCoordinatorBeforeDecisionPersisted", true);
                context.onEnd(() -> config.failPoint("reshardingPauseCoordinatorBeforeDecisionPersisted", false));
            } else {
                context.onEnd(() -> context.admin(doc("abortReshardCollection", ScenarioContext.namespace(orders))));
            }
            context.ready();
            if (stuck) {
                context.expect(
                        "reshard",
                        45,
                        evidence ->
                                evidence.getDouble("blocked_seconds", 0.0) > 10 && evidence.getBoolean("abortable"));
            } else {
                context.expectContext("reshard", 30);
            }
            context.background(() -> context.admin(doc(
                    "reshardCollection",
                    ScenarioContext.namespace(orders),
                    "key",
                    doc("user_id", "hashed"),
                    "numInitialChunks",
                    2)));
        }
    }
}
