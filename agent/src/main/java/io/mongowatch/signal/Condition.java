package io.mongowatch.signal;

import io.mongowatch.model.Threshold;
import java.time.Duration;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * A limit with a hold and a release, such as {@code Condition.above(RATE).heldFor(ofSeconds(10)).releasedAt(0.5)}. To
 * open a finding, a value must reach the limit and stay for the hold time. To keep it open, it need only stay past the
 * release.
 *
 * @param rising whether high values are the bad ones
 * @param threshold the setting that gives the limit, or null if the limit is {@code fixedLimit}
 * @param release the multiple of the limit at which an open finding lets go
 */
public record Condition(
        boolean rising, @Nullable Threshold threshold, double fixedLimit, double release, Duration hold) {
    /** Met from this setting's value upward. */
    public static Condition above(Threshold threshold) {
        return new Condition(true, threshold, 0, 1, Duration.ZERO);
    }

    /** Met from this value upward. */
    public static Condition above(double limit) {
        return new Condition(true, null, limit, 1, Duration.ZERO);
    }

    /** Met under this setting's value. */
    public static Condition below(Threshold threshold) {
        return new Condition(false, threshold, 0, 1, Duration.ZERO);
    }

    /** Met under this value. */
    public static Condition below(double limit) {
        return new Condition(false, null, limit, 1, Duration.ZERO);
    }

    public Condition heldFor(Duration duration) {
        return new Condition(rising, threshold, fixedLimit, release, duration);
    }

    /** Keeps a finding open until the value passes this multiple of the limit. A release never tightens the limit. */
    public Condition releasedAt(double multiple) {
        return new Condition(
                rising,
                threshold,
                fixedLimit,
                rising ? Math.max(0, Math.min(1, multiple)) : Math.max(1, multiple),
                hold);
    }

    /** For proof that only a new finding needs: any value that is not negative meets it for an open one. */
    public Condition onlyToOpen() {
        return releasedAt(0);
    }

    /** The limit in force, which is the release if the condition was met last time. */
    public double limit(ToDoubleFunction<Threshold> settings, boolean active) {
        return (threshold == null ? fixedLimit : settings.applyAsDouble(threshold)) * (active ? release : 1);
    }

    /** Whether a value is on the bad side of a limit. */
    public boolean isPast(double limit, double value) {
        if (Double.isNaN(value)) {
            throw new IllegalArgumentException("a value that is not a number would read as healthy");
        }
        return rising ? value >= limit : value < limit;
    }
}
