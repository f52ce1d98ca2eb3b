package io.mongowatch.model.write;

import io.mongowatch.model.Key;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Namespace;
import java.util.List;

/**
 * One change event.
 *
 * @param weight how many writes it stands for: 1 unless the server sampled
 * @param bytes the size of the values written
 * @param paths the first few updated paths; empty unless this is an update
 * @param largestPath the path that took the most bytes, or empty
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
        int largestBytes) {
    /** The kinds of write. */
    public enum Op implements Labelled {
        INSERT,
        UPDATE,
        REPLACE,
        DELETE
    }

    /** An oplog entry measures about this much besides its key and values. */
    public static final int OPLOG_ENVELOPE_BYTES = 150;

    /** The size of an empty BSON document, which stands in for a withheld key. */
    private static final int EMPTY_KEY_BYTES = 5;

    /** False if the key was withheld for being longer than {@link Key#MAX_BYTES}. {@link #key} is then empty. */
    public boolean hasKey() {
        return key.sizeBytes() != EMPTY_KEY_BYTES;
    }

    /** An estimate of the oplog taken by the writes that this event stands for. */
    public long oplogBytes() {
        return (long) weight * (OPLOG_ENVELOPE_BYTES + key.sizeBytes() + bytes);
    }
}
