package io.mongowatch.lab.incident;

import static io.mongowatch.lab.cluster.Docs.doc;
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
public final class Growth {
    private Growth() {}

    static Document reply() {
        return doc("by", Stage.text(12), "text", Stage.text(160));
    }

    static List<Document> replies(int count) {
        return Stream.generate(Growth::reply).limit(count).toList();
    }

    /** A collection with one document, which holds the value in a field. */
    record Holder(MongoCollection<Document> collection, Document key, String field) {
        static Holder of(Stage stage, Object value) {
            Holder holder = new Holder(stage.collection(), doc("_id", stage.id(17)), stage.name());
            holder.collection.insertOne(
                    new Document(holder.key).append("title", "t").append(holder.field, value));
            stage.mayCause("history_store_growth");
            stage.ready();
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

        void expectGrowth(Stage stage, String suffix) {
            double start = size();
            long since = System.nanoTime();
            stage.expect("document_growth", 30, evidence -> {
                double size = size();
                return (field + suffix).equals(evidence.getString("field"))
                        && Stage.near(evidence, "size_bytes", size, 0.05)
                        && Stage.near(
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
        public void play(Stage stage) {
            Holder review = Holder.of(stage, replies(stage.about(48_000)));
            stage.mayCause("large_document");
            review.expectGrowth(stage, "");
            stage.every(stage.about(1000), turn -> review.update("$push", "", doc("$each", replies(12))));
        }
    }

    public record GrowingNestedArray() implements Scenario {
        @Override
        public void play(Stage stage) {
            Holder holder =
                    Holder.of(stage, List.of(doc("list", replies(10)), doc("list", replies(stage.about(7000)))));
            holder.expectGrowth(stage, ".1.list");
            stage.every(stage.about(1000), turn -> holder.update("$push", ".1.list", reply()));
        }
    }

    public record GrowingMap() implements Scenario {
        @Override
        public void play(Stage stage) {
            Document map = new Document();
            IntStream.range(0, stage.about(3000)).forEach(i -> map.append("user" + i, Stage.text(450)));
            Holder holder = Holder.of(stage, map);
            holder.expectGrowth(stage, "");
            stage.every(stage.about(700), turn -> holder.update("$set", ".guest" + turn, Stage.text(450)));
        }
    }

    public record GrowingString() implements Scenario {
        @Override
        public void play(Stage stage) {
            StringBuilder log = new StringBuilder(Stage.text(stage.about(1_300_000)));
            Holder holder = Holder.of(stage, log.toString());
            stage.mayCause("array_rewrite");
            holder.expectGrowth(stage, "");
            stage.every(
                    2000,
                    turn -> holder.update(
                            "$set", "", log.append(Stage.text(2000)).toString()));
        }
    }

    /** An ORM saves the whole array, or the whole document, for each new element. */
    public record OrmSave(boolean replace) implements Scenario {
        @Override
        public void play(Stage stage) {
            List<Document> list = new ArrayList<>(replies(stage.about(6500)));
            Holder holder = Holder.of(stage, list);
            holder.expectGrowth(stage, "");
            stage.expect(
                    "array_rewrite",
                    60,
                    evidence -> holder.field().equals(evidence.getString("field"))
                            && Stage.near(evidence, "bytes_per_write", holder.size(), 0.1));
            stage.every(2000, turn -> {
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
        public void play(Stage stage) {
            MongoCollection<Document> collection = stage.collection();
            String field = stage.name();
            int size = stage.about(10_000_000);
            Stage.fill(collection, 0, 20_000, i -> doc("_id", stage.id(i), field, Stage.text(i == 15_000 ? size : 50)));
            stage.ready();
            stage.expect(
                    "large_document",
                    120,
                    evidence -> field.equals(evidence.getString("field"))
                            && Stage.near(evidence, "size_bytes", size, 0.05));
        }
    }

    /** 200 pushes to a large document, then a checkpoint. */
    public record HistoryOfLargeDocument() implements Scenario {
        @Override
        public void play(Stage stage) {
            stage.home("shard2");
            Holder review = Holder.of(stage, replies(stage.about(48_000)));
            stage.mayCause("document_growth", "large_document");
            stage.admin(doc("fsync", 1));
            IntStream.range(0, 200).forEach(i -> review.update("$inc", "_views", 1));
            stage.admin(doc("fsync", 1));
            stage.expect(
                    "history_store_growth",
                    30,
                    evidence -> "large_document_updates".equals(evidence.getString("cause")));
        }
    }

    public record CappedArray(int length) implements Scenario {
        @Override
        public void play(Stage stage) {
            Holder holder = Holder.of(stage, replies(length));
            if (length > 1000) {
                stage.mayCause("array_rewrite");
            }
            stage.every(
                    length > 1000 ? 2000 : 200,
                    turn -> holder.update("$push", "", doc("$each", replies(3), "$slice", -length)));
        }
    }

    public record FillingAndDrainingQueue() implements Scenario {
        @Override
        public void play(Stage stage) {
            Holder queue = Holder.of(stage, doc("payload", Stage.text(1_200_000), "jobs", List.of()));
            stage.every(1000, turn -> {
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
        public void play(Stage stage) {
            Holder holder = Holder.of(stage, replies(stage.about(12_000)));
            stage.every(1000, turn -> holder.update("$inc", "_views", 1));
        }
    }

    /** The bucket pattern with the right index, and a document per reply, across checkpoints. */
    public record BucketsAndSmallDocuments() implements Scenario {
        @Override
        public void play(Stage stage) {
            stage.home("shard2");
            MongoCollection<Document> buckets = stage.collection();
            MongoCollection<Document> replies = stage.collection();
            buckets.createIndex(doc("parent", 1, "count", 1));
            Stage.fill(buckets, 0, 257, i -> doc("parent", 1, "count", 50));
            stage.ready();
            stage.every(100, turn -> {
                buckets.updateOne(
                        doc("parent", 1, "count", doc("$lt", 50)),
                        doc("$push", doc("list", reply()), "$inc", doc("count", 1)),
                        new UpdateOptions().upsert(true));
                replies.insertOne(reply());
                if (turn % 300 == 299) {
                    stage.admin(doc("fsync", 1));
                }
            });
        }
    }

    public record GridFsFile() implements Scenario {
        @Override
        public void play(Stage stage) {
            stage.home("shard1");
            stage.ready();
            stage.db.getCollection("fs.chunks").insertOne(doc("files_id", 1, "n", 0, "data", new byte[9_000_000]));
        }
    }
}
