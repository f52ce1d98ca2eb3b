package io.mongowatch.model.sharding;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.OptionalDouble;

/** The reshards under way, and how the last one of each collection ended, as far as the changelog tells. */
public record Reshards(long atMillis, List<Running> running, List<Aborted> aborted, List<Committed> committed)
        implements Fact {
    /**
     * One running reshard.
     *
     * @param progress a figure that rises for as long as the current phase does useful work
     * @param caughtUp whether every recipient has applied all but the newest writes
     * @param diskShortBytes how much more free disk the tightest recipient needs, or zero; empty if the disks could not
     *     be read
     * @param abortCommand the one that fits how it was started, since moveCollection and others run as reshards
     * @param slowestShards the recipients that are furthest from done, as far as they tell
     */
    public record Running(
            Namespace namespace,
            String phase,
            OptionalDouble elapsedSeconds,
            double copiedRatio,
            OptionalDouble secondsRemaining,
            double progress,
            boolean buildingIndexes,
            boolean caughtUp,
            OptionalDouble blockedSeconds,
            OptionalDouble diskShortBytes,
            String abortCommand,
            List<String> slowestShards) {}

    /** A reshard that ended without committing. */
    public record Aborted(Namespace namespace, long atMillis) {}

    /**
     * A reshard that took effect. The key is its fields, as in {@code user_id (hashed)}; empty if the collection has
     * none now.
     */
    public record Committed(Namespace namespace, long atMillis, String key) {}
}
