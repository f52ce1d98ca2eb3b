package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import java.util.ArrayList;
import java.util.List;
import org.bson.Document;

/** Reads that examine far more than they find, and whose cure is a rewrite. */
public final class RewriteScenarios {
    private static final int WITHIN_SECONDS = 100;

    private RewriteScenarios() {}

    private static MongoCollection<Document> indexed(ScenarioContext context, String field, int count) {
        MongoCollection<Document> collection = context.collection();
        ScenarioContext.fill(
                collection, 0, count, i -> doc("_id", i, field, ScanScenarios.FILTER_VALUE + i, "total", i));
        collection.createIndex(doc(field, 1));
        return collection;
    }

    private static void expect(ScenarioContext context, String rewrite) {
        context.expect(
                "query_scan",
                WITHIN_SECONDS,
                evidence -> rewrite.equals(evidence.getString("rewrite")) && !evidence.containsKey("suggested_index"));
    }

    public record JoinByExpression() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> foreign = indexed(context, field, context.about(15_000));
            MongoCollection<Document> local = context.collection();
            ScenarioContext.fill(local, 0, 100, i -> doc("_id", i, "wanted", List.of(ScanScenarios.FILTER_VALUE + i)));
            Document join = doc(
                    "from", foreign.getNamespace().getCollectionName(),
                    "let", doc("wanted", "$wanted"),
                    "pipeline", List.of(doc("$match", doc("$expr", doc("$in", List.of("$" + field, "$$wanted"))))),
                    "as", "joined");
            context.ready();
            expect(context, "join_by_expression");
            context.every(
                    2000,
                    turn -> local.aggregate(List.of(doc("$match", doc("_id", doc("$lt", 15))), doc("$lookup", join)))
                            .into(new ArrayList<>()));
        }
    }

    public record PagesBySkip() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> collection = indexed(context, field, 80_000);
            int first = context.about(60_000);
            context.ready();
            expect(context, "skip");
            context.every(
                    300,
                    turn -> collection
                            .find()
                            .sort(doc(field, 1))
                            .skip(first + 10 * turn)
                            .limit(100)
                            .into(new ArrayList<>()));
        }
    }

    public record UnanchoredRegex() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> collection = indexed(context, field, context.about(20_000));
            context.ready();
            expect(context, "unanchored_regex");
            context.every(
                    250,
                    turn -> collection
                            .find(doc(field, doc("$regex", "filter" + (10_000 + turn))))
                            .into(new ArrayList<>()));
        }
    }

    /** It returns all that it walks, in many batches or in one. */
    public record ExportByRegex(int batchSize) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> collection = indexed(context, field, context.about(20_000));
            context.ready();
            context.every(
                    1500,
                    turn -> collection
                            .find(doc(field, doc("$regex", "filter")))
                            .batchSize(batchSize)
                            .forEach(each -> {}));
        }
    }

    public record TotalOnEveryPageView() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = indexed(context, context.name(), context.about(30_000));
            context.ready();
            expect(context, "summary");
            context.every(
                    250,
                    turn -> collection
                            .aggregate(List.of(doc("$group", doc("_id", 0, "sum", doc("$sum", "$total")))))
                            .first());
        }
    }
}
