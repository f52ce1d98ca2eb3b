package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Docs.doc;

import com.mongodb.MongoWriteException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.UpdateOneModel;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.bson.BsonDateTime;
import org.bson.Document;

/** Writes that touch very many documents, and heavy traffic that is not one such write. */
public final class Fanout {
    private Fanout() {}

    /** A collection in which each document holds a copy of a course's title. */
    private static MongoCollection<Document> enrolments(Stage stage, String field, int count) {
        MongoCollection<Document> collection = stage.collection();
        Stage.fill(
                collection, 0, count, i -> doc("_id", stage.id(i), field, doc("id", 7, "title", "Old name"), "n", 0));
        stage.ready();
        return collection;
    }

    public record CourseRename(int documents) implements Scenario {
        @Override
        public void play(Stage stage) {
            String field = stage.name();
            int count = stage.about(documents);
            MongoCollection<Document> collection = enrolments(stage, field, count);
            stage.expect(
                    "fanout_storm",
                    30,
                    evidence -> Stage.near(evidence, "documents", count, 0.05)
                            && evidence.getJsonArray("fields").contains(field + ".title")
                            && (count < 200_000 || evidence.containsKey("opid")));
            collection.updateMany(doc(field + ".id", 7), doc("$set", doc(field + ".title", "New name")));
        }
    }

    public record MassDelete() implements Scenario {
        @Override
        public void play(Stage stage) {
            int count = stage.about(60_000);
            MongoCollection<Document> collection = enrolments(stage, stage.name(), count);
            stage.expect(
                    "fanout_storm",
                    30,
                    evidence -> Stage.near(evidence, "documents", count, 0.05)
                            && evidence.getString("operation").equals("deleteMany"));
            collection.deleteMany(doc("n", 0));
        }
    }

    /** The rename meets a document that it cannot update. */
    public record InterruptedRename() implements Scenario {
        @Override
        public void play(Stage stage) {
            String field = stage.name();
            int changed = stage.about(14_718);
            MongoCollection<Document> collection = stage.collection();
            Stage.fill(
                    collection,
                    0,
                    40_000,
                    i -> doc(
                            "_id",
                            stage.id(i),
                            "course",
                            7,
                            field,
                            i == changed ? "no title" : doc("title", "Old name")));
            stage.ready();
            try {
                collection.updateMany(doc("course", 7), doc("$set", doc(field + ".title", "New name")));
            } catch (MongoWriteException e) {
                stage.expect(
                        "fanout_interrupted",
                        60,
                        evidence -> Stage.near(evidence, "documents", changed, 0.05)
                                && Stage.near(evidence, "remaining", 40_000 - changed, 0.001));
            }
        }
    }

    public record FinishedSmallRename() implements Scenario {
        @Override
        public void play(Stage stage) {
            enrolments(stage, stage.name(), 10_000).updateMany(doc(), doc("$set", doc("n", 1)));
        }
    }

    public record HeavySingleUpdates() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> collection = enrolments(stage, stage.name(), 5000);
            for (int batch = 0; batch < 10; batch++) {
                collection.bulkWrite(IntStream.range(0, 5000)
                        .mapToObj(i -> new UpdateOneModel<Document>(doc("_id", stage.id(i)), doc("$inc", doc("n", 1))))
                        .toList());
            }
        }
    }

    /** A bulk import whose documents the TTL monitor then deletes, beside a trickle of inserts. */
    public record ImportThenExpiry() implements Scenario {
        @Override
        public void play(Stage stage) {
            stage.home("shard2");
            MongoCollection<Document> collection = stage.collection();
            stage.ready();
            Stage.fill(collection, 0, 55_000, i -> doc("at", new BsonDateTime(0)));
            collection.createIndex(doc("at", 1), new IndexOptions().expireAfter(1L, TimeUnit.SECONDS));
            stage.every(1000, turn -> collection.insertOne(doc()));
        }
    }

    /** Finding the open bucket examines all of a parent's buckets. */
    public record OpenBucketScan() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> buckets = stage.collection();
            buckets.createIndex(doc("parent", 1));
            int count = stage.about(257);
            Stage.fill(buckets, 0, count, i -> doc("parent", 1, "count", i == count - 1 ? -100_000 : 100));
            stage.ready();
            stage.expect("write_scan", 60, evidence -> Stage.near(evidence, "examined_per_write", count, 0.4));

            stage.every(
                    20,
                    turn -> buckets.updateOne(
                            doc("parent", 1, "count", doc("$lt", 100)), doc("$inc", doc("count", 1))));
        }
    }

    public record ScanningReadsBesideKeyedWrites() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> collection = enrolments(stage, stage.name(), 5000);
            stage.every(200, turn -> {
                collection.updateOne(doc("_id", stage.id(turn)), doc("$inc", doc("n", 1)));
                collection.find(doc("n", -1)).first();
            });
        }
    }
}
