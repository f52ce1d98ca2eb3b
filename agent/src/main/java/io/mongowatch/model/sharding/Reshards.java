package io.mongowatch.model.sharding;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.OptionalDouble;

/** The reshards under way, and those aborted in the last few minutes. */
public record Reshards(long atMillis, List<Running> running, List<Aborted> aborted) implements Fact {
    /**
     * One running reshard.
     *
     * @param progress a figure that rises for as long as the current phase does useful work
     * @param caughtUp whether every recipient has applied all but the newest writes
     * @param diskShortBytes how much more free disk the tightest recipient needs, or zero; empty if the disks could not be read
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
            OptionalDouble diskShortBytes) {}

    /** A reshard that ended without committing. */
    public record Aborted(Namespace namespace, long atMillis) {}
}
