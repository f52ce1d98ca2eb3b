package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import java.util.List;
import org.bson.BsonDateTime;
import org.bson.BsonNull;
import org.bson.Document;

/** Faults in what documents hold, and data that merely varies. */
public final class SchemaScenarios {
    private SchemaScenarios() {}

    public record DoublesAmongInts() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            ScenarioContext.fill(context.collection(), 0, 30_000, i -> doc(field, i % 100 == 0 ? 0.5 : (Object) i));
            context.ready();
            context.expect(
                    "schema_drift",
                    120,
                    evidence -> field.equals(evidence.getString("field"))
                            && evidence.getJsonObject("share_by_type").containsKey("double"));
        }
    }

    public record NullsLongsAndDeclaredMigration() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            ScenarioContext.fill(
                    context.collection(doc("validator", doc("n", doc("$type", "number")))),
                    0,
                    5000,
                    i -> i % 3 == 0 ? doc("n", i) : doc("n", (long) i, "note", i % 2 == 0 ? new BsonNull() : "x"));
            ScenarioContext.fill(
                    context.collection(),
                    0,
                    5000,
                    i -> i % 4 == 0
                            ? doc("schema_version", 2, "phone", List.of("1"))
                            : doc("schema_version", 1, "phone", "1"));
            context.ready();
        }
    }

    public record RunningBackfill() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.collection();
            ScenarioContext.fill(collection, 0, 5000, i -> doc("_id", i, "schema_version", 1, "phone", "1"));
            context.ready();
            context.expectContext("schema_drift", 120);
            context.every(
                    1000,
                    turn -> collection.updateMany(
                            doc("_id", doc("$gte", turn * 30, "$lt", turn * 30 + 30)),
                            doc("$set", doc("schema_version", 2, "phone", List.of("1")))));
        }
    }

    public record ValidatorAddedLater() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> collection = context.sharded(doc("_id", "hashed"));
            ScenarioContext.fill(collection, 0, 10_000, i -> doc(i % 20 == 0 ? "old" : field, "x".repeat(2000)));
            context.db.runCommand(doc(
                    "collMod",
                    collection.getNamespace().getCollectionName(),
                    "validator",
                    doc("$jsonSchema", doc("required", List.of(field)))));
            context.ready();
            context.expect(
                    "validator_violations",
                    120,
                    evidence -> ScenarioContext.near(evidence, "share", 0.05, 0.5)
                            && ScenarioContext.near(evidence, "sample_size", 1000, 0.2));
        }
    }

    /** A user id as the metaField, or a few sensors. */
    public record TimeSeries(boolean perUser) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> series =
                    context.collection(doc("timeseries", doc("timeField", "at", "metaField", "source")));
            context.ready();
            if (perUser) {
                context.expect(
                        "timeseries_cardinality",
                        60,
                        evidence -> ScenarioContext.near(evidence, "measurements_per_bucket", 3.6, 0.15));
            }
            ScenarioContext.fill(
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
