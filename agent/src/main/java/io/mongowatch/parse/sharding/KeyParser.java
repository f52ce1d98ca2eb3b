package io.mongowatch.parse.sharding;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Key;
import io.mongowatch.model.Probe;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the rows that the probes of shard-key values return. */
public final class KeyParser {
    private KeyParser() {}

    /** Takes a sample's total bytes, and those of its commonest values. */
    public static Answer.CommonValues commonValues(ShardedCollection collection, Reply sample) {
        double total = sample.children("all").stream()
                .mapToDouble(row -> row.number("bytes"))
                .sum();
        Map<Key, Double> shares = new HashMap<>();
        sample.children("top").forEach(row -> shares.put(key(collection, row, "_id"), row.number("bytes") / total));
        return new Answer.CommonValues(collection.namespace(), shares);
    }

    /** The last of a range's first few documents is the likeliest to carry the heavy value. */
    public static Answer.RangeContent rangeContent(
            ShardedCollection collection, Probe.PeekRange range, List<Reply> rows) {
        return new Answer.RangeContent(
                range, rows.isEmpty() ? null : key(collection, rows.get(rows.size() - 1), "key"));
    }

    /** The result of a {@code $count}, which gives no row for zero. */
    public static double count(List<Reply> rows) {
        return Reply.first(rows).numberOr(0, "n");
    }

    /** Takes the mean size of some of a value's documents, and the key by which they are routed. */
    public static Answer.ValueSize valueSize(
            ShardedCollection collection, Key value, double documents, List<Reply> sized) {
        if (documents == 0 || sized.isEmpty()) {
            return new Answer.ValueSize(collection.namespace(), value, value, 0, 0);
        }
        Reply row = sized.get(0);
        return new Answer.ValueSize(
                collection.namespace(),
                value,
                key(collection, row, "routed"),
                documents,
                documents * row.number("bytes"));
    }

    private static Key key(ShardedCollection collection, Reply row, String field) {
        return BsonKey.fromValues(collection.keyFields(), row.value(field));
    }
}
