package io.mongowatch.source.sharding;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.sharding.KeyParser;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.collection.CheapSample;
import io.vertx.core.Future;
import java.util.Optional;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonNull;

/** The probes that look at how documents spread over shard-key values. */
public final class KeyProbes {
    private static final int SAMPLE = 1000;
    private static final int PEEKED = 200;
    private static final int MAX_COUNTED = 2_000_000;

    /** A count reads only the index, in which equal keys take little room. */
    private static final double INDEX_ENTRY_BYTES = 16;

    private static final BsonDocument SIZE = doc("$bsonSize", "$$ROOT");
    private static final BsonDocument TOTAL_AND_TOP = BsonDocument.parse("""
            {$facet: {all: [{$group: {_id: 0, bytes: {$sum: "$bytes"}}}],
              top: [{$match: {n: {$gt: 1}}}, {$sort: {bytes: -1}}, {$limit: 10}]}}""");

    private final Inventory inventory;
    private final CollectionReads reads;

    public KeyProbes(Inventory inventory, CollectionReads reads) {
        this.inventory = inventory;
        this.reads = reads;
    }

    public Future<Answer.CommonValues> sample(Probe.SampleKeys probe) {
        ShardedCollection collection = sharded(probe.subject());
        BsonDocument values = BsonKey.valuesOf(collection.keyFields());
        BsonDocument byValue = doc("$group", doc("_id", values, "n", doc("$sum", 1), "bytes", doc("$sum", SIZE)));
        return admit(collection)
                .compose(read -> {
                    CollectionStats stats = stats(collection).orElseThrow(KeyProbes::gone);
                    return read.list(
                            bytewise(CheapSample.aggregate(stats, SAMPLE, byValue, TOTAL_AND_TOP)),
                            rows -> pagesOf(collection, SAMPLE));
                })
                .map(rows -> KeyParser.commonValues(collection, rows.get(0)));
    }

    /** Index bounds take a chunk's bounds as they are, hashed or not. */
    public Future<Answer.RangeContent> peek(Probe.PeekRange range) {
        ShardedCollection collection = sharded(range.subject());
        BsonDocument index = new BsonDocument();
        for (String field : collection.keyFields()) {
            index.putAll(doc(field, field.equals(collection.hashedField()) ? "hashed" : 1));
        }
        BsonDocument command = doc("find", collection.namespace().collection(), "limit", PEEKED, "batchSize", PEEKED)
                .append("hint", index)
                .append("min", BsonKey.document(range.min()))
                .append("max", BsonKey.document(range.max()))
                .append("projection", doc("_id", 0, "key", BsonKey.valuesOf(collection.keyFields())));
        return admit(collection)
                .compose(read -> read.list(bytewise(command), rows -> pagesOf(collection, rows.size())))
                .map(rows -> KeyParser.rangeContent(collection, range, rows));
    }

    /** Counts through mongos, which leaves orphans out where {@code dataSize} would count them twice. */
    public Future<Answer.ValueSize> measure(Probe.MeasureValue probe) {
        ShardedCollection collection = sharded(probe.subject());
        String name = collection.namespace().collection();
        BsonDocument match = doc("$match", BsonKey.filter(probe.value()));
        BsonArray routed = array(collection.keyFields().stream()
                .map(field -> field.equals(collection.hashedField())
                        ? doc("$toHashedIndexKey", "$" + field)
                        : doc("$ifNull", array("$" + field, BsonNull.VALUE)))
                .toArray());
        BsonDocument mean =
                doc("_id", 0, "bytes", doc("$avg", SIZE), "routed", doc("$first", doc("$concatArrays", array(routed))));
        BsonDocument count = Commands.aggregate(name, match, doc("$limit", MAX_COUNTED), doc("$count", "n"));
        BsonDocument size = Commands.aggregate(name, match, doc("$limit", PEEKED), doc("$group", mean));
        return admit(collection)
                .compose(read -> read.list(bytewise(count), rows -> INDEX_ENTRY_BYTES * KeyParser.count(rows))
                        .map(KeyParser::count)
                        .compose(documents -> read.list(bytewise(size), rows -> pagesOf(collection, PEEKED))
                                .map(sized -> KeyParser.valueSize(collection, probe.value(), documents, sized))));
    }

    /** Fails the probe if the collection is no longer sharded. */
    private ShardedCollection sharded(Namespace namespace) {
        return Optional.ofNullable(inventory.sharded().get(namespace)).orElseThrow(KeyProbes::gone);
    }

    private static ServerError gone() {
        return ServerError.answered(ServerError.NAMESPACE_NOT_FOUND);
    }

    private Future<CollectionReads.BulkRead> admit(ShardedCollection collection) {
        return reads.admitProbe(collection.namespace());
    }

    /** Shard keys compare bytewise whatever the collection's own collation. */
    private static BsonDocument bytewise(BsonDocument command) {
        return command.append("collation", doc("locale", "simple"));
    }

    private Optional<CollectionStats> stats(ShardedCollection collection) {
        return inventory.last(CollectionStats.class, collection.namespace());
    }

    /** The storage that so many documents take if each lies in a page of its own. */
    private double pagesOf(ShardedCollection collection, int documents) {
        return stats(collection)
                .map(stats -> Math.min(
                        stats.sum(CollectionStats.Part::sizeBytes),
                        documents * Math.max(CollectionStats.PAGE_BYTES, stats.averageDocumentBytes())))
                .orElse(documents * CollectionStats.PAGE_BYTES);
    }
}
