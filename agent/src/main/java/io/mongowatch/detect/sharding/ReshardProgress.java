package io.mongowatch.detect.sharding;

import io.mongowatch.model.sharding.Reshards;
import java.util.OptionalDouble;

/**
 * A running reshard as it was last polled, and when it was first seen, last moved and last let writes through. Times
 * count up to the poll, so that a blind agent sees no stall.
 */
record ReshardProgress(
        Reshards.Running last,
        long atMillis,
        long firstMillis,
        long movedMillis,
        long unblockedMillis,
        double diskShortBytes) {
    /** The server's default for the shortest time that a reshard may take. */
    private static final double MINIMUM_SECONDS = 300;

    private static final double MINIMUM_WAIT_SECONDS = MINIMUM_SECONDS + 60;

    /** The server's estimate is the elapsed time scaled by the work left, so it only rises while nothing moves. */
    private static final double ESTIMATE_STANDS_SECONDS = 10;

    ReshardProgress next(Reshards.Running now, long nowMillis) {
        boolean moved = !now.phase().equals(last.phase()) || now.progress() != last.progress();
        return new ReshardProgress(
                now,
                nowMillis,
                firstMillis,
                moved ? nowMillis : movedMillis,
                blocksWrites() ? unblockedMillis : nowMillis,
                now.diskShortBytes().orElse(diskShortBytes));
    }

    boolean blocksWrites() {
        return last.phase().equals("blocking-writes") || last.phase().equals("committing");
    }

    double blockedSeconds() {
        return blocksWrites()
                ? Math.max(secondsSince(unblockedMillis), last.blockedSeconds().orElse(0))
                : 0;
    }

    double idleSeconds() {
        return secondsSince(movedMillis);
    }

    /** The wait falls in applying or, on newer servers, at the end of cloning. */
    boolean isInMinimumWait() {
        boolean done = last.phase().equals("applying")
                ? last.caughtUp()
                : last.phase().equals("cloning") && last.copiedRatio() >= 0.99;
        return done && last.elapsedSeconds().orElse(secondsSince(firstMillis)) < MINIMUM_WAIT_SECONDS;
    }

    OptionalDouble secondsRemaining() {
        if (isInMinimumWait()) {
            return last.elapsedSeconds().stream()
                    .map(elapsed -> MINIMUM_SECONDS - elapsed)
                    .filter(left -> left > 0)
                    .findFirst();
        }
        return idleSeconds() <= ESTIMATE_STANDS_SECONDS ? last.secondsRemaining() : OptionalDouble.empty();
    }

    private double secondsSince(long millis) {
        return (atMillis - millis) / 1000.0;
    }
}
