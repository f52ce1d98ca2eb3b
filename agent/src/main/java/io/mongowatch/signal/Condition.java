package io.mongowatch.signal;

import java.time.Duration;

/**
 * A threshold with hysteresis, such as {@code Condition.above(0.85).heldFor(ofSeconds(10)).clearsBelow(0.82)}. A value
 * must reach the onset and stay for the hold time. After that it need only stay on the same side of the release.
 *
 * @param rising whether high values are the bad ones
 */
public record Condition(boolean rising, double onset, double release, Duration hold) {
    /** Met from this value upward. */
    public static Condition above(double limit) {
        return new Condition(true, limit, limit, Duration.ZERO);
    }

    /** Met under this value. */
    public static Condition below(double limit) {
        return new Condition(false, limit, limit, Duration.ZERO);
    }

    public Condition heldFor(Duration duration) {
        return new Condition(rising, onset, release, duration);
    }

    /** For a condition made with {@link #above}. */
    public Condition clearsBelow(double value) {
        return new Condition(rising, onset, Math.min(onset, value), hold);
    }

    /** For a condition made with {@link #below}. */
    public Condition clearsAbove(double value) {
        return new Condition(rising, onset, Math.max(onset, value), hold);
    }

    /** Whether a value is on the bad side, given whether the one before it was. */
    public boolean isMetBy(double value, boolean active) {
        if (Double.isNaN(value)) {
            throw new IllegalArgumentException("a value that is not a number would read as healthy");
        }
        double limit = active ? release : onset;
        return rising ? value >= limit : value < limit;
    }
}
