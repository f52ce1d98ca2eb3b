package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.collection.CheapSample;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonString;

/** The probes that look at how documents spread over shard-key values. */
public final class KeyProbes {
    private static final int SAMPLE = 1000;
    private static final int COMMON_VALUES = 10;
    private static final int PEEKED = 200;
    private static final int MAX_COUNTED = 2_000_000;

    /** A count reads only the index, in which equal keys take little room. */
    private static final double INDEX_ENTRY_BYTES = 16;

    private final SourceContext context;
    private final ShardedCollection collection;
    private final BsonDocument values;

    /** Fails the probe if the collection is no longer sharded. */
    public KeyProbes(SourceContext context, Namespace namespace) {
        this.context = context;
        this.collection = Optional.ofNullable(context.inventory.sharded().get(namespace))
                .orElseThrow(() -> ServerError.answered(ServerError.NAMESPACE_NOT_FOUND));
        this.values = BsonKey.valuesOf(collection.keyFields());
    }

    public Future<Answer> sample() {
        return whenAffordable(this::drawSample);
    }

    public Future<Answer> peek(Probe.PeekRange range) {
        return whenAffordable(() -> readRange(range));
    }

    public Future<Answer> measure(Key value) {
        return whenAffordable(() -> count(value));
    }

    private Future<Answer> whenAffordable(Supplier<Future<Answer>> probe) {
        return context.ifProbesMayRead(collection.namespace()).compose(allowed -> probe.get());
    }

    private Future<Answer> drawSample() {
        CollectionStats stats = context.inventory
                .last(CollectionStats.class, collection.namespace())
                .orElseThrow(() -> ServerError.answered(ServerError.NAMESPACE_NOT_FOUND));
        return query(
                        rows -> pagesOf(SAMPLE),
                        CheapSample.aggregate(
                                stats,
                                SAMPLE,
                                doc(
                                        "$group",
                                        doc(
                                                "_id",
                                                values,
                                                "n",
                                                doc("$sum", 1),
                                                "bytes",
                                                doc("$sum", doc("$bsonSize", "$$ROOT")))),
                                doc(
                                        "$facet",
                                        doc(
                                                "all",
                                                array(doc("$group", doc("_id", 0, "bytes", doc("$sum", "$bytes")))),
                                                "top",
                                                array(
                                                        doc("$match", doc("n", doc("$gt", 1))),
                                                        doc("$sort", doc("bytes", -1)),
                                                        doc("$limit", COMMON_VALUES))))))
                .map(rows -> {
                    double total = rows.get(0).children("all").stream()
                            .mapToDouble(row -> row.number("bytes"))
                            .sum();
                    Map<Key, Double> shares = new HashMap<>();
                    rows.get(0)
                            .children("top")
                            .forEach(row -> shares.put(
                                    BsonKey.fromValues(collection.keyFields(), row.value("_id")),
                                    row.number("bytes") / total));
                    return new Answer.CommonValues(collection.namespace(), shares);
                });
    }

    /** Index bounds take a chunk's bounds as they are, hashed or not. The last of a few documents is the likeliest to carry the heavy value. */
    private Future<Answer> readRange(Probe.PeekRange range) {
        BsonDocument index = new BsonDocument();
        collection
                .keyFields()
                .forEach(field -> index.append(
                        field, field.equals(collection.hashedField()) ? new BsonString("hashed") : new BsonInt32(1)));
        return query(
                        rows -> pagesOf(rows.size()),
                        doc(
                                "find",
                                collection.namespace().collection(),
                                "hint",
                                index,
                                "min",
                                BsonKey.document(range.min()),
                                "max",
                                BsonKey.document(range.max()),
                                "projection",
                                doc("_id", 0, "key", values),
                                "limit",
                                PEEKED,
                                "batchSize",
                                PEEKED))
                .map(rows -> new Answer.RangeContent(
                        range,
                        rows.isEmpty()
                                ? null
                                : BsonKey.fromValues(
                                        collection.keyFields(),
                                        rows.get(rows.size() - 1).value("key"))));
    }

    /** Counts through mongos, which leaves orphans out where {@code dataSize} would count them twice. */
    private Future<Answer> count(Key value) {
        BsonDocument match = doc("$match", BsonKey.filter(value));
        BsonArray routed = array(collection.keyFields().stream()
                .map(field -> field.equals(collection.hashedField())
                        ? doc("$toHashedIndexKey", "$" + field)
                        : doc("$ifNull", array("$" + field, BsonNull.VALUE)))
                .toArray());
        return query(
                        rows -> INDEX_ENTRY_BYTES * Reply.first(rows).numberOr(0, "n"),
                        aggregate(match, doc("$limit", MAX_COUNTED), doc("$count", "n")))
                .compose(counted -> query(
                                rows -> pagesOf(PEEKED),
                                aggregate(
                                        match,
                                        doc("$limit", PEEKED),
                                        doc(
                                                "$group",
                                                doc(
                                                        "_id",
                                                        0,
                                                        "bytes",
                                                        doc("$avg", doc("$bsonSize", "$$ROOT")),
                                                        "routed",
                                                        doc("$first", doc("$concatArrays", array(routed)))))))
                        .map(sized -> {
                            if (counted.isEmpty() || sized.isEmpty()) {
                                return new Answer.ValueSize(collection.namespace(), value, value, 0, 0);
                            }
                            double documents = counted.get(0).number("n");
                            return new Answer.ValueSize(
                                    collection.namespace(),
                                    value,
                                    BsonKey.fromValues(
                                            collection.keyFields(), sized.get(0).value("routed")),
                                    documents,
                                    documents * sized.get(0).number("bytes"));
                        }));
    }

    private BsonDocument aggregate(BsonDocument... stages) {
        return Commands.aggregate(collection.namespace().collection(), stages);
    }

    /** Shard keys compare bytewise whatever the collection's own collation. */
    private Future<List<Reply>> query(ToDoubleFunction<List<Reply>> storedBytes, BsonDocument command) {
        command.append("collation", doc("locale", "simple"));
        return context.readInBulk(BackgroundBudget.Reader.PROBES, collection.namespace(), command, storedBytes);
    }

    /** The storage that so many documents take if each lies in a page of its own. */
    private double pagesOf(int documents) {
        return context.inventory
                .last(CollectionStats.class, collection.namespace())
                .map(stats -> Math.min(
                        stats.sum(CollectionStats.Part::sizeBytes),
                        documents * Math.max(CollectionStats.PAGE_BYTES, stats.averageDocumentBytes())))
                .orElse(documents * CollectionStats.PAGE_BYTES);
    }
}
