package io.mongowatch.model.write;

import io.mongowatch.model.Key;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Namespace;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One write, as either feed gives it.
 *
 * @param weight how many writes it stands for: 1 unless the server sampled
 * @param bytes the size of the values written
 * @param paths the first few updated paths; empty unless this is an update
 * @param largestPath the path that took the most bytes, or empty
 * @param entryBytes its exact size in the oplog; zero on a change stream
 */
public record Write(
        long atMillis,
        Namespace namespace,
        Op op,
        Key key,
        int weight,
        int bytes,
        List<String> paths,
        String largestPath,
        int largestBytes,
        Writer writer,
        int entryBytes) {
    /** The kinds of write. */
    public enum Op implements Labelled {
        INSERT,
        UPDATE,
        REPLACE,
        DELETE
    }

    public static final int MAX_UPDATED_PATHS = 24;
    public static final int MAX_REMOVED_PATHS = 4;

    /** An oplog entry measures about this much besides its key and values. */
    public static final int OPLOG_ENVELOPE_BYTES = 150;

    /** The size of an empty BSON document, which stands in for a withheld key. */
    private static final int EMPTY_KEY_BYTES = 5;

    /** One from a change stream. */
    public Write(
            long atMillis,
            Namespace namespace,
            Op op,
            Key key,
            int weight,
            int bytes,
            List<String> paths,
            String largestPath,
            int largestBytes) {
        this(atMillis, namespace, op, key, weight, bytes, paths, largestPath, largestBytes, Writer.UNKNOWN, 0);
    }

    /** The same write at another time, such as that of its transaction's commit. */
    public Write at(long millis) {
        return new Write(
                millis, namespace, op, key, weight, bytes, paths, largestPath, largestBytes, writer, entryBytes);
    }

    /**
     * A quick test that both are the same kind of write to the same paths, by one writer in one second. Such writes
     * come in runs, in which a feed shares these objects. It misses others that are alike.
     */
    @SuppressWarnings("ReferenceEquality")
    public boolean isLike(@Nullable Write other) {
        return other != null
                && atMillis / 1000 == other.atMillis / 1000
                && op == other.op
                && namespace == other.namespace
                && paths == other.paths
                && largestPath == other.largestPath
                && writer == other.writer;
    }

    /** Whether it is an update or a replacement. */
    public boolean changesInPlace() {
        return op == Op.UPDATE || op == Op.REPLACE;
    }

    /** False if the key was withheld for being longer than {@link Key#MAX_BYTES}. {@link #key} is then empty. */
    public boolean hasKey() {
        return key.sizeBytes() != EMPTY_KEY_BYTES;
    }

    /** The oplog taken by the writes that this event stands for. On a change stream it is an estimate. */
    public long oplogBytes() {
        return entryBytes > 0 ? entryBytes : (long) weight * (OPLOG_ENVELOPE_BYTES + key.sizeBytes() + bytes);
    }
}
