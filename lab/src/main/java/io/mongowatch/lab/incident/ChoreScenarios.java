package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import java.util.List;
import org.bson.Document;

/** Healthy work that looks like a fault. It is listed, and must never alert. */
public final class ChoreScenarios {
    private ChoreScenarios() {}

    /** A job builds a 3 MB report in 40 s, and stops. */
    public record BuiltReport() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            GrowthScenarios.Holder report = GrowthScenarios.Holder.of(context, List.of());
            context.mayList("document_growth", "history_store_growth");
            context.every(500, turn -> {
                if (turn < 80) {
                    report.update("$push", "", doc("$each", GrowthScenarios.replies(190)));
                }
            });
        }
    }

    public record MinuteOfImport() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> products = context.sharded(doc("_id", 1));
            context.splitAndMove(products, doc("_id", context.id(1000)), "shard2");
            context.ready();
            context.expectUnalerted("hot_shard", 45);
            context.every(
                    1000,
                    turn -> ScenarioContext.fill(
                            products, 2000 + turn * 300, turn < 60 ? 300 : 0, i -> doc("_id", context.id(i))));
        }
    }

    public record WeeklyPurge() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> logins = context.collection();
            ScenarioContext.fill(logins, 0, 70_000, i -> doc("day", i / 10_000));
            context.ready();
            context.expectUnalerted("fanout_storm", 45);
            logins.deleteMany(doc("day", doc("$lt", 6)));
        }
    }

    /** A 2 MB value is saved every five seconds. */
    public record CachedValue() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            GrowthScenarios.Holder cache = GrowthScenarios.Holder.of(context, "");
            context.mayList("array_rewrite", "history_store_growth");
            context.expectContext("array_rewrite", 45);
            context.every(5000, turn -> cache.update("$set", "", ScenarioContext.text(2_000_000)));
        }
    }

    /** Four classes share a collection, and two of them have a number for an id. */
    public record ClassesInOneCollection() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            List<String> ownFields = List.of("salary", "party", "rate", "city");
            ScenarioContext.fill(
                    context.collection(),
                    0,
                    5000,
                    i -> doc("ref", i % 8 < 2 ? (Object) i : "r" + i, ownFields.get(i % 8 < 2 ? i % 2 : 2 + i % 2), 1));
            context.ready();
            context.mayList("schema_drift");
            context.expectContext("schema_drift", 120);
        }
    }

    /** JavaScript stores a whole number as an int. A setting's value has the type that its name calls for. */
    public record TypesMixedByDesign(boolean numbers) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            List<Object> choices = List.of("dark", "en", true, 25, List.of("a"));
            ScenarioContext.fill(
                    context.collection(),
                    0,
                    5000,
                    i -> doc(field, !numbers ? choices.get(i % choices.size()) : i % 25 == 0 ? 0.5 : (Object) i));
            context.ready();
            context.mayList("schema_drift");
            context.expectContext("schema_drift", 120);
        }
    }
}
