package io.mongowatch.parse;

import java.util.Collection;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;

/** Builds BSON from values, so that a name or key never passes through a parser. */
public final class Bson {
    private Bson() {}

    /** A document of alternating names and values. */
    public static BsonDocument doc(Object... pairs) {
        BsonDocument document = new BsonDocument();
        for (int i = 0; i < pairs.length; i += 2) {
            document.append((String) pairs[i], value(pairs[i + 1]));
        }
        return document;
    }

    public static BsonArray array(Object... items) {
        return new BsonArray(Stream.of(items).map(Bson::value).toList());
    }

    private static BsonValue value(Object value) {
        if (value instanceof BsonValue bson) {
            return bson;
        }
        if (value instanceof String text) {
            return new BsonString(text);
        }
        if (value instanceof Integer number) {
            return new BsonInt32(number);
        }
        if (value instanceof Long number) {
            return new BsonInt64(number);
        }
        if (value instanceof Boolean flag) {
            return BsonBoolean.valueOf(flag);
        }
        return array(((Collection<?>) value).toArray());
    }
}
