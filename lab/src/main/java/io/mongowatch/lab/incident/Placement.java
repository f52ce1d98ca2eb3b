package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Docs.doc;

import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.Node;
import java.util.stream.IntStream;
import org.bson.Document;

/** Chunks that cannot move, will not move or are in the wrong place, and layouts that are fine. */
public final class Placement {
    private Placement() {}

    private static Document row(String field, Object value) {
        return doc(field, value, "pad", Stage.text(1000));
    }

    /** One value holds several chunks' worth. With the balancer on, it gets flagged and stalls the balancing. */
    public record HeavyValue(boolean hashed, boolean balancing) implements Scenario {
        @Override
        public void play(Stage stage) {
            String field = stage.name();
            MongoCollection<Document> collection = stage.finelySharded(doc(field, hashed ? "hashed" : (Object) 1));
            int heavy = stage.about(6000);
            Stage.fill(collection, 0, heavy + 500, i -> row(field, i < heavy ? "pending" : "state" + i));
            stage.mayCause("data_imbalance", "balancer_stalled");
            stage.ready();
            stage.expect(
                    "jumbo_chunk",
                    60,
                    evidence -> "pending".equals(evidence.getJsonObject("key").getValue(field))
                            && Stage.near(evidence, "size_bytes", heavy * 1050.0, 0.05)
                            && evidence.getBoolean("flagged") == balancing);
        }
    }

    /** One chunk against 35, with equal bytes and many small values. */
    public record LargeChunkOfSmallValues() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> collection = stage.finelySharded(doc("k", 1));
            stage.splitAndMove(collection, doc("k", 5000), "shard2");
            IntStream.range(1, 35)
                    .forEach(i -> stage.admin(doc("split", Stage.namespace(collection), "middle", doc("k", i * 100))));
            Stage.fill(collection, 0, 10_000, i -> row("k", i));
            stage.ready();
        }
    }

    public record GrowingWithBalancerOff() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> collection = stage.finelySharded(doc("k", 1));
            Stage.fill(collection, 0, stage.about(6000), i -> row("k", i));
            stage.ready();
            stage.expect(
                    "data_imbalance",
                    60,
                    evidence -> evidence.getJsonObject("bytes_per_shard").getDouble("shard2") == 0);
            stage.expect(
                    "balancer_stalled",
                    60,
                    evidence -> evidence.getString("cause").equals("off"));
            stage.every(
                    1000,
                    turn -> Stage.fill(collection, 10_000 + turn * 20, 20, i -> doc("k", i, "pad", Stage.text(5000))));
        }
    }

    public record FailingMigrations() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> collection = stage.finelySharded(doc("k", 1));
            stage.cluster().primary("shard2").failPoint("failMigrationOnRecipient", true);
            Stage.fill(collection, 0, stage.about(8000), i -> row("k", i));
            stage.mayCause("data_imbalance");
            stage.ready();
            stage.admin(doc("balancerStart", 1));
            stage.expect(
                    "balancer_stalled",
                    60,
                    evidence -> evidence.getString("cause").equals("failing"));
        }
    }

    /** Starts the balancer, for the scenarios beside it, with a collection of its own that needs nothing. */
    public record IdleBalancer() implements Scenario {
        @Override
        public void play(Stage stage) {
            Stage.fill(stage.finelySharded(doc("k", "hashed")), 0, 5000, i -> row("k", i));
            stage.ready();
            stage.admin(doc("balancerStart", 1));
        }
    }

    public record ChunkOutsideItsZone() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> collection = stage.sharded(doc("k", 1));
            Stage.fill(collection, 0, 300, i -> doc("k", i));
            stage.ready();
            stage.zone(collection, "shard2", doc("k", 0), doc("k", 100));
            stage.expect(
                    "zone_violation",
                    60,
                    evidence -> evidence.getString("cause").equals("misplaced_chunk")
                            && evidence.getString("zone").endsWith("shard2"));
        }
    }

    public record GapBetweenZones() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> collection = stage.sharded(doc("k", 1));
            Stage.fill(collection, 0, 300, i -> doc("k", i));
            stage.ready();
            stage.zone(collection, "shard1", doc("k", 0), doc("k", 100));
            stage.zone(collection, "shard1", doc("k", 200), doc("k", 300));
            stage.expect(
                    "zone_violation",
                    60,
                    evidence -> evidence.getString("cause").equals("gap")
                            && evidence.getJsonObject("min").getInteger("k") == 100);
        }
    }

    /** A reshard in its five-minute minimum wait is context. One held in its critical section pages. */
    public record Resharding(boolean stuck) implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> orders = stage.sharded(doc("_id", 1));
            Stage.fill(orders, 0, stage.about(5000), i -> doc("_id", stage.id(i), "user_id", i));
            if (stuck) {
                Node config = stage.cluster().primary("config");
                config.admin(doc("setParameter", 1, "reshardingMinimumOperationDurationMillis", 0));
                if (!stage.cluster().version().startsWith("6.")) {
                    config.admin(doc("setParameter", 1, "reshardingDelayBeforeRemainingOperationTimeQueryMillis", 0));
                }
                config.failPoint("reshardingPauseCoordinatorBeforeDecisionPersisted", true);
                stage.onEnd(() -> config.failPoint("reshardingPauseCoordinatorBeforeDecisionPersisted", false));
            } else {
                stage.onEnd(() -> stage.admin(doc("abortReshardCollection", Stage.namespace(orders))));
            }
            stage.ready();
            if (stuck) {
                stage.expect(
                        "reshard",
                        45,
                        evidence ->
                                evidence.getDouble("blocked_seconds", 0.0) > 10 && evidence.getBoolean("abortable"));
            } else {
                stage.expectContext("reshard", 30);
            }
            stage.background(() -> stage.admin(doc(
                    "reshardCollection",
                    Stage.namespace(orders),
                    "key",
                    doc("user_id", "hashed"),
                    "numInitialChunks",
                    2)));
        }
    }
}
