package io.mongowatch.model.sharding;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.List;

/** The reshards under way, and those aborted in the last few minutes. */
public record Reshards(long atMillis, List<Running> running, List<Aborted> aborted) implements Observation {
    /**
     * One running reshard.
     *
     * @param progress a figure that rises for as long as the current phase does useful work
     * @param caughtUp whether every recipient has applied all but the newest writes
     * @param diskShortBytes how much more free disk the tightest recipient needs, or zero
     */
    public record Running(
            Namespace namespace,
            String phase,
            double elapsedSeconds,
            double copiedRatio,
            double secondsRemaining,
            double progress,
            boolean buildingIndexes,
            boolean caughtUp,
            double blockedSeconds,
            double diskShortBytes) {}

    /** A reshard that ended without committing. */
    public record Aborted(Namespace namespace, long atMillis) {}
}
