package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.MongoServerException;
import com.mongodb.client.MongoCollection;
import java.util.ArrayList;
import java.util.function.IntFunction;
import org.bson.Document;

/** Queries that take a worse plan, and those whose new plan is no worse. */
public final class PlanScenarios {
    /** An agent needs half a minute of the old plan, after the rush of a wave's start. */
    private static final int USUAL_MILLIS = 65_000;

    private static final int WITHIN_SECONDS = 120;
    private static final int PLAN_KILLED = 175;

    private PlanScenarios() {}

    /** Runs a query on a timetable, and returns once it has been running for a while. */
    private static void usually(
            ScenarioContext context, MongoCollection<Document> collection, int millis, IntFunction<Document> filter) {
        context.mayCause("query_scan");
        context.ready();
        context.every(context.about(millis), turn -> {
            try {
                collection.find(filter.apply(turn)).batchSize(1000).into(new ArrayList<>());
            } catch (MongoServerException e) {
                if (e.getCode() != PLAN_KILLED) {
                    throw e;
                }
            }
        });
        pause(context.about(USUAL_MILLIS));
    }

    private static void expect(ScenarioContext context, String cause, String before, String plan) {
        context.expect(
                "plan_regression",
                WITHIN_SECONDS,
                evidence -> cause.equals(evidence.getString("cause"))
                        && evidence.getString("plan_before", "").contains(before)
                        && evidence.getString("plan", "").contains(plan)
                        && "lab-shop".equals(evidence.getString("app_name")));
    }

    /** A look-up that is too quick to be caught loses its only index. */
    public record LostIndex(boolean hidden) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String field = context.name();
            MongoCollection<Document> collection = context.collection();
            ScenarioContext.fill(
                    collection, 0, context.about(50_000), i -> doc("_id", i, field, ScanScenarios.FILTER_VALUE + i));
            String index = collection.createIndex(doc(field, 1));
            usually(context, collection, 200, turn -> doc(field, ScanScenarios.FILTER_VALUE + turn));
            context.db.runCommand(
                    hidden
                            ? doc(
                                    "collMod",
                                    collection.getNamespace().getCollectionName(),
                                    "index",
                                    doc("name", index, "hidden", true))
                            : doc("dropIndexes", collection.getNamespace().getCollectionName(), "index", index));
            expect(context, hidden ? "index_hidden" : "index_dropped", field, "COLLSCAN");
        }
    }

    /**
     * One of two indexes is dropped, and the other leads to this many times the documents. A query that is no worse off
     * is a look-alike.
     */
    public record FallBack(int times) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String narrow = context.name();
            String wide = context.name();
            MongoCollection<Document> collection = context.collection();
            ScenarioContext.fill(
                    collection,
                    0,
                    context.about(48_000),
                    i -> doc("_id", i, narrow, i % 24, wide, i % (24 / times), "open", i % 1009 == 0));
            String index = collection.createIndex(doc(narrow, 1));
            collection.createIndex(doc(wide, 1));
            usually(context, collection, 200, turn -> doc(narrow, turn % 24, wide, turn % (24 / times), "open", true));
            collection.dropIndex(index);
            if (times > 1) {
                expect(context, "index_dropped", narrow, wide);
            }
        }
    }

    /**
     * An index whose first entries all match wins the planner's race, and then goes on through the whole collection. It
     * is new, or the data has changed and the cache been emptied.
     */
    public record FalseStart(boolean newIndex) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String good = context.name();
            String bad = context.name();
            MongoCollection<Document> collection = context.collection();
            // The first thousand hold the bad index back, and the next the good one. Then 150 match.
            ScenarioContext.fill(
                    collection,
                    0,
                    context.about(16_000),
                    i -> doc("_id", i, good, i >= 1000 && i < 1750 ? 1 : 0, bad, i >= 1000 && i < 1600 ? 0 : 1));
            collection.createIndex(doc(good, 1));
            Runnable clearTheWay = () -> collection.deleteMany(doc("_id", doc("$lt", 1000)));
            Runnable build = () -> collection.createIndex(doc(bad, 1));
            (newIndex ? clearTheWay : build).run();
            usually(context, collection, 200, turn -> doc(good, 1, bad, 1));
            (newIndex ? build : clearTheWay).run();
            context.db.runCommand(
                    doc("planCacheClear", collection.getNamespace().getCollectionName()));
            expect(context, newIndex ? "index_created" : "data_or_values", good, bad);
        }
    }

    /** Two indexes are skewed in opposite ways, and the values take turns, so no cached plan lasts. */
    public record Replanning() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String first = context.name();
            String second = context.name();
            MongoCollection<Document> collection = context.collection();
            ScenarioContext.fill(
                    collection,
                    0,
                    context.about(40_000),
                    i -> doc("_id", i, first, i % 40 == 0 ? 1 : 0, second, i % 40 == 0 ? 1 : 0));
            collection.createIndex(doc(first, 1));
            collection.createIndex(doc(second, 1));
            context.ready();
            context.mayCause("query_scan");
            expect(context, "replanning", "", "");
            context.every(
                    50,
                    turn -> collection
                            .find(doc(first, turn / 2 % 2, second, 1 - turn / 2 % 2))
                            .first());
        }
    }

    /** A better index takes a query over, and the query is then run five times as often. */
    public record BetterIndex() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            String narrow = context.name();
            String wide = context.name();
            MongoCollection<Document> collection = context.collection();
            ScenarioContext.fill(
                    collection,
                    0,
                    context.about(24_000),
                    i -> doc("_id", i, narrow, i % 12, wide, i % 6, "open", i % 1009 == 0));
            collection.createIndex(doc(wide, 1));
            IntFunction<Document> filter = turn -> doc(narrow, turn % 12, wide, turn % 6, "open", true);
            usually(context, collection, 300, filter);
            collection.createIndex(doc(narrow, 1));
            context.every(75, turn -> collection.find(filter.apply(turn)).into(new ArrayList<>()));
        }
    }
}
