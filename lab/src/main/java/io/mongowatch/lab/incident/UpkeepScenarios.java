package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.MongoException;
import com.mongodb.MongoWriteException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.UpdateOneModel;
import io.mongowatch.lab.cluster.LabException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.bson.BsonDateTime;
import org.bson.Document;

/** Counters, migrations, purges, expiry and full documents. */
public final class UpkeepScenarios {
    private UpkeepScenarios() {}

    /** Transactions that each begin by adding to one counter. */
    public record CounterInTransactions() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> counters = context.collection();
            ScenarioContext.fill(counters, 0, 100, i -> doc("_id", i, field, 0));
            context.ready();
            context.expect(
                    "hot_document",
                    60,
                    evidence -> evidence.getJsonObject("document_key").getInteger("_id") == 7
                            && evidence.getString("field").equals(field));
            IntStream.range(0, 20)
                    .forEach(worker -> context.every(context.about(300), turn -> {
                        try (ClientSession session = context.client.startSession()) {
                            session.startTransaction();
                            counters.updateOne(session, doc("_id", 7), doc("$inc", doc(field, 1)));
                            pause(200);
                            session.commitTransaction();
                        } catch (MongoException e) {
                            if (!e.hasErrorLabel(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL)) {
                                throw e;
                            }
                        }
                    }));
        }
    }

    /**
     * Thirty transactions add to one counter twice a second, beside plain updates of the collection's other documents.
     */
    public record ThirtyTransactionsAtOnce() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> counters = context.collection();
            ScenarioContext.fill(counters, 0, 1000, i -> doc("_id", i));
            context.ready();
            context.expect(
                    "hot_document",
                    60,
                    evidence -> evidence.getJsonObject("document_key").getInteger("_id") == 0);
            context.every(20, turn -> counters.updateOne(doc("_id", 1 + turn % 999), doc("$inc", doc("seen", 1))));
            IntStream.range(0, 30).forEach(worker -> context.every(500, turn -> addInATransaction(context, counters)));
        }

        private static void addInATransaction(ScenarioContext context, MongoCollection<Document> counters) {
            try (ClientSession session = context.client.startSession()) {
                session.startTransaction();
                counters.updateOne(session, doc("_id", 0), doc("$inc", doc("n", 1)));
                session.commitTransaction();
            } catch (MongoException e) {
                if (!e.hasErrorLabel(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL)) {
                    throw e;
                }
            }
        }
    }

    public record CounterByPlainIncrements() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> counters = context.collection();
            counters.insertOne(doc("_id", 1));
            context.ready();
            IntStream.range(0, 5)
                    .forEach(worker ->
                            context.every(100, turn -> counters.updateOne(doc("_id", 1), doc("$inc", doc("n", 1)))));
        }
    }

    /** A loop of bulkWrite adds a field to every document. */
    public record MigrationByLoop() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            int batches = context.about(90);
            MongoCollection<Document> collection = context.collection();
            ScenarioContext.fill(collection, 0, 1000 * batches, i -> doc("_id", context.id(i)));
            context.ready();
            context.mayList("schema_drift");
            context.expect(
                    "mass_change",
                    75,
                    evidence -> evidence.getJsonArray("fields").contains(field)
                            && "lab-shop".equals(evidence.getString("app_name"))
                            && ScenarioContext.near(
                                    evidence, "seconds_remaining", batches * (1 - evidence.getDouble("share")), 0.25));
            context.every(1000, turn -> {
                if (turn < batches) {
                    collection.bulkWrite(IntStream.range(1000 * turn, 1000 * turn + 1000)
                            .mapToObj(i ->
                                    new UpdateOneModel<Document>(doc("_id", context.id(i)), doc("$set", doc(field, 1))))
                            .toList());
                }
            });
        }
    }

    /** One deleteMany that is too small for a storm takes most of a collection. */
    public record DeleteOfMost() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.collection();
            ScenarioContext.fill(collection, 0, 60_000, i -> doc("n", i));
            context.ready();
            context.expect(
                    "mass_change",
                    45,
                    evidence -> ScenarioContext.counts(evidence, "documents", 35_000)
                            && ScenarioContext.counts(evidence, "share", 35 / 60.0));
            collection.deleteMany(doc("n", doc("$lt", 35_000)));
        }
    }

    /** Documents expired 90 days ago on a shard whose monitor is off, or their time is a number. */
    public record NothingExpires(boolean dates) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            context.home("shard2");
            if (dates) {
                context.cluster().primary("shard2").admin(doc("setParameter", 1, "ttlMonitorEnabled", false));
            }
            String field = context.name();
            int count = dates ? context.about(100_000) : 5000;
            long then = Instant.now().minus(Duration.ofDays(91)).toEpochMilli();
            MongoCollection<Document> sessions = context.collection();
            sessions.createIndex(doc(field, 1), new IndexOptions().expireAfter(1L, TimeUnit.DAYS));
            ScenarioContext.fill(sessions, 0, count, i -> doc(field, dates ? new BsonDateTime(then + i) : then / 1000));
            context.ready();
            context.expect(
                    "ttl_backlog",
                    130,
                    evidence -> dates
                            ? evidence.getString("cause").equals("not_deleting")
                                    && ScenarioContext.near(evidence, "expired_documents", count, 0.001)
                                    && ScenarioContext.near(evidence, "overdue_seconds", 90 * 86_400, 0.001)
                            : evidence.getString("cause").equals("not_dates"));
        }
    }

    /** The last of many documents is full before the agent starts, and a write to it is refused every two seconds. */
    public record AlreadyFull() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> threads = context.collection();
            ScenarioContext.fill(threads, 0, 300_000, i -> doc("_id", i));
            threads.insertOne(doc("_id", 300_000, field, List.of("x".repeat(16_776_000))));
            context.ready();
            context.mayCause("history_store_growth");
            context.expect(
                    "large_document",
                    120,
                    evidence -> evidence.getJsonObject("document_key").getInteger("_id") == 300_000
                            && evidence.getString("field", "").startsWith(field)
                            && evidence.getString("severity").equals("critical")
                            && evidence.getDouble("refused_writes", 0.0) >= 10);
            context.every(2000, turn -> {
                try {
                    threads.updateOne(doc("_id", 300_000), doc("$push", doc(field, "x".repeat(20_000))));
                    throw new LabException("a write to a full document was accepted");
                } catch (MongoWriteException refused) {
                    // That is the fault.
                }
            });
        }
    }
}
