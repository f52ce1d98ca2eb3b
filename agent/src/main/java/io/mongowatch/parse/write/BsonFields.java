package io.mongowatch.parse.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.bson.RawBsonDocument;

/**
 * Steps through the fields of a BSON document where it lies. A value is passed over by its length, and read only if
 * asked for.
 */
final class BsonFields {
    static final byte STRING = 0x02;
    static final byte DOCUMENT = 0x03;
    static final byte ARRAY = 0x04;
    static final byte INT32 = 0x10;

    private static final byte BINARY = 0x05;
    private static final byte BOOLEAN = 0x08;
    private static final byte DATE = 0x09;

    private static final byte TIMESTAMP = 0x11;
    private static final byte INT64 = 0x12;
    private static final int MAX_TEXT_BYTES = 4096;

    final byte[] bytes;
    byte type;

    /** Where the present field's name begins, where its value begins, and where that ends. */
    int name;

    int value;
    int valueEnd;

    private final int end;

    /** The document that begins at {@code start}, and must end by {@code limit}. */
    BsonFields(byte[] bytes, int start, int limit) {
        this.bytes = bytes;
        int size = limit - start < 5 ? 0 : int32(bytes, start);
        if (size < 5 || size > limit - start || bytes[start + size - 1] != 0) {
            throw new UnknownForm();
        }
        end = start + size - 1;
        valueEnd = start + 4;
    }

    /** The fields of the cursor in a reply. */
    static BsonFields cursorOf(RawBsonDocument reply) {
        BsonFields top = new BsonFields(
                reply.getBackingArray(), reply.getByteOffset(), reply.getByteOffset() + reply.getByteLength());
        require(top.seek("cursor"));
        return top.document();
    }

    /** Whether this field of a cursor holds its documents. */
    boolean isBatch() {
        return is("firstBatch") || is("nextBatch");
    }

    /** Moves to the next field, if there is one. */
    boolean next() {
        if (valueEnd >= end) {
            return false;
        }
        type = bytes[valueEnd];
        name = valueEnd + 1;
        value = textEnd(name);
        int size = sizeOfValue();
        if (size < 0 || size > end - value) {
            throw new UnknownForm();
        }
        valueEnd = value + size;
        return true;
    }

    /** Moves to the next field of this name, if there is one. */
    boolean seek(String wanted) {
        while (next()) {
            if (is(wanted)) {
                return true;
            }
        }
        return false;
    }

    /** The document's closing zero ends any search. */
    private int textEnd(int from) {
        if (from > end) {
            throw new UnknownForm();
        }
        int at = from;
        while (bytes[at] != 0) {
            at++;
        }
        return at + 1;
    }

    private int sizeOfValue() {
        return switch (type) {
            case 0x06, 0x0A, 0x7F, -1 -> 0;
            case BOOLEAN -> 1;
            case INT32 -> 4;
            case 0x01, DATE, TIMESTAMP, INT64 -> 8;
            case 0x07 -> 12;
            case 0x13 -> 16;
            case DOCUMENT, ARRAY, 0x0F -> statedSize();
            case STRING, 0x0D, 0x0E -> statedSize() + 4;
            case BINARY -> statedSize() + 5;
            case 0x0C -> statedSize() + 16;
            case 0x0B -> textEnd(textEnd(value)) - value;
            default -> throw new UnknownForm();
        };
    }

    private int statedSize() {
        int size = end - value < 4 ? -1 : int32(bytes, value);
        if (size < 0) {
            throw new UnknownForm();
        }
        return size;
    }

    int nameLength() {
        return value - name - 1;
    }

    /** Whether the field has this name, which must be ASCII. */
    boolean is(String wanted) {
        if (nameLength() != wanted.length()) {
            return false;
        }
        for (int i = 0; i < wanted.length(); i++) {
            if (bytes[name + i] != wanted.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    int valueBytes() {
        return valueEnd - value;
    }

    BsonFields document() {
        require(type == DOCUMENT);
        return new BsonFields(bytes, value, valueEnd);
    }

    BsonFields array() {
        require(type == ARRAY);
        return new BsonFields(bytes, value, valueEnd);
    }

    boolean isTrue() {
        return type == BOOLEAN && bytes[value] != 0;
    }

    /** An integer, a date or a timestamp. */
    long number() {
        require(type == INT32 || type == INT64 || type == DATE || type == TIMESTAMP);
        return type == INT32 ? int32(bytes, value) : int64(value);
    }

    /** The first eight bytes of a binary value. */
    long binaryPrefix() {
        require(type == BINARY && valueBytes() >= 13);
        return int64(value + 5);
    }

    /** A short string, such as a collection's name or a path that the server has cut. */
    String text() {
        require(valueBytes() < MAX_TEXT_BYTES);
        return textStart(MAX_TEXT_BYTES);
    }

    String textStart(int maxBytes) {
        require(type == STRING && valueBytes() >= 5);
        return new String(bytes, value + 4, Math.min(maxBytes, valueBytes() - 5), UTF_8);
    }

    /** The text of the next field of this name, or an empty one. */
    String textOf(String wanted) {
        return seek(wanted) && type == STRING ? text() : "";
    }

    static void require(boolean known) {
        if (!known) {
            throw new UnknownForm();
        }
    }

    private long int64(int at) {
        return Integer.toUnsignedLong(int32(bytes, at)) | ((long) int32(bytes, at + 4) << 32);
    }

    static int int32(byte[] bytes, int at) {
        return int16(bytes, at) | (int16(bytes, at + 2) << 16);
    }

    /** The quick compiler inlines only methods as short as this. */
    private static int int16(byte[] bytes, int at) {
        return (bytes[at] & 0xFF) | ((bytes[at + 1] & 0xFF) << 8);
    }
}
