package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;

/**
 * A TTL index, and the pipelines that count through it.
 *
 * @param name empty for a time series or a clustered collection, which expire without an index
 */
public record TtlIndex(String name, String path, double seconds, BsonDocument partialFilter, boolean hidden) {
    private static final BsonDocument ONLY_A_DATE = BsonDocument.parse("""
            {$set: {oldest: {$cond: [{$eq: [{$type: "$oldest"}, "date"]}, "$oldest", "$$REMOVE"]}}}""");

    /** Those among the rows of {@code listIndexes} that expire documents. */
    public static List<TtlIndex> among(List<Reply> indexes) {
        return indexes.stream()
                .filter(index -> index.numberOr(-1, "expireAfterSeconds") >= 0
                        && index.child("key").bson().size() == 1
                        && !index.isTrue("clustered"))
                .map(index -> new TtlIndex(
                        index.text("name"),
                        index.child("key").bson().getFirstKey(),
                        index.number("expireAfterSeconds"),
                        index.child("partialFilterExpression").bson(),
                        index.isTrue("hidden")))
                .toList();
    }

    public static boolean isClustered(List<Reply> indexes) {
        return indexes.stream().anyMatch(index -> index.isTrue("clustered"));
    }

    /** The expiry in a collection's own options, if any. A bucket goes once its newest possible time has expired. */
    public static Stream<TtlIndex> ofCollection(Reply options) {
        Reply series = options.child("timeseries");
        String path = series.has("timeField") ? series.text("timeField") : "_id";
        return options.optional("expireAfterSeconds").stream()
                .map(seconds -> seconds + series.numberOr(0, "bucketMaxSpanSeconds"))
                .mapToObj(seconds -> new TtlIndex("", path, seconds, doc(), false));
    }

    /** Counts the documents dated before a time on the server's clock, up to a limit. */
    public List<BsonDocument> countBefore(long millis, int limit) {
        return count(doc("$lt", new BsonDateTime(millis)), limit);
    }

    /** Counts those that never expire, since they hold a string or a number in place of a date. */
    public List<BsonDocument> countUndated(int limit) {
        return count(doc("$type", array("string", "number")), limit);
    }

    private List<BsonDocument> count(BsonDocument test, int limit) {
        BsonDocument match = doc("$match", doc("$and", array(doc(path, test), partialFilter)));
        BsonDocument cut = doc("$limit", limit);
        BsonDocument group = doc(
                "$group", doc("_id", 0, "documents", doc("$sum", 1), "oldest", doc("$min", doc("$min", "$" + path))));
        // Without an index the storage order is that of time, and a time series would unpack every bucket for a sort.
        return name.isEmpty()
                ? List.of(match, cut, group, ONLY_A_DATE)
                : List.of(match, doc("$sort", doc(path, 1)), cut, group, ONLY_A_DATE);
    }

    public static double documents(List<Reply> counted) {
        return Reply.first(counted).numberOr(0, "documents");
    }

    /** How long before a time the oldest of those counted is dated, or zero if there is none. */
    public static double secondsBefore(long millis, List<Reply> counted) {
        return Reply.first(counted).value("oldest") instanceof BsonDateTime oldest
                ? (millis - oldest.getValue()) / 1000.0
                : 0;
    }
}
