package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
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

    /** A collection per tenant, past the agent's limit on collections and a memory limit that the wave states. */
    public record CollectionPerTenant(int limit) implements Scenario {
        /** The server's own collections, and those of other scenarios. */
        private static final int OTHERS = 22;

        @Override
        public void play(ScenarioContext context) {
            int before = limit - 50;
            int tenants = limit + limit / 10;
            IntStream.range(0, before).forEach(i -> context.db.createCollection("tenant" + i));
            context.mayCause("memory_pressure");
            context.ready();
            context.expect("memory_pressure", 60, evidence -> evidence.getDouble("share_of_limit") > 0.85);
            context.expect(
                    "collection_sprawl",
                    60,
                    evidence -> Math.abs(evidence.getDouble("collections") - tenants) <= OTHERS
                            && evidence.getString("largest_database").equals(context.database()));
            IntStream.range(before, tenants).forEach(i -> context.db.createCollection("tenant" + i));
        }
    }

    /** The disk has less free space than the reserve that the wave's settings state. */
    public record DiskUnderItsReserve() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            context.collection();
            context.mayCause("disk_space");
            context.ready();
            Document disk = context.db.runCommand(doc("dbStats", 1));
            double freeBytes = disk.get("fsTotalSize", Number.class).doubleValue()
                    - disk.get("fsUsedSize", Number.class).doubleValue();
            context.expect(
                    "disk_space",
                    60,
                    evidence -> ScenarioContext.near(evidence, "free_bytes", freeBytes, 0.2)
                            && evidence.getString("severity").equals("critical"));
        }
    }

    /** One application's pool takes four fifths of the connections that the server allows. */
    public record GreedyPool(int serverLimit) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            int size = serverLimit * 4 / 5;
            context.ready();
            context.expect(
                    "connection_storm",
                    60,
                    evidence -> "checkout".equals(evidence.getString("app_name"))
                            && evidence.getInteger("limit") == serverLimit
                            && evidence.getInteger("connections") >= size);
            MongoClient pool = MongoClients.create(
                    context.cluster().rootUri("checkout") + "&minPoolSize=" + size + "&maxPoolSize=" + size);
            context.onEnd(pool::close);
        }
    }

    /** An index build waits for a transaction that was left open, and a writer waits behind the build. */
    public record ForgottenTransaction() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> orders = context.collection();
            orders.insertOne(doc("_id", 1));
            context.admin(doc("setParameter", 1, "transactionLifetimeLimitSeconds", 600));
            MongoClient billing = MongoClients.create(context.cluster().rootUri("billing"));
            ClientSession session = billing.startSession();
            context.onEnd(session::close);
            context.onEnd(billing::close);
            context.mayCause("history_store_growth");
            context.ready();
            session.startTransaction();
            billing.getDatabase(context.database())
                    .getCollection(orders.getNamespace().getCollectionName())
                    .updateOne(session, doc("_id", 1), doc("$set", doc("paid", true)));
            context.expect(
                    "blocked_operations",
                    60,
                    evidence -> "idle_transaction".equals(evidence.getString("cause"))
                            && "billing".equals(evidence.getString("app_name"))
                            && evidence.getString("severity").equals("critical"));
            context.background(() -> orders.createIndex(doc("paid", 1)));
            // Each waiting writer keeps a ticket, so several would also stop the scenarios beside this one.
            context.every(500, turn -> orders.insertOne(doc()));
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
