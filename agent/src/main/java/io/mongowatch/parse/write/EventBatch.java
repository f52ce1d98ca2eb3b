package io.mongowatch.parse.write;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.Writer;
import io.mongowatch.parse.BsonKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalLong;
import org.bson.RawBsonDocument;

/**
 * One reply of a change stream, parsed in a single pass over its bytes.
 *
 * @param highWaterMark the cluster time that the server has scanned up to, from the post-batch token; zero if absent
 * @param largestEventBytes the size of the largest event as it was sent
 */
public record EventBatch(List<FeedEvent> events, long highWaterMark, int largestEventBytes) {
    /** The bytes that the projection's wrapper adds to each value's size. */
    private static final int WRAPPER_BYTES = 8;

    private static final Namespace NO_NAMESPACE = new Namespace("", "");

    /** A token is hex: one type byte, then the cluster time. */
    private static final int TOKEN_TIME_END = 18;

    public static EventBatch parse(RawBsonDocument reply, Sampling sampling, WriteTimes times) {
        List<FeedEvent> events = new ArrayList<>();
        EventParser parser = new EventParser(sampling, times);
        long mark = 0;
        int largest = 0;
        BsonFields cursor = BsonFields.cursorOf(reply);
        while (cursor.next()) {
            if (cursor.isBatch()) {
                BsonFields event = cursor.array();
                while (event.next()) {
                    events.add(parser.read(event.document()));
                    largest = Math.max(largest, event.valueBytes());
                }
            } else if (cursor.is("postBatchResumeToken")) {
                mark = timeOf(cursor.document());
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

    private static long timeOf(BsonFields token) {
        String hex = token.seek("_data") && token.type == BsonFields.STRING ? token.textStart(TOKEN_TIME_END) : "";
        return hex.startsWith("82") && hex.length() == TOKEN_TIME_END
                ? HexFormat.fromHexDigitsToLong(hex, 2, TOKEN_TIME_END)
                : 0;
    }

    /** Reads the events that the agent's pipeline projects. One serves a whole reply. */
    private static final class EventParser {
        private final Sampling sampling;
        private final WriteTimes times;
        private Namespace lastNamespace = NO_NAMESPACE;
        private int lastNamespaceStart;
        private int lastNamespaceEnd;
        private List<String> paths = List.of();
        private String largestPath = "";
        private int largestBytes;
        private int size;

        EventParser(Sampling sampling, WriteTimes times) {
            this.sampling = sampling;
            this.times = times;
        }

        FeedEvent read(BsonFields field) {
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
            while (field.next()) {
                if (field.is("o")) {
                    type = field.text();
                } else if (field.is("ns")) {
                    namespace = namespaceIn(field);
                } else if (field.is("to")) {
                    target = namespaceIn(field);
                } else if (field.is("k")) {
                    key = new BsonKey(Arrays.copyOfRange(field.bytes, field.value, field.valueEnd));
                } else if (field.is("t")) {
                    clusterTime = field.number();
                } else if (field.is("w")) {
                    wallMillis = field.number();
                } else if (field.is("x")) {
                    writer = Writer.STREAMED_TRANSACTION;
                } else if (field.is("u") && field.type == BsonFields.DOCUMENT) {
                    readUpdate(field.document());
                } else if (field.is("u") && field.type == BsonFields.INT32) {
                    size = (int) field.number();
                }
            }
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
        private Namespace namespaceIn(BsonFields field) {
            if (!Arrays.equals(
                    field.bytes, field.value, field.valueEnd, field.bytes, lastNamespaceStart, lastNamespaceEnd)) {
                lastNamespaceStart = field.value;
                lastNamespaceEnd = field.valueEnd;
                lastNamespace = new Namespace(
                        field.document().textOf("db"), field.document().textOf("coll"));
            }
            return lastNamespace;
        }

        /** The server sizes only the first of the changed fields, and their mean stands for the rest. */
        private void readUpdate(BsonFields field) {
            paths = new ArrayList<>(2);
            long changed = 0;
            int sized = 0;
            long total = 0;
            while (field.next()) {
                if (field.is("n")) {
                    changed = field.number();
                } else if (field.type == BsonFields.ARRAY) {
                    BsonFields item = field.array();
                    while (item.next()) {
                        if (field.is("r")) {
                            paths.add(FieldPaths.shortened(item.text()));
                        } else {
                            total += readPathAndSize(item.array());
                            sized++;
                        }
                    }
                }
            }
            size = sized == 0 ? 0 : (int) Math.min(16 * MIB, total * changed / sized);
        }

        private int readPathAndSize(BsonFields pair) {
            BsonFields.require(pair.next());
            String path = FieldPaths.shortened(pair.text());
            BsonFields.require(pair.next());
            int valueBytes = (int) pair.number() - WRAPPER_BYTES;
            paths.add(path);
            if (valueBytes > largestBytes || largestPath.isEmpty()) {
                largestPath = path;
                largestBytes = valueBytes;
            }
            return valueBytes;
        }
    }
}
