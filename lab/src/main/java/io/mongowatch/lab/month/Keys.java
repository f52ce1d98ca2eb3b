package io.mongowatch.lab.month;

import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.model.Key;
import io.mongowatch.parse.BsonKey;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/** Document keys, written as bytes because a month takes millions. */
final class Keys {
    static final String TENANT = "tenant";

    private static final byte[] PLAIN = bytes(doc("_id", 0L));
    private static final byte[] OF_TENANT = bytes(doc(TENANT, 0L, "_id", 0L));

    private Keys() {}

    static Key of(long id) {
        return new BsonKey(withId(PLAIN, id).array());
    }

    static Key of(long tenant, long id) {
        // The value follows the document's length, the type, and the name with its terminator.
        return new BsonKey(withId(OF_TENANT, id)
                .putLong(4 + 1 + TENANT.length() + 1, tenant)
                .array());
    }

    private static ByteBuffer withId(byte[] template, long id) {
        return ByteBuffer.wrap(template.clone())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(template.length - 1 - Long.BYTES, id);
    }

    private static byte[] bytes(Document key) {
        RawBsonDocument raw = new RawBsonDocument(key.toBsonDocument(), new BsonDocumentCodec());
        return Arrays.copyOf(raw.getBackingArray(), raw.getByteLength());
    }
}
