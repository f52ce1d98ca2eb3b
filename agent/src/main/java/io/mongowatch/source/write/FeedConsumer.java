package io.mongowatch.source.write;

import io.mongowatch.model.Observation;
import io.mongowatch.model.write.ResumePoint;
import io.vertx.core.Future;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.bson.BsonDocument;

/** What a feed reads for: the watch of the present, or a look back. */
public interface FeedConsumer {
    /** Whether it follows the present. Only then is lag a reason to skip ahead, and do its cursors announce the watcher. */
    boolean isLive();

    /** The comment of its cursors. */
    BsonDocument comment();

    /** Each stream's place, by its name. The feed keeps them up to date. */
    Map<String, ResumePoint> positions();

    /** Where a stream with no place begins. */
    ResumePoint start(String shard);

    /** Where a stream goes on once the oplog no longer holds its place. The oldest entry's time is given if it is known. */
    ResumePoint afterLoss(String shard, ResumePoint lost, OptionalLong oldestClusterTime);

    /** Notes a stream that has just been made. It lasts until it reports itself gone. */
    default void opened(StreamScope stream) {}

    /** Completes when a stream may read its next batch. */
    Future<Void> whenWanted(StreamScope stream);

    /** For a reader on a budget of bytes, the most writes that the next batch of a change stream may pass over. Such a stream is not sampled, since a sampled batch passes over far more than it holds. */
    default OptionalInt maxWrites(StreamScope stream) {
        return OptionalInt.empty();
    }

    /** Notes how much of the oplog a stream has read for its next batch, whether or not that is watched. */
    default void scanned(StreamScope stream, long oplogBytes) {}

    void take(StreamScope stream, Observation observation);
}
