package io.mongowatch.parse.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One event of a feed. It is a write, or else names collections that ceased to be what they were.
 *
 * @param gone the one that was dropped, or the old and the new name of one that was renamed
 * @param goneMillis when that happened, on the agent's clock
 */
public record FeedEvent(long clusterTime, @Nullable Write write, List<Namespace> gone, long goneMillis) {
    public static FeedEvent of(long clusterTime, Write write) {
        return new FeedEvent(clusterTime, write, List.of(), 0);
    }

    /** One that only takes its place in the stream. */
    public static FeedEvent blank(long clusterTime) {
        return new FeedEvent(clusterTime, null, List.of(), 0);
    }

    public static FeedEvent drop(long clusterTime, long atMillis, Namespace namespace) {
        return new FeedEvent(clusterTime, null, List.of(namespace), atMillis);
    }

    public static FeedEvent rename(long clusterTime, long atMillis, Namespace from, Namespace to) {
        return new FeedEvent(clusterTime, null, List.of(from, to), atMillis);
    }

    public boolean isDrop() {
        return gone.size() == 1;
    }

    /** A rename to another database copies the collection to a temporary one, renames that, and drops the original. */
    public boolean endsACopy() {
        return gone.size() == 2 && gone.get(0).collection().matches("tmp.{5}\\.renameCollection");
    }
}
