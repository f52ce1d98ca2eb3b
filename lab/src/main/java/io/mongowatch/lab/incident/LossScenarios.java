package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.MongoException;
import com.mongodb.MongoNamespace;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.RenameCollectionOptions;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import org.bson.BsonDateTime;
import org.bson.Document;

/** Collections that lose their documents, and those that are emptied or replaced in the course of ordinary work. */
public final class LossScenarios {
    /** Reads show only in the counters, which the agent has compared after this long. */
    private static final int READ_MILLIS = 20_000;

    private static final int WRITTEN_MILLIS = 8000;

    private LossScenarios() {}

    private static void fill(ScenarioContext context, MongoCollection<Document> collection, int count) {
        ScenarioContext.fill(collection, 0, count, i -> doc("_id", context.id(i), "at", new BsonDateTime(0)));
    }

    /** Starts an application, which goes on through whatever happens to its collection, and lets it be seen. */
    private static void use(ScenarioContext context, MongoCollection<Document> collection, boolean onlyReads) {
        IntConsumer read = turn -> collection.find(doc("_id", context.id(turn))).first();
        IntConsumer write = turn -> collection.updateOne(doc("_id", context.id(turn)), doc("$inc", doc("n", 1)));
        context.ready();
        context.every(250, turn -> {
            try {
                (onlyReads ? read : write).accept(turn);
            } catch (MongoException e) {
                // A drop or a rename ends the operations that it meets.
            }
        });
        pause(onlyReads ? READ_MILLIS : WRITTEN_MILLIS);
    }

    /** The operation is {@code deleteMany}, {@code drop} or {@code dropDatabase}. */
    public record Lost(String operation, int documents, boolean sharded, boolean onlyReads) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection =
                    sharded ? context.sharded(doc("_id", "hashed")) : context.collection();
            int count = context.about(documents);
            fill(context, collection, count);
            use(context, collection, onlyReads);
            context.mayList("fanout_storm");
            context.expect(
                    "data_loss",
                    30,
                    evidence -> ScenarioContext.near(evidence, "documents", count, 0.001)
                            && evidence.getString("operation").equals(operation)
                            && evidence.getString("app_name", "lab-shop").equals("lab-shop")
                            && evidence.getString("severity").equals("critical")
                            && evidence.getBoolean("alerting"));
            switch (operation) {
                case "deleteMany" -> collection.deleteMany(doc());
                case "drop" -> collection.drop();
                default -> context.db.drop();
            }
        }

        @Override
        public String title() {
            return operation + " of a collection in use";
        }
    }

    /** A TTL index finds that everything has expired. */
    public record EverythingExpires(int documents) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> sessions = context.collection();
            fill(context, sessions, context.about(documents));
            use(context, sessions, false);
            context.mayList("mass_change", "ttl_backlog");
            context.expect("mass_change", 100, evidence -> "ttl".equals(evidence.getString("cause")));
            sessions.createIndex(doc("at", 1), new IndexOptions().expireAfter(1L, TimeUnit.SECONDS));
        }
    }

    public record DrainedQueue() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> jobs = context.collection();
            int batches = context.about(60);
            fill(context, jobs, 200 * batches);
            use(context, jobs, false);
            for (int batch = 1; batch <= batches; batch++) {
                jobs.deleteMany(doc("_id", doc("$lt", context.id(200 * batch))));
                pause(100);
            }
        }
    }

    /** One collection is filled, read and dropped by a job. Another is dropped that only the agent has read. */
    public record ScratchAndUnused(int unusedDocuments) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> unused = context.collection();
            fill(context, unused, context.about(unusedDocuments));
            context.ready();
            pause(WRITTEN_MILLIS);
            MongoCollection<Document> scratch = context.collection();
            fill(context, scratch, context.about(12_000));
            use(context, scratch, true);
            scratch.drop();
            unused.drop();
        }
    }

    /** The means is {@code $out}, a {@code rename} over it, or a {@code move} to another database. */
    public record Replaced(String means) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.collection();
            MongoCollection<Document> successor = context.collection();
            fill(context, collection, context.about(12_000));
            fill(context, successor, 10);
            String archive = context.db.getName() + "_archive";
            if ("isdbgrid".equals(context.admin(doc("hello", 1)).get("msg"))) {
                context.admin(doc("enableSharding", archive, "primaryShard", "shard1"));
            }
            use(context, collection, false);
            switch (means) {
                case "$out" ->
                    successor
                            .aggregate(List.of(
                                    doc("$out", collection.getNamespace().getCollectionName())))
                            .toCollection();
                case "rename" ->
                    successor.renameCollection(
                            collection.getNamespace(), new RenameCollectionOptions().dropTarget(true));
                default -> collection.renameCollection(new MongoNamespace(archive, "old"));
            }
        }
    }

    /** The old primary shard drops its copy. */
    public record DatabaseMoved() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.collection();
            fill(context, collection, context.about(12_000));
            use(context, collection, false);
            context.admin(doc("movePrimary", context.db.getName(), "to", "shard2"));
        }
    }
}
