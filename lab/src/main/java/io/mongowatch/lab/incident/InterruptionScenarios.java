package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Await.pause;
import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;

/** Multi-document writes that are stopped half way, in the forms that are hard to see. */
public final class InterruptionScenarios {
    private InterruptionScenarios() {}

    /** A filter of about this size that matches every document. */
    private static Document filter(int bytes) {
        return doc("course", doc("$in", IntStream.range(0, bytes / 9).boxed().toList()));
    }

    /** The same, which also takes the server a few milliseconds for each document. */
    private static Document slowFilter(int bytes) {
        return filter(bytes).append("$where", "sleep(4); return true");
    }

    /** The field of one document is text, so that setting a path beneath it fails there. */
    private static MongoCollection<Document> courses(ScenarioContext context, int count, int odd) {
        MongoCollection<Document> collection = context.collection();
        ScenarioContext.fill(
                collection, 0, count, i -> doc("_id", context.id(i), "course", 7, "info", i == odd ? "none" : doc()));
        context.ready();
        return collection;
    }

    private static void tryTo(Runnable write) {
        try {
            write.run();
        } catch (MongoException e) {
            // The scenario expects the finding that this leads to.
        }
    }

    private static void expectStopped(ScenarioContext context, MongoCollection<Document> collection, String path) {
        long changed = collection.countDocuments(doc(path, 1));
        context.expect(
                "fanout_interrupted",
                30,
                evidence -> evidence.getJsonArray("fields").contains(path)
                        && ScenarioContext.near(
                                evidence,
                                "documents",
                                (double) changed,
                                evidence.getBoolean("estimated", false) ? 0.1 : 0.02)
                        && "lab-shop".equals(evidence.getString("app_name"))
                        && evidence.getBoolean("alerting"));
    }

    /** Its filter is longer than a truncated list of operations shows, and it is too slow to be a burst by itself. */
    public record SlowUntilItsTimeLimit(int seconds) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = courses(context, 20_000, -1);
            tryTo(() -> context.db.runCommand(doc(
                    "update",
                    collection.getNamespace().getCollectionName(),
                    "updates",
                    List.of(doc("q", slowFilter(1500), "u", doc("$set", doc("title", 1)), "multi", true)),
                    "maxTimeMS",
                    1000 * seconds)));
            expectStopped(context, collection, "title");
        }
    }

    /** The log cuts its command inside the filter. */
    public record HugeFilter() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = courses(context, 12_000, 9000);
            tryTo(() -> collection.updateMany(filter(50_000), doc("$set", doc("info.title", 1))));
            expectStopped(context, collection, "info.title");
        }
    }

    public record TwoKilledTogether(int filterBytes) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = courses(context, 20_000, -1);
            List<String> fields = List.of("title", "teacher");
            fields.forEach(field -> context.background(() ->
                    tryTo(() -> collection.updateMany(slowFilter(filterBytes), doc("$set", doc(field, 1))))));
            pause(30_000);
            context.admin(doc("currentOp", 1, "ns", ScenarioContext.namespace(collection), "op", "update"))
                    .getList("inprog", Document.class)
                    .forEach(running -> context.admin(doc("killOp", 1, "op", requireNonNull(running.get("opid")))));
            pause(1000);
            fields.forEach(field -> expectStopped(context, collection, field));
        }
    }

    /** A statement of the {@code bulkWrite} command, which 8.0 added. */
    public record InABulkWrite(boolean fails) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = courses(context, 10_000, fails ? 9000 : -1);
            context.admin(doc(
                    "bulkWrite",
                    1,
                    "ops",
                    List.of(
                            doc(
                                    "update",
                                    0,
                                    "filter",
                                    doc(),
                                    "updateMods",
                                    doc("$set", doc("info.title", 1)),
                                    "multi",
                                    true),
                            doc(
                                    "delete",
                                    0,
                                    "filter",
                                    doc("course", 7, "_id", doc("$lt", context.id(7000))),
                                    "multi",
                                    true)),
                    "nsInfo",
                    List.of(doc("ns", ScenarioContext.namespace(collection)))));
            if (fails) {
                expectStopped(context, collection, "info.title");
            }
        }
    }

    public record FinishedWithAHugeFilter() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            courses(context, 10_000, -1).updateMany(filter(50_000), doc("$set", doc("info.title", 1)));
        }
    }
}
