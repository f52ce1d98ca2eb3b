package io.mongowatch.parse.ftdc;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonArray;
import org.bson.BsonBinaryReader;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonTimestamp;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.codecs.BsonValueCodec;
import org.bson.codecs.DecoderContext;

/**
 * A document, and the places in it that hold a metric, in the order of the file. A name may occur twice, so the places
 * are found as the bytes are read. Damaged bytes end in a {@link RuntimeException}.
 */
final class MetricTree {
    private static final int MAX_DEPTH = 50;
    private static final int MAX_VALUES = 200_000;
    private static final BsonValueCodec CODEC = new BsonValueCodec();
    private static final DecoderContext CONTEXT = DecoderContext.builder().build();

    final BsonDocument root = new BsonDocument();
    final List<Place> places = new ArrayList<>();
    private final ByteBuffer bytes;
    private int values;

    /** One value of the document, which can be replaced by that of a later sample. */
    record Place(BsonValue first, Consumer<BsonValue> replace) {
        /** The metrics that it stands for. A timestamp is its seconds and then its increment. */
        long[] metrics() {
            return switch (first.getBsonType()) {
                case BOOLEAN -> new long[] {first.asBoolean().getValue() ? 1 : 0};
                case DATE_TIME -> new long[] {first.asDateTime().getValue()};
                case TIMESTAMP ->
                    new long[] {
                        Integer.toUnsignedLong(first.asTimestamp().getTime()),
                        Integer.toUnsignedLong(first.asTimestamp().getInc())
                    };
                default -> new long[] {((BsonNumber) first).longValue()};
            };
        }

        void set(long metric, long increment) {
            replace.accept(
                    switch (first.getBsonType()) {
                        case BOOLEAN -> BsonBoolean.valueOf(metric != 0);
                        case DATE_TIME -> new BsonDateTime(metric);
                        case TIMESTAMP -> new BsonTimestamp((int) metric, (int) increment);
                        default -> new BsonInt64(metric);
                    });
        }
    }

    /** Reads one document, and leaves the buffer after it. */
    MetricTree(ByteBuffer bytes) {
        this.bytes = bytes.order(ByteOrder.LITTLE_ENDIAN);
        try (BsonBinaryReader reader = new BsonBinaryReader(bytes)) {
            read(reader, root, 0);
        }
    }

    private void read(BsonBinaryReader reader, BsonDocument document, int depth) {
        reader.readStartDocument();
        while (reader.readBsonType() != BsonType.END_OF_DOCUMENT) {
            String name = reader.readName();
            readValue(reader, value -> document.put(name, value), depth);
        }
        reader.readEndDocument();
    }

    private void read(BsonBinaryReader reader, BsonArray array, int depth) {
        reader.readStartArray();
        while (reader.readBsonType() != BsonType.END_OF_DOCUMENT) {
            int index = array.size();
            array.add(BsonNull.VALUE);
            readValue(reader, value -> array.set(index, value), depth);
        }
        reader.readEndArray();
    }

    private void readValue(BsonBinaryReader reader, Consumer<BsonValue> place, int depth) {
        if (depth > MAX_DEPTH || ++values > MAX_VALUES) {
            throw new IllegalArgumentException("too large");
        }
        switch (reader.getCurrentBsonType()) {
            case DOCUMENT -> {
                BsonDocument document = new BsonDocument();
                place.accept(document);
                read(reader, document, depth + 1);
            }
            case ARRAY -> {
                BsonArray array = new BsonArray();
                place.accept(array);
                read(reader, array, depth + 1);
            }
            case INT32, INT64, DOUBLE, DECIMAL128, BOOLEAN, DATE_TIME, TIMESTAMP -> {
                BsonValue value = CODEC.decode(reader, CONTEXT);
                place.accept(value);
                places.add(new Place(value, place));
            }
            case STRING, BINARY -> {
                // The library would make room for whatever length is claimed.
                if (bytes.getInt(bytes.position()) > bytes.remaining()) {
                    throw new IllegalArgumentException("cut short");
                }
                place.accept(CODEC.decode(reader, CONTEXT));
            }
            default -> reader.skipValue();
        }
    }
}
