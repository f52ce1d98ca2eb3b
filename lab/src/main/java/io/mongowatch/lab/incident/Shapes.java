package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Docs.doc;

import com.mongodb.client.MongoCollection;
import java.util.List;
import org.bson.BsonDateTime;
import org.bson.BsonNull;
import org.bson.Document;

/** Faults in what documents hold, and data that merely varies. */
public final class Shapes {
    private Shapes() {}

    public record DoublesAmongInts() implements Scenario {
        @Override
        public void play(Stage stage) {
            String field = stage.name();
            Stage.fill(stage.collection(), 0, 30_000, i -> doc(field, i % 100 == 0 ? 0.5 : (Object) i));
            stage.ready();
            stage.expect(
                    "schema_drift",
                    120,
                    evidence -> field.equals(evidence.getString("field"))
                            && evidence.getJsonObject("share_by_type").containsKey("double"));
        }
    }

    public record NullsLongsAndDeclaredMigration() implements Scenario {
        @Override
        public void play(Stage stage) {
            Stage.fill(
                    stage.collection(doc("validator", doc("n", doc("$type", "number")))),
                    0,
                    5000,
                    i -> i % 3 == 0 ? doc("n", i) : doc("n", (long) i, "note", i % 2 == 0 ? new BsonNull() : "x"));
            Stage.fill(
                    stage.collection(),
                    0,
                    5000,
                    i -> i % 4 == 0
                            ? doc("schema_version", 2, "phone", List.of("1"))
                            : doc("schema_version", 1, "phone", "1"));
            stage.ready();
        }
    }

    public record RunningBackfill() implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> collection = stage.collection();
            Stage.fill(collection, 0, 5000, i -> doc("_id", i, "schema_version", 1, "phone", "1"));
            stage.ready();
            stage.expectContext("schema_drift", 120);
            stage.every(
                    1000,
                    turn -> collection.updateMany(
                            doc("_id", doc("$gte", turn * 30, "$lt", turn * 30 + 30)),
                            doc("$set", doc("schema_version", 2, "phone", List.of("1")))));
        }
    }

    public record ValidatorAddedLater() implements Scenario {
        @Override
        public void play(Stage stage) {
            String field = stage.name();
            MongoCollection<Document> collection = stage.sharded(doc("_id", "hashed"));
            Stage.fill(collection, 0, 10_000, i -> doc(i % 20 == 0 ? "old" : field, "x".repeat(2000)));
            stage.db.runCommand(doc(
                    "collMod",
                    collection.getNamespace().getCollectionName(),
                    "validator",
                    doc("$jsonSchema", doc("required", List.of(field)))));
            stage.ready();
            stage.expect(
                    "validator_violations",
                    120,
                    evidence ->
                            Stage.near(evidence, "share", 0.05, 0.5) && Stage.near(evidence, "sample_size", 1000, 0.2));
        }
    }

    /** A user id as the metaField, or a few sensors. */
    public record TimeSeries(boolean perUser) implements Scenario {
        @Override
        public void play(Stage stage) {
            MongoCollection<Document> series =
                    stage.collection(doc("timeseries", doc("timeField", "at", "metaField", "source")));
            stage.ready();
            if (perUser) {
                stage.expect(
                        "timeseries_cardinality",
                        60,
                        evidence -> Stage.near(evidence, "measurements_per_bucket", 3.6, 0.15));
            }
            Stage.fill(
                    series,
                    0,
                    7200,
                    i -> doc(
                            "at",
                            new BsonDateTime(System.currentTimeMillis()),
                            "source",
                            i % (perUser ? 2000 : 10),
                            "value",
                            i));
        }
    }
}
