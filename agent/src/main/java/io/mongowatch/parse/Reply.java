package io.mongowatch.parse;

import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.jspecify.annotations.Nullable;

/**
 * A server document, read by path. A text, list or flag that is missing reads as empty or false; for a number, the
 * caller says what that means.
 */
public record Reply(BsonDocument bson) {
    public static final Reply EMPTY = new Reply(new BsonDocument());
    private static final BsonDocumentCodec CODEC = new BsonDocumentCodec();

    public @Nullable BsonValue value(String... path) {
        BsonValue at = bson;
        for (String name : path) {
            at = at != null && at.isDocument() ? at.asDocument().get(name) : null;
        }
        return at;
    }

    /** The same, for one that is asked many times. In a reply as it came, each question reads it from its start. */
    public Reply decoded() {
        return bson instanceof RawBsonDocument raw ? new Reply(raw.decode(CODEC)) : this;
    }

    public boolean has(String... path) {
        return value(path) != null;
    }

    public Reply child(String... path) {
        return value(path) instanceof BsonDocument document ? new Reply(document) : EMPTY;
    }

    /** For a figure that a server may leave out. */
    public OptionalDouble optional(String... path) {
        BsonValue value = value(path);
        return value != null && value.isNumber()
                ? OptionalDouble.of(value.asNumber().doubleValue())
                : OptionalDouble.empty();
    }

    /** Fails the read if the figure is missing. */
    public double number(String... path) {
        return optional(path).orElseThrow(() -> MissingField.at(path));
    }

    /** The sum of several fields, if all are there. */
    public OptionalDouble sum(String... names) {
        return Stream.of(names).allMatch(name -> optional(name).isPresent())
                ? OptionalDouble.of(Stream.of(names).mapToDouble(this::number).sum())
                : OptionalDouble.empty();
    }

    /** For a setting or count that the server leaves out when it has its default. */
    public double numberOr(double fallback, String... path) {
        return optional(path).orElse(fallback);
    }

    public String text(String... path) {
        return value(path) instanceof BsonString text ? text.getValue() : "";
    }

    public boolean isTrue(String... path) {
        return BsonBoolean.TRUE.equals(value(path));
    }

    /** A date or timestamp in milliseconds on the server's clock. Fails the read if it is missing. */
    public long millis(String... path) {
        BsonValue value = value(path);
        if (value instanceof BsonTimestamp timestamp) {
            return Integer.toUnsignedLong(timestamp.getTime()) * 1000;
        }
        if (value instanceof BsonDateTime date) {
            return date.getValue();
        }
        throw MissingField.at(path);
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

    /** The first of the rows, or an empty reply. */
    public static Reply first(List<Reply> rows) {
        return rows.isEmpty() ? EMPTY : rows.get(0);
    }
}
