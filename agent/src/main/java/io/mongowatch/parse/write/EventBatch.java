package io.mongowatch.parse.write;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.Writer;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalLong;
import org.bson.BsonBinaryReader;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/**
 * One reply of a change stream, parsed in a single pass over its bytes.
 *
 * @param highWaterMark the cluster time that the server has scanned up to, from the post-batch token; zero if absent
 * @param largestEventBytes the size of the largest event as it was sent
 */
public record EventBatch(List<FeedEvent> events, long highWaterMark, int largestEventBytes) {
    /** The bytes that the projection's wrapper adds to each value's size. */
    private static final int WRAPPER_BYTES = 8;

    private static final BsonDocumentCodec CODEC = new BsonDocumentCodec();

    private static final Namespace NO_NAMESPACE = new Namespace("", "");

    public static EventBatch parse(RawBsonDocument reply, Sampling sampling, WriteTimes times) {
        List<FeedEvent> events = new ArrayList<>();
        long mark = 0;
        int largest = 0;
        try (BsonBinaryReader reader = new BsonBinaryReader(
                ByteBuffer.wrap(reply.getBackingArray(), reply.getByteOffset(), reply.getByteLength()))) {
            reader.readStartDocument();
            while (reader.readBsonType() != BsonType.END_OF_DOCUMENT
                    && !reader.readName().equals("cursor")) {
                reader.skipValue();
            }
            reader.readStartDocument();
            EventReader parser = new EventReader(reader, reply.getBackingArray(), sampling, times);
            while (reader.readBsonType() != BsonType.END_OF_DOCUMENT) {
                switch (reader.readName()) {
                    case "firstBatch", "nextBatch" -> {
                        reader.readStartArray();
                        while (reader.readBsonType() != BsonType.END_OF_DOCUMENT) {
                            int start = parser.position();
                            events.add(parser.read());
                            largest = Math.max(largest, parser.position() - start);
                        }
                        reader.readEndArray();
                    }
                    case "postBatchResumeToken" ->
                        mark = timeOf(CODEC.decode(
                                reader, org.bson.codecs.DecoderContext.builder().build()));
                    default -> reader.skipValue();
                }
            }
        }
        return new EventBatch(events, mark, largest);
    }

    /** The cluster time up to which this reply accounts for the stream. */
    public long reached() {
        return Math.max(
                highWaterMark,
                events.isEmpty() ? 0 : events.get(events.size() - 1).clusterTime());
    }

    /** The time of the last event, if there is any. One that is not a write takes the given time. */
    public OptionalLong lastEventMillis(long otherwise) {
        if (events.isEmpty()) {
            return OptionalLong.empty();
        }
        Write last = events.get(events.size() - 1).write();
        return OptionalLong.of(last == null ? otherwise : last.atMillis());
    }

    /** A token is hex: one type byte, then the cluster time. */
    private static long timeOf(BsonDocument token) {
        String data = new Reply(token).text("_data");
        return data.startsWith("82") && data.length() >= 18 ? HexFormat.fromHexDigitsToLong(data, 2, 18) : 0;
    }

    /** Reads the events that the agent's pipeline projects. */
    private static final class EventReader {
        private final BsonBinaryReader reader;
        private final byte[] bytes;
        private final Sampling sampling;
        private final WriteTimes times;
        private Namespace lastNamespace = NO_NAMESPACE;
        private byte[] lastNamespaceBytes = new byte[0];
        private List<String> paths = List.of();
        private String largestPath = "";
        private int largestBytes;
        private int size;

        EventReader(BsonBinaryReader reader, byte[] bytes, Sampling sampling, WriteTimes times) {
            this.reader = reader;
            this.bytes = bytes;
            this.sampling = sampling;
            this.times = times;
        }

