package io.mongowatch.parse;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.Key;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.zip.CRC32C;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;
import org.jspecify.annotations.Nullable;

/** A key held as its own BSON bytes, which keeps it small and detached from the batch that it came in. */
public final class BsonKey implements Key {
    /** Relaxed JSON would print a long and a whole double alike, and lose a long's last digits in JavaScript. */
    private static final JsonWriterSettings TYPED = JsonWriterSettings.builder()
            .outputMode(JsonMode.RELAXED)
            .int64Converter((value, out) -> {
                out.writeStartObject();
                out.writeString("$numberLong", value.toString());
                out.writeEndObject();
            })
            .doubleConverter((value, out) -> {
                out.writeStartObject();
                out.writeString("$numberDouble", value.toString());
                out.writeEndObject();
            })
            .build();

    private static final BsonDocumentCodec CODEC = new BsonDocumentCodec();

    /** Stands in for a key that is too long to keep. */
    public static final BsonKey WITHHELD = of(new BsonDocument());

    private final byte[] bytes;

    /** Zero until it is first asked for. */
    private int hash;

    public BsonKey(byte[] bytes) {
        this.bytes = bytes;
    }

    public static BsonKey of(BsonDocument document) {
        RawBsonDocument raw = document instanceof RawBsonDocument given ? given : new RawBsonDocument(document, CODEC);
        return new BsonKey(Arrays.copyOfRange(
                raw.getBackingArray(), raw.getByteOffset(), raw.getByteOffset() + raw.getByteLength()));
    }

    public static BsonKey parse(String json) {
        return of(BsonDocument.parse(json));
    }

    public static BsonDocument document(Key key) {
        return new RawBsonDocument(((BsonKey) key).bytes).decode(CODEC);
    }

    /** A filter for exactly this key, in which no value can be read as an operator. */
    public static BsonDocument filter(Key key) {
        BsonDocument filter = new BsonDocument();
        document(key).forEach((field, value) -> filter.append(field, doc("$eq", value)));
        return filter;
    }

    /** An expression for the values of some fields, as an array with null for a missing one. Long ones are withheld. */
    public static BsonDocument valuesOf(List<String> fields) {
        return unlessTooLong(array(fields.stream()
                .map(field -> doc("$ifNull", array("$" + field, BsonNull.VALUE)))
                .toArray()));
    }

    /** An expression that is missing where its value would be longer than a key may be. */
    public static BsonDocument unlessTooLong(Object expression) {
        return doc(
                "$cond",
                array(doc("$lte", array(doc("$bsonSize", doc("v", expression)), MAX_BYTES)), expression, "$$REMOVE"));
    }

    /**
     * The key made of the fields and the array that {@link #valuesOf} gave for them. It fails the read if they were
     * withheld.
     */
    public static BsonKey fromValues(List<String> fields, @Nullable BsonValue values) {
        if (values == null || !values.isArray()) {
            throw new MissingField("a key is longer than " + BYTES.format(MAX_BYTES));
        }
        BsonDocument key = new BsonDocument();
        Iterator<BsonValue> each = values.asArray().iterator();
        fields.forEach(field -> key.append(field, each.next()));
        return of(key);
    }

    /** Its own array, which the caller must not change. */
    public byte[] bytes() {
        return bytes;
    }

    @Override
    public String json() {
        return new RawBsonDocument(bytes).toJson(TYPED);
    }

    @Override
    public Key project(List<String> fields) {
        BsonDocument whole = document(this);
        BsonDocument part = new BsonDocument();
        fields.forEach(field -> part.append(field, whole.get(field, BsonNull.VALUE)));
        return of(part);
    }

    /** This is asked of every write, so a key is decoded only once the bytes of the id have been found in it. */
    @Override
    public boolean hasId(Key id) {
        byte[] wanted = ((BsonKey) id).bytes;
        // A document is its length, its fields and a closing zero.
        int end = wanted.length - 1;
        int length = end - Integer.BYTES;
        for (int at = Integer.BYTES; at + length < bytes.length; at++) {
            if (bytes[at + length - 1] == wanted[end - 1]
                    && Arrays.equals(bytes, at, at + length, wanted, Integer.BYTES, end)) {
                return bytes.length == wanted.length || Key.super.hasId(id);
            }
        }
        return false;
    }

    @Override
    public int sizeBytes() {
        return bytes.length;
    }

    @Override
    public int compareTo(Key other) {
        return BsonOrder.compare(document(this), document(other));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BsonKey key && Arrays.equals(bytes, key.bytes);
    }

    /**
     * Counters and ObjectIds differ only in neighbouring bytes, on which {@link Arrays#hashCode} collides all the time.
     */
    @Override
    public int hashCode() {
        if (hash == 0) {
            CRC32C sum = new CRC32C();
            sum.update(bytes, 0, bytes.length);
            hash = (int) sum.getValue();
        }
        return hash;
    }

    /** Hides the value, so that a key cannot reach a log by accident. */
    @Override
    public String toString() {
        return "[key]";
    }
}
