package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;

import com.mongodb.client.MongoCollection;
import io.mongowatch.model.DocumentId;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;

/** The same faults as they come from real applications: slow, bursty, or spread over many documents and writes. */
public final class FieldScenarios {
    private FieldScenarios() {}

    /** 300 threads of 1.1 MB and one of 7 MB each gain 2 KB every 20 s. */
    public record ManyGrowingThreads() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> threads = context.collection();
            String field = context.name();
            List<String> posts = Collections.nCopies(3500, "x".repeat(2000));
            IntStream.rangeClosed(0, 300)
                    .forEach(i -> threads.insertOne(doc("_id", i, field, posts.subList(0, i == 150 ? 3500 : 550))));
            context.mayCause("history_store_growth");
            context.ready();
            context.expect(
                    "document_growth",
                    300,
                    evidence -> evidence.getDouble("affected_documents") == 301
                            && evidence.getJsonObject("document_key").getInteger("_id") == 150);
            context.every(
                    20_000 / 301,
                    turn -> threads.updateOne(
                            doc("_id", turn % 301), doc("$push", doc(field, ScenarioContext.text(2000)))));
        }
    }

    /** The document is replaced whole, so only a probe can name the map. */
    public record MapOfManyKeys() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            Document map = new Document();
            IntStream.range(0, 250_000).forEach(i -> map.append("visitor" + i, i));
            GrowthScenarios.Holder holder = GrowthScenarios.Holder.of(context, map);
            context.mayCause("array_rewrite");
            context.expect("document_growth", 60, evidence -> holder.field().equals(evidence.getString("field")));
            context.every(5000, turn -> {
                IntStream.range(0, 200).forEach(i -> map.append("guest" + turn + "_" + i, i));
                holder.collection().replaceOne(holder.key(), doc(holder.field(), map));
            });
        }
    }

    /** Each step inserts a new copy of a conversation: 2 MB, then 100 KB more every 15 s. */
    public record EverLargerCopies() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> steps = context.collection();
            String field = context.name();
            context.ready();
            context.expect(
                    "document_growth",
                    120,
                    evidence -> field.equals(evidence.getString("field"))
                            && ScenarioContext.near(
                                    evidence,
                                    "seconds_to_limit",
                                    (DocumentId.LIMIT_BYTES - evidence.getDouble("size_bytes")) / 100_000 * 15,
                                    0.2));
            context.every(
                    15_000,
                    turn -> steps.insertOne(
                            doc("step", turn, field, Collections.nCopies(200 + 10 * turn, "x".repeat(10_000)))));
        }
    }

    /** The summary gives only a path's first segment, since a later one may be a map's key, shared or not. */
    public record DeepList(boolean underMapKey) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> lists = context.collection();
            List<String> owners = List.of("items", "ann", "bob", "cleo", "dan", "eve");
            for (int i = 0; i < owners.size(); i++) {
                lists.insertOne(doc(
                        "_id",
                        i,
                        "body",
                        doc(
                                "subscribers",
                                doc(owners.get(underMapKey ? i : 0), GrowthScenarios.replies(i == 0 ? 7000 : 3)))));
            }
            context.mayCause("history_store_growth");
            context.ready();
            context.expect(
                    "document_growth",
                    45,
                    evidence -> evidence.getString("summary").endsWith("the field body is growing.")
                            && "body.subscribers.items".equals(evidence.getString("field")));
            context.every(
                    1000,
                    turn -> lists.updateOne(
                            doc("_id", 0), doc("$push", doc("body.subscribers.items", GrowthScenarios.reply()))));
        }
    }

    /** A 150 KB value is saved 15 times a second, or a 200 KB array four times. */
    public record FrequentRewrites(boolean array) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            GrowthScenarios.Holder holder = GrowthScenarios.Holder.of(context, "");
            double bytesPerSecond = array ? 4 * 200_000 : 15 * 150_000;
            context.expect(
                    "array_rewrite",
                    60,
                    evidence -> holder.field().equals(evidence.getString("field"))
                            && evidence.getString("severity").equals(array ? "warning" : "info")
                            && ScenarioContext.near(evidence, "oplog_bytes_per_second", bytesPerSecond, 0.2));
            context.every(
                    array ? 250 : 67,
                    turn -> holder.update(
                            "$set", "", array ? GrowthScenarios.replies(1000) : ScenarioContext.text(150_000)));
        }
    }

    /** A job flushes 3,000 rows every 30 s, nine in ten to one shard. */
    public record LopsidedFlushes() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> rows = context.sharded(doc("region", 1));
            context.splitAndMove(rows, doc("region", 90), "shard2");
            context.ready();
            context.expect(
                    "hot_shard",
                    100,
                    evidence -> ScenarioContext.near(evidence, "share", 0.9, 0.02)
                            && ScenarioContext.near(evidence, "writes_per_second", 100, 0.2)
                            && ScenarioContext.near(evidence, "burst_interval_seconds", 30, 0.2));
            context.every(30_000, turn -> ScenarioContext.fill(rows, 0, 3000, i -> doc("region", i * 37 % 100)));
        }
    }

    /** Each rename of an author rewrites the 250 copies of the name. */
    public record ManySmallRenames() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> posts = context.collection();
            String field = context.name();
            posts.createIndex(doc("author", 1));
            ScenarioContext.fill(posts, 0, 25_000, i -> doc("author", i % 100, field, "first"));
            context.ready();
            context.expect(
                    "fanout_storm",
                    150,
                    evidence -> evidence.getJsonArray("fields").contains(field)
                            && ScenarioContext.near(
                                    evidence, "documents", 250 * evidence.getDouble("operations", 0.0), 0.1));
            context.every(
                    500, turn -> posts.updateMany(doc("author", turn % 100), doc("$set", doc(field, "name" + turn))));
        }
    }
}