        FeedEvent read() {
            String type = "";
            Namespace namespace = NO_NAMESPACE;
            Namespace target = NO_NAMESPACE;
            Key key = BsonKey.WITHHELD;
            long clusterTime = 0;
            long wallMillis = 0;
            Writer writer = Writer.UNKNOWN;
            paths = List.of();
            largestPath = "";
            largestBytes = 0;
            size = 0;
            reader.readStartDocument();
            while (reader.readBsonType() != BsonType.END_OF_DOCUMENT) {
                switch (reader.readName()) {
                    case "o" -> type = reader.readString();
                    case "ns" -> namespace = readNamespace();
                    case "to" -> target = readNamespace();
                    case "k" -> {
                        int start = skip();
                        key = new BsonKey(Arrays.copyOfRange(bytes, start, position()));
                    }
                    case "t" -> clusterTime = reader.readTimestamp().getValue();
                    case "w" -> wallMillis = reader.readDateTime();
                    case "u" -> readSizes();
                    case "x" -> {
                        reader.skipValue();
                        writer = Writer.STREAMED_TRANSACTION;
                    }
                    default -> reader.skipValue();
                }
            }
            reader.readEndDocument();
            Write.Op op = switch (type) {
                case "insert" -> Write.Op.INSERT;
                case "update" -> Write.Op.UPDATE;
                case "replace" -> Write.Op.REPLACE;
                case "delete" -> Write.Op.DELETE;
                default -> null;
            };
            long at = times.atMillis(wallMillis, clusterTime);
            if (op == null) {
                return switch (type) {
                    case "drop" -> FeedEvent.drop(clusterTime, at, namespace);
                    case "rename" -> FeedEvent.rename(clusterTime, at, namespace, target);
                    default -> FeedEvent.blank(clusterTime);
                };
            }
            return FeedEvent.of(
                    clusterTime,
                    new Write(
                            at,
                            namespace,
                            op,
                            key,
                            sampling.weightOf(namespace),
                            size,
                            paths,
                            largestPath,
                            largestBytes,
                            writer,
                            0));
        }

        /** Events come in runs from one collection, so its name is decoded once for each run. */
        private Namespace readNamespace() {
            int start = skip();
            if (!Arrays.equals(bytes, start, position(), lastNamespaceBytes, 0, lastNamespaceBytes.length)) {
                lastNamespaceBytes = Arrays.copyOfRange(bytes, start, position());
                Reply names = new Reply(new RawBsonDocument(lastNamespaceBytes).decode(CODEC));
                lastNamespace = new Namespace(names.text("db"), names.text("coll"));
            }
            return lastNamespace;
        }

        private void readSizes() {
            if (reader.getCurrentBsonType() != BsonType.DOCUMENT) {
                if (reader.getCurrentBsonType() == BsonType.INT32) {
                    size = reader.readInt32();
                } else {
                    reader.skipValue();
                }
                return;
            }
            paths = new ArrayList<>(2);
            int changed = 0;
            int sized = 0;
            long total = 0;
            reader.readStartDocument();
            while (reader.readBsonType() != BsonType.END_OF_DOCUMENT) {
                String name = reader.readName();
                if (name.equals("n")) {
                    changed = reader.readInt32();
                    continue;
                }
                if (reader.getCurrentBsonType() != BsonType.ARRAY) {
                    reader.skipValue();
                    continue;
                }
                reader.readStartArray();
                while (reader.readBsonType() != BsonType.END_OF_DOCUMENT) {
                    if (name.equals("r")) {
                        paths.add(FieldPaths.shortened(reader.readString()));
                    } else {
                        total += readField();
                        sized++;
                    }
                }
                reader.readEndArray();
            }
            reader.readEndDocument();
            size = sized == 0 ? 0 : (int) Math.min(16 * MIB, total * changed / sized);
        }

        private int readField() {
            reader.readStartArray();
            String path = FieldPaths.shortened(reader.readString());
            int valueBytes = reader.readInt32() - WRAPPER_BYTES;
            reader.readEndArray();
            paths.add(path);
            if (valueBytes > largestBytes || largestPath.isEmpty()) {
                largestPath = path;
                largestBytes = valueBytes;
            }
            return valueBytes;
        }

        /** Skips the current value and returns where it began. */
        private int skip() {
            int start = position();
            reader.skipValue();
            return start;
        }

        private int position() {
            return reader.getBsonInput().getPosition();
        }
    }
}
