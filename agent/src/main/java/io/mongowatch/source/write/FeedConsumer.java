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
    /** Whether it follows the present. Only then does a late stream skip ahead, and its cursor announce the watcher. */
    boolean isLive();

    /** The comment of its cursors. */
    BsonDocument comment();

    /** The memory for the replies of all its streams, with what is parsed from them. */
    long replyBytes();

    /** Each stream's position, by its name. The feed keeps them up to date. */
    Map<String, ResumePoint> positions();

    /** Where a stream with no position begins. */
    ResumePoint start(String shard);

    /** Where a stream goes on once the oplog has dropped its position. The oldest entry's time is given if known. */
    ResumePoint afterLoss(String shard, ResumePoint lost, OptionalLong oldestClusterTime);

    /** The sink for a stream that has just been made. The stream lasts until it reports itself gone. */
    Sink open(StreamScope stream);

    /** Takes what concerns the feed as a whole. */
    default void take(Observation observation) {}

    /** Takes what one stream reads, and sets its pace. */
    interface Sink {
        void take(Observation observation);

        /** Completes when the stream may read its next batch. */
        default Future<Void> whenWanted() {
            return Future.succeededFuture();
        }

        /**
         * Under a budget of bytes, the most writes that the next batch of a change stream may pass over. Such a stream
         * is not sampled, since a sampled batch passes over far more than it holds.
         */
        default OptionalInt maxWrites() {
            return OptionalInt.empty();
        }

        /** Notes how much of the oplog was read for the next batch, whether or not that is watched. */
        default void scanned(long oplogBytes) {}
    }
}
