package io.mongowatch.parse.collection;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** One page of the sweep: its query, and what its rows show. The server sends sizes, and keys unless too long. */
public final class SweepPage {
    private static final int MAX_REPORTED = 20;
    /** Half of the smallest cache that a server can have. */
    private static final long FITS_ANY_CACHE_BYTES = 128 * MIB;

    private final Namespace namespace;
    private final List<String> keyFields;
    private final int limit;
    private final List<Large> found = new ArrayList<>();
    private final List<Long> records = new ArrayList<>();
    private final boolean measuresArrays;
    private List<Extremes.Sized> largest = List.of();
    private Extremes.LongArray longest = Extremes.LongArray.NONE;
    private int rows;
    private double withheldBytes;
    private @Nullable BsonValue lastId;

    private record Large(Key key, double sizeBytes) {}

    /** Measuring arrays takes the server several times as long. */
    public SweepPage(Namespace namespace, @Nullable ShardedCollection sharded, int limit, boolean measuresArrays) {
        this.measuresArrays = measuresArrays;
        this.namespace = namespace;
        this.limit = limit;
        keyFields = Stream.concat(sharded == null ? Stream.empty() : sharded.keyFields().stream(), Stream.of("_id"))
                .distinct()
                .toList();
    }

    public BsonDocument command(@Nullable Key after) {
        // A plain $gt stops at the end of the last key's BSON type; $expr crosses types and still seeks.
        BsonDocument filter = Optional.ofNullable(after)
                .map(key -> doc("$literal", requireNonNull(BsonKey.document(key).get("_id"))))
                .map(id -> doc("$expr", doc("$gt", array("$_id", id))))
                .orElseGet(BsonDocument::new);
        BsonDocument command = firstMatching(filter).append("sort", doc("_id", 1));
        command.getDocument("projection")
                .append("record", doc("$meta", "recordId"))
                .append("size", doc("$bsonSize", "$$ROOT"));
        if (measuresArrays) {
            command.getDocument("projection").append("array", ArrayLengths.LONGEST);
        }
        return command;
    }

    /** A query for the first documents that match, whose rows give the size and key of each large one. */
    public BsonDocument firstMatching(BsonDocument filter) {
        BsonDocument size = doc("$bsonSize", "$$ROOT");
        BsonDocument large = doc(
                "$cond",
                array(
                        doc("$gte", array(size, (long) SweepPass.REPORTED_BYTES)),
                        doc("size", size, "key", BsonKey.valuesOf(keyFields)),
                        "$$REMOVE"));
        return doc("find", namespace.collection(), "filter", filter, "limit", limit)
                .append("projection", doc("_id", 0, "id", BsonKey.unlessTooLong("$_id"), "large", large));
    }

    public void take(Reply sent) {
        Reply row = sent.decoded();
        rows++;
        noteExtremes(row);
        if (row.value("record") instanceof BsonInt64 record) {
            records.add(record.getValue());
        }
        lastId = row.has("id") ? row.value("id") : lastId;
        if (row.has("large", "key")) {
            found.add(new Large(
                    withoutNulls(BsonKey.fromValues(keyFields, row.value("large", "key"))),
                    row.number("large", "size")));
        } else if (row.has("large")) {
            withheldBytes = Math.max(withheldBytes, row.number("large", "size"));
        }
    }

    private void noteExtremes(Reply row) {
        if (row.has("size")
                && (largest.size() < Extremes.MAX_LISTED
                        || row.number("size") > largest.get(largest.size() - 1).sizeBytes())) {
            largest = Extremes.largestOf(Stream.concat(largest.stream(), Stream.of(ExtremesParser.sized(row))));
        }
        if (row.numberOr(0, "array", "n") > longest.length() || row.isTrue("array", "deeper")) {
            longest = longest.or(ArrayLengths.parse(row.child("array")));
        }
    }

    public Extremes extremes(long now) {
        return new Extremes(
                now,
                namespace,
                Extremes.Reach.PART,
                rows,
                largest,
                measuresArrays ? Optional.of(longest) : Optional.empty());
    }

    /** Whether there is more, but the ids are too long to say where it begins. */
    public boolean isCutShort() {
        return rows == limit && lastId == null;
    }

    public int rows() {
        return rows;
    }

    /** An estimate of the storage that its documents lie in. Those whose record ids are close share a page. */
    public double storedBytes(CollectionStats stats) {
        double average = stats.averageDocumentBytes();
        // What fits in the cache is read from disk once, in whatever order its ids lie.
        if (stats.isCached() || stats.dataBytes() <= FITS_ANY_CACHE_BYTES) {
            return rows * average;
        }
        long perPage = (long) Math.max(1, CollectionStats.PAGE_BYTES / Math.max(1, average));
        long pages = records.stream().map(record -> record / perPage).distinct().count();
        return Math.max(rows * average, pages * Math.min(CollectionStats.PAGE_BYTES, perPage * average));
    }

    public List<Answer.DocumentSize> largest(long now) {
        return bySize().limit(MAX_REPORTED)
                .map(large ->
                        new Answer.DocumentSize(now, new DocumentId(namespace, large.key()), large.sizeBytes(), true))
                .toList();
    }

    /**
     * The size of the largest document that {@link #largest} leaves out. If the pass is cut short, one of any size may
     * lie in the rest of the collection.
     */
    public double unreportedBytes() {
        return isCutShort()
                ? DocumentId.LIMIT_BYTES
                : bySize().skip(MAX_REPORTED).mapToDouble(Large::sizeBytes).reduce(withheldBytes, Math::max);
    }

    private Stream<Large> bySize() {
        return found.stream().sorted(Comparator.comparingDouble(large -> -large.sizeBytes()));
    }

    /** Where the next page begins, or empty if the pass ends here. */
    public Optional<Key> nextAfter() {
        return Optional.ofNullable(lastId).filter(id -> rows == limit).map(id -> BsonKey.of(doc("_id", id)));
    }

    /** The stream leaves a missing shard-key field out of a key, and the two must agree. */
    private static Key withoutNulls(Key key) {
        BsonDocument fields = BsonKey.document(key);
        fields.entrySet()
                .removeIf(field -> field.getValue().isNull() && !field.getKey().equals("_id"));
        return BsonKey.of(fields);
    }
}
