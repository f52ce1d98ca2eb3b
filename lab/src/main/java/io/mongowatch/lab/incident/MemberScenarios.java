package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import io.mongowatch.lab.cluster.Node;
import java.util.stream.IntStream;
import org.bson.Document;

/** Faults of a replica set's members, and members that are only unusual. */
public final class MemberScenarios {
    private MemberScenarios() {}

    /** The second member stops applying writes. */
    public record StalledSecondary() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.collection().withWriteConcern(WriteConcern.W1);
            Node secondary = context.cluster().members("shard1").get(1);
            context.ready();
            secondary.failPoint("rsSyncApplyStop", true);
            context.onEnd(() -> secondary.failPoint("rsSyncApplyStop", false));
            context.expect(
                    "replication_lag",
                    60,
                    evidence -> evidence.getString("member").equals(secondary.address())
                            && evidence.getDouble("lag_seconds") >= 15);
            context.every(500, turn -> collection.insertOne(doc()));
        }
    }

    /** A backfill wraps a small oplog. */
    public record OplogFlood() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.collection();
            context.ready();
            context.expect(
                    "oplog_window",
                    60,
                    evidence -> evidence.getDouble("window_seconds") < 300
                            && ScenarioContext.namespace(collection).equals(evidence.getString("main_writer")));
            context.every(
                    1000,
                    turn -> ScenarioContext.fill(collection, 0, 30, i -> doc("pad", ScenarioContext.text(100_000))));
        }
    }

    /** A collection per tenant, against a memory limit that the wave's settings state. */
    public record CollectionPerTenant() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            IntStream.range(0, 950).forEach(i -> context.db.createCollection("tenant" + i));
            context.ready();
            context.expect("memory_pressure", 60, evidence -> evidence.getDouble("share_of_limit") > 0.85);

            context.expect(
                    "collection_sprawl",
                    60,
                    evidence -> ScenarioContext.near(evidence, "collections", 1100, 0.02)
                            && evidence.getString("largest_database").equals(context.database()));
            IntStream.range(950, 1100).forEach(i -> context.db.createCollection("tenant" + i));
        }
    }

    /** Bursts after idle time, on a young oplog, with a few hundred collections. */
    public record BurstsAfterIdleTime() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            IntStream.range(0, 200)
                    .forEach(i -> context.db.withWriteConcern(WriteConcern.W1).createCollection("tenant" + i));
            MongoCollection<Document> collection = context.collection();
            context.ready();
            context.every(25_000, turn -> ScenarioContext.fill(collection, 0, 10_000, i -> doc("n", i)));
        }
    }
}
