package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.ReadPreference;
import com.mongodb.client.MongoCollection;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;

/** Reads and writes that examine far more than they find, and heavy reading that is as it should be. */
public final class ScanScenarios {
    /** Every filter holds this, and no output may. */
    public static final String FILTER_VALUE = "c4nary-filter";

    private ScanScenarios() {}

    private static MongoCollection<Document> filled(ScenarioContext context, String field, int count) {
        MongoCollection<Document> collection = context.collection();
        ScenarioContext.fill(
                collection,
                0,
                count,
                i -> doc("_id", i, field, FILTER_VALUE + i, "kind", FILTER_VALUE + i % 2, "at", i));
        return collection;
    }

    private static boolean names(JsonObject evidence, String index) {
        return index.equals(evidence.getString("suggested_index")) && "lab-shop".equals(evidence.getString("app_name"));
    }

    public record DroppedIndex() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> collection = filled(context, field, context.about(250_000));
            String index = collection.createIndex(doc(field, 1));
            context.ready();
            // The drop is made between two queries, since it would kill one that is using the index.
            Object oneAtATime = new Object();
            context.every(1000, turn -> {
                synchronized (oneAtATime) {
                    collection.find(doc(field, FILTER_VALUE + turn)).into(new ArrayList<>());
                }
            });
            pause(10_000);
            context.mayCause("plan_regression");
            synchronized (oneAtATime) {
                collection.dropIndex(index);
            }
            context.expect(
                    "query_scan",
                    60,
                    evidence -> names(evidence, "{\"" + field + "\": 1}")
                            && evidence.getString("query_shape").equals("find {" + field + ": ?}")
                            && index.equals(evidence.getString("dropped_index")));
        }
    }

    /** The primary sees none of these reads, and each is too fast to be logged. */
    public record ReportsOnASecondary() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> collection =
                    filled(context, field, context.about(50_000)).withReadPreference(ReadPreference.secondary());
            context.ready();
            context.expect("query_scan", 90, evidence -> names(evidence, "{\"" + field + "\": 1}"));
            context.every(
                    200,
                    turn -> collection.find(doc(field, FILTER_VALUE + turn)).into(new ArrayList<>()));
        }
    }

    /** An aggregation's index matches half of the collection. Each run is too fast to be logged. */
    public record WrongIndex() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> collection = filled(context, field, context.about(16_000));
            collection.createIndex(doc("kind", 1));
            context.ready();
            context.expect(
                    "query_scan", 90, evidence -> names(evidence, "{\"kind\": 1, \"" + field + "\": 1, \"at\": -1}"));
            context.every(
                    200,
                    turn -> collection
                            .aggregate(List.of(
                                    doc("$match", doc(field, FILTER_VALUE + 2 * turn, "kind", FILTER_VALUE + 0)),
                                    doc("$sort", doc("at", -1))))
                            .first());
        }
    }

    /** Workers poll an unindexed queue, and match nothing. */
    public record IdleQueueWorkers() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            int count = context.about(11_000);
            MongoCollection<Document> queue = filled(context, field, count);
            context.ready();
            context.expect(
                    "write_scan",
                    90,
                    evidence -> names(evidence, "{\"" + field + "\": 1}")
                            && evidence.getString("query_shape").startsWith("findAndModify")
                            && ScenarioContext.near(evidence, "examined_per_write", count, 0.25));
            context.every(
                    100, turn -> queue.findOneAndUpdate(doc(field, FILTER_VALUE), doc("$set", doc("taken", true))));
        }
    }

    /**
     * Each turn is a read and two pushes by an unindexed field, beside writes by key. A match is half way on average.
     */
    public record TurnsByAnUnindexedField() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            int count = context.about(20_000);
            MongoCollection<Document> chats = filled(context, field, count);
            context.ready();
            context.expect("query_scan", 90, evidence -> names(evidence, "{\"" + field + "\": 1}"));
            context.expect(
                    "write_scan",
                    90,
                    evidence -> names(evidence, "{\"" + field + "\": 1}")
                            && ScenarioContext.near(evidence, "examined_per_write", count / 2.0, 0.25));
            context.every(200, turn -> {
                Document chat = doc(field, FILTER_VALUE + context.random.nextInt(count));
                chats.find(chat).first();
                chats.updateOne(chat, doc("$push", doc("turns", turn)));
                chats.updateOne(chat, doc("$push", doc("turns", -turn)));
                IntStream.range(0, 4)
                        .forEach(i -> chats.updateOne(
                                doc("_id", context.random.nextInt(count)), doc("$inc", doc("views", 1))));
            });
        }
    }

    /** One slow report, a backup that is taken again and again, and scans of a small collection. */
    public record ReportBackupAndSmallScans() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> large = filled(context, field, 30_000);
            MongoCollection<Document> small = filled(context, field, 2000);
            context.ready();
            context.background(
                    () -> large.find(doc("kind", FILTER_VALUE + 0, "$where", "this.at % 100 == 0 && sleep(100)"))
                            .first());
            context.every(4000, turn -> large.find().forEach(each -> {}));
            context.every(200, turn -> small.find(doc(field, FILTER_VALUE)).first());
        }
    }
}
