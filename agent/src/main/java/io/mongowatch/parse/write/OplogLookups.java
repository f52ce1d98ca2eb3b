package io.mongowatch.parse.write;

import io.mongowatch.parse.Reply;
import java.util.Optional;
import org.bson.BsonTimestamp;

/** Reads the answers to the two questions about single oplog entries. */
public final class OplogLookups {
    private OplogLookups() {}

    /** The cluster time of the oldest entry. It is zero if the oplog has never dropped one. */
    public static long lostBefore(Reply oldest) {
        return !oldest.isTrue("first") && oldest.value("ts") instanceof BsonTimestamp time ? time.getValue() : 0;
    }

    /** Whether the oplog still holds the entry that a transaction pointed to. */
    public static boolean isFound(Reply link) {
        return link.has("part");
    }

    /** That entry as a part whose writes are still to be read. It is empty for one that took effect by itself. */
    public static Optional<OplogStep.Part> part(long clusterTime, Reply link) {
        long previous = link.value("previous") instanceof BsonTimestamp time && time.getValue() < clusterTime
                ? time.getValue()
                : 0;
        return link.isTrue("part") ? Optional.of(new OplogStep.Part(clusterTime, previous, null, 0)) : Optional.empty();
    }
}
