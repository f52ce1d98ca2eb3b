package io.mongowatch.mongo;

import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** A server document, read by path. What is missing or of another type reads as NaN, empty or false. */
public record Reply(BsonDocument bson) {
    public static final Reply EMPTY = new Reply(new BsonDocument());

    public @Nullable BsonValue value(String... path) {
        BsonValue at = bson;
        for (String name : path) {
            at = at != null && at.isDocument() ? at.asDocument().get(name) : null;
        }
        return at;
    }

    public boolean has(String... path) {
        return value(path) != null;
    }

    public Reply child(String... path) {
        return value(path) instanceof BsonDocument document ? new Reply(document) : EMPTY;
    }

    public double number(String... path) {
        BsonValue value = value(path);
        return value != null && value.isNumber() ? value.asNumber().doubleValue() : Double.NaN;
    }

    /** For a setting or count that the server leaves out when it has its default. */
    public double numberOr(double fallback, String... path) {
        double number = number(path);
        return Double.isNaN(number) ? fallback : number;
    }

    public String text(String... path) {
        return value(path) instanceof BsonString text ? text.getValue() : "";
    }

    public boolean isTrue(String... path) {
        return BsonBoolean.TRUE.equals(value(path));
    }

    /** A date or timestamp in milliseconds on the server's clock. */
    public double millis(String... path) {
        BsonValue value = value(path);
        if (value instanceof BsonTimestamp timestamp) {
            return Integer.toUnsignedLong(timestamp.getTime()) * 1000.0;
        }
        return value instanceof BsonDateTime date ? (double) date.getValue() : Double.NaN;
    }

    public List<Reply> children(String... path) {
        return items(path)
                .filter(BsonValue::isDocument)
                .map(item -> new Reply(item.asDocument()))
                .toList();
    }

    public List<String> texts(String... path) {
        return items(path)
                .filter(BsonValue::isString)
                .map(item -> item.asString().getValue())
                .toList();
    }

    /** The documents of a cursor reply. */
    public List<Reply> batch() {
        return children("cursor", has("cursor", "firstBatch") ? "firstBatch" : "nextBatch");
    }

    private Stream<BsonValue> items(String... path) {
        return value(path) instanceof BsonArray items ? items.getValues().stream() : Stream.empty();
    }
}
