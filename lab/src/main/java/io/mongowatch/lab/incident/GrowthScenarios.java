package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Documents.doc;
import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNull;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.UpdateOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/** Documents that grow, and documents that only look as if they do. */
public final class GrowthScenarios {
    private GrowthScenarios() {}

    static Document reply() {
        return doc("by", ScenarioContext.text(12), "text", ScenarioContext.text(160));
    }

    static List<Document> replies(int count) {
        return Stream.generate(GrowthScenarios::reply).limit(count).toList();
    }

    /** A collection with one document, which holds the value in a field. */
    record Holder(MongoCollection<Document> collection, Document key, String field) {
        static Holder of(ScenarioContext context, Object value) {
            Holder holder = new Holder(context.collection(), doc("_id", context.id(17)), context.name());
            holder.collection.insertOne(
                    new Document(holder.key).append("title", "t").append(holder.field, value));
            context.mayCause("history_store_growth");
            context.ready();
            return holder;
        }

        void update(String operator, String suffix, Object value) {
            collection.updateOne(key, doc(operator, doc(field + suffix, value)));
        }

        double size() {
            return requireNonNull(collection
                            .aggregate(List.of(doc("$project", doc("n", doc("$bsonSize", "$$ROOT")))))
                            .first())
                    .getInteger("n");
        }

        void expectGrowth(ScenarioContext context, String suffix) {
            double start = size();
            long since = System.nanoTime();
            context.expect("document_growth", 30, evidence -> {
                double size = size();
                return (field + suffix).equals(evidence.getString("field"))
                        && ScenarioContext.near(evidence, "size_bytes", size, 0.05)
                        && ScenarioContext.near(
                                evidence,
                                "seconds_to_limit",
                                (16 * MIB - size) / ((size - start) * 1e9 / (double) (System.nanoTime() - since)),
                                0.2);
            });
        }
    }

    /** A review with 50,000 replies takes more. */
    public record GrowingArray() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            Holder review = Holder.of(context, replies(context.about(48_000)));
            context.mayCause("large_document");
            review.expectGrowth(context, "");
            context.every(context.about(1000), turn -> review.update("$push", "", doc("$each", replies(12))));
        }
    }

    public record GrowingNestedArray() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            Holder holder =
                    Holder.of(context, List.of(doc("list", replies(10)), doc("list", replies(context.about(7000)))));
            holder.expectGrowth(context, ".1.list");
            context.every(context.about(1000), turn -> holder.update("$push", ".1.list", reply()));
        }
    }

    public record GrowingMap() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            Document map = new Document();
            IntStream.range(0, context.about(3000)).forEach(i -> map.append("user" + i, ScenarioContext.text(450)));
            Holder holder = Holder.of(context, map);
            holder.expectGrowth(context, "");
            context.every(
                    context.about(700), turn -> holder.update("$set", ".guest" + turn, ScenarioContext.text(450)));
        }
    }

    public record GrowingString() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            StringBuilder log = new StringBuilder(ScenarioContext.text(context.about(1_300_000)));
            Holder holder = Holder.of(context, log.toString());
            context.mayCause("array_rewrite");
            holder.expectGrowth(context, "");
            context.every(
                    2000,
                    turn -> holder.update(
                            "$set", "", log.append(ScenarioContext.text(2000)).toString()));
        }
    }

    /** An ORM saves the whole array, or the whole document, for each new element. */
    public record OrmSave(boolean replace) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            List<Document> list = new ArrayList<>(replies(context.about(6500)));
            Holder holder = Holder.of(context, list);
            holder.expectGrowth(context, "");
            context.expect(
                    "array_rewrite",
                    60,
                    evidence -> holder.field().equals(evidence.getString("field"))
                            && ScenarioContext.near(evidence, "bytes_per_write", holder.size(), 0.1));
            context.every(2000, turn -> {
                list.addAll(replies(5));
                if (replace) {
                    holder.collection().replaceOne(holder.key(), doc(holder.field(), list));
                } else {
                    holder.update("$set", "", list);
                }
            });
        }
    }

    public record ForgottenLargeDocument() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            MongoCollection<Document> collection = context.collection();
            String field = context.name();
            int size = context.about(10_000_000);
            ScenarioContext.fill(
                    collection,
                    0,
                    20_000,
                    i -> doc("_id", context.id(i), field, ScenarioContext.text(i == 15_000 ? size : 50)));
            context.ready();
            context.expect(
                    "large_document",
                    120,
                    evidence -> field.equals(evidence.getString("field"))
                            && ScenarioContext.near(evidence, "size_bytes", size, 0.05));
        }
    }

    /** 200 pushes to a large document, then a checkpoint. */
    public record HistoryOfLargeDocument() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            context.home("shard2");
            Holder review = Holder.of(context, replies(context.about(48_000)));
            context.mayCause("document_growth", "large_document");
            context.admin(doc("fsync", 1));
            IntStream.range(0, 200).forEach(i -> review.update("$inc", "_views", 1));
            context.admin(doc("fsync", 1));
            context.expect(
                    "history_store_growth",
                    30,
                    evidence -> "large_document_updates".equals(evidence.getString("cause")));
        }
    }

    public record CappedArray(int length) implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            Holder holder = Holder.of(context, replies(length));
            if (length > 1000) {
                context.mayCause("array_rewrite");
            }
            context.every(
                    length > 1000 ? 2000 : 200,
                    turn -> holder.update("$push", "", doc("$each", replies(3), "$slice", -length)));
        }
    }

    public record FillingAndDrainingQueue() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            Holder queue = Holder.of(context, doc("payload", ScenarioContext.text(1_200_000), "jobs", List.of()));
            context.every(1000, turn -> {
                if (turn % 12 == 11) {
                    queue.update("$set", ".jobs", List.of());
                } else {
                    queue.update("$push", ".jobs", doc("$each", replies(20)));
                }
            });
        }
    }

    public record SteadyBigDocument() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            Holder holder = Holder.of(context, replies(context.about(12_000)));
            context.every(1000, turn -> holder.update("$inc", "_views", 1));
        }
    }

    /** The bucket pattern with the right index, and a document per reply, across checkpoints. */
    public record BucketsAndSmallDocuments() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            context.home("shard2");
            MongoCollection<Document> buckets = context.collection();
            MongoCollection<Document> replies = context.collection();
            buckets.createIndex(doc("parent", 1, "count", 1));
            ScenarioContext.fill(buckets, 0, 257, i -> doc("parent", 1, "count", 50));
            context.ready();
            context.every(100, turn -> {
                buckets.updateOne(
                        doc("parent", 1, "count", doc("$lt", 50)),
                        doc("$push", doc("list", reply()), "$inc", doc("count", 1)),
                        new UpdateOptions().upsert(true));
                replies.insertOne(reply());
                if (turn % 300 == 299) {
                    context.admin(doc("fsync", 1));
                }
            });
        }
    }

    public record GridFsFile() implements Scenario {
        @Override
        public void play(ScenarioContext context) {
            context.home("shard1");
            context.ready();
            context.db.getCollection("fs.chunks").insertOne(doc("files_id", 1, "n", 0, "data", new byte[9_000_000]));
        }
    }
}
