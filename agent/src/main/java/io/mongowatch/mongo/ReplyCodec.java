package io.mongowatch.mongo;

import org.bson.BsonBinaryReader;
import org.bson.BsonReader;
import org.bson.RawBsonDocument;
import org.bson.codecs.DecoderContext;
import org.bson.codecs.RawBsonDocumentCodec;
import org.bson.io.BsonInput;
import org.bson.io.BsonInputMark;

/**
 * Takes a reply out of the driver's buffer in one copy. The driver's own codec makes several, and a reply can have 16
 * MiB.
 */
final class ReplyCodec extends RawBsonDocumentCodec {
    @Override
    public RawBsonDocument decode(BsonReader reader, DecoderContext context) {
        BsonInput input = ((BsonBinaryReader) reader).getBsonInput();
        BsonInputMark start = input.getMark(Integer.BYTES);
        byte[] bytes = new byte[input.readInt32()];
        start.reset();
        input.readBytes(bytes);
        return new RawBsonDocument(bytes);
    }
}
