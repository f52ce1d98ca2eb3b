package io.mongowatch.model;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Something that happened to the cluster, or to the agent's sight of it, and that may explain an episode.
 *
 * @param untilMillis the end, for one that lasted
 * @param shard empty where none applies
 * @param summary in sentences that hold no user values
 */
public record ClusterEvent(
        long atMillis,
        OptionalLong untilMillis,
        Kind kind,
        @Nullable Namespace namespace,
        String shard,
        String summary) {
    /** The kinds of event. */
    public enum Kind implements Labelled {
        ELECTION,
        MIGRATION,
        INDEX_CREATED,
        INDEX_DROPPED,
        /** What came of creating, hiding or dropping an index. */
        INDEX_EFFECT,
        COLLECTION_CREATED,
        COLLECTION_DROPPED,
        /** The agent did not watch, or skipped writes. */
        GAP,
        /** The agent ran, and the database did not answer it. */
        OUTAGE,
        LOOK_BACK
    }

    /** One that concerns the whole cluster for a stretch of time. */
    public static ClusterEvent lasting(long atMillis, long untilMillis, Kind kind, String summary) {
        return new ClusterEvent(atMillis, OptionalLong.of(untilMillis), kind, null, "", summary);
    }

    /** The same event, with its times moved. */
    public ClusterEvent shifted(long millis) {
        OptionalLong until = untilMillis.stream().map(end -> end + millis).findFirst();
        return new ClusterEvent(atMillis + millis, until, kind, namespace, shard, summary);
    }
}
