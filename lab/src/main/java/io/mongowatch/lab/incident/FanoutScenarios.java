package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.MongoWriteException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.UpdateOneModel;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.bson.BsonDateTime;
import org.bson.Document;

/** Writes that touch very many documents, and heavy traffic that is not one such write. */
public final class FanoutScenarios {
    private FanoutScenarios() {}

    /** A collection in which each document holds a copy of a course's title. */
    private static MongoCollection<Document> enrolments(ScenarioContext context, String field, int count) {
        MongoCollection<Document> collection = context.collection();
        ScenarioContext.fill(
                collection, 0, count, i -> doc("_id", context.id(i), field, doc("id", 7, "title", "Old name"), "n", 0));
        context.ready();
        return collection;
    }

    public record CourseRename(int documents) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            int count = context.about(documents);
            MongoCollection<Document> collection = enrolments(context, field, count);
            context.expect(
                    "fanout_storm",
                    30,
                    evidence -> ScenarioContext.counts(evidence, "documents", count)
                            && evidence.getJsonArray("fields").contains(field + ".title")
                            && (count < 200_000 || evidence.containsKey("opid")));
            collection.updateMany(doc(field + ".id", 7), doc("$set", doc(field + ".title", "New name")));
        }
    }

    public record MassDelete() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            int count = context.about(60_000);
            MongoCollection<Document> collection = enrolments(context, context.name(), count);
            context.expect(
                    "fanout_storm",
                    45,
                    evidence -> ScenarioContext.counts(evidence, "documents", count)
                            && evidence.getString("operation").equals("deleteMany"));
            collection.deleteMany(doc("n", 0));
        }
    }

    /** The rename meets a document that it cannot update. */
    public record InterruptedRename() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            int changed = context.about(14_718);
            MongoCollection<Document> collection = context.collection();
            ScenarioContext.fill(
                    collection,
                    0,
                    40_000,
                    i -> doc(
                            "_id",
                            context.id(i),
                            "course",
                            7,
                            field,
                            i == changed ? "no title" : doc("title", "Old name")));
            context.ready();
            try {
                collection.updateMany(doc("course", 7), doc("$set", doc(field + ".title", "New name")));
            } catch (MongoWriteException e) {
                context.expect(
                        "fanout_interrupted",
                        60,
                        evidence -> ScenarioContext.counts(evidence, "documents", changed)
                                && ScenarioContext.near(evidence, "remaining", 40_000 - changed, 0.001));
            }
        }
    }

    public record FinishedSmallRename() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            enrolments(context, context.name(), 10_000).updateMany(doc(), doc("$set", doc("n", 1)));
        }
    }

    public record HeavySingleUpdates() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = enrolments(context, context.name(), 5000);
            for (int batch = 0; batch < 10; batch++) {
                collection.bulkWrite(IntStream.range(0, 5000)
                        .mapToObj(
                                i -> new UpdateOneModel<Document>(doc("_id", context.id(i)), doc("$inc", doc("n", 1))))
                        .toList());
            }
        }
    }

    /** A bulk import whose documents the TTL monitor then deletes, beside a trickle of inserts. */
    public record ImportThenExpiry() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            context.home("shard2");
            MongoCollection<Document> collection = context.collection();
            context.ready();
            ScenarioContext.fill(collection, 0, 55_000, i -> doc("at", new BsonDateTime(0)));
            collection.createIndex(doc("at", 1), new IndexOptions().expireAfter(1L, TimeUnit.SECONDS));
            context.every(1000, turn -> collection.insertOne(doc()));
        }
    }

    /** Finding the open bucket examines all of a parent's buckets. */
    public record OpenBucketScan() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> buckets = context.collection();
            buckets.createIndex(doc("parent", 1));
            int count = context.about(257);
            ScenarioContext.fill(buckets, 0, count, i -> doc("parent", 1, "count", i == count - 1 ? -100_000 : 100));
            context.ready();
            context.expect(
                    "write_scan", 60, evidence -> ScenarioContext.near(evidence, "examined_per_write", count, 0.4));

            context.every(
                    20,
                    turn -> buckets.updateOne(
                            doc("parent", 1, "count", doc("$lt", 100)), doc("$inc", doc("count", 1))));
        }
    }

    public record ScanningReadsBesideKeyedWrites() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = enrolments(context, context.name(), 5000);
            context.every(200, turn -> {
                collection.updateOne(doc("_id", context.id(turn)), doc("$inc", doc("n", 1)));
                collection.find(doc("n", -1)).first();
            });
        }
    }
}
