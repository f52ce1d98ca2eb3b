package io.mongowatch.engine.alerting;

import io.mongowatch.finding.AlertRule;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * The earlier runs of one job: the episodes of one kind, in one place, from one application, that did the same work.
 *
 * @param runs oldest first, and about one a day
 */
public record Habit(Job job, List<Run> runs) {
    /**
     * What the runs have in common.
     *
     * @param place the collection, or else the shard
     * @param work the operation and the top-level fields; null if the history did not keep them
     * @param appName empty if it was not known
     */
    public record Job(
            String kind,
            AlertRule alerts,
            String place,
            @Nullable String work,
            String appName) {}

    /**
     * The largest and longest of one day's episodes.
     *
     * @param hours a bit for each hour of the day, in UTC, in which one of them began
     */
    public record Run(long startedMillis, OptionalDouble size, double seconds, int hours) {
        private static final long HOUR_MILLIS = 3_600_000;

        /** A day with one episode. */
        public Run(long startedMillis, OptionalDouble size, double seconds) {
            this(startedMillis, size, seconds, hourOf(startedMillis));
        }

        private static int hourOf(long millis) {
            return 1 << Math.floorMod(millis / HOUR_MILLIS, 24);
        }

        /** An hour either way allows for summer time, and two for a job that also waits its turn. */
        boolean isAtHourOf(long millis) {
            int near = 0;
            for (int shift = -2; shift <= 2; shift++) {
                near |= hourOf(millis + shift * HOUR_MILLIS);
            }
            return (hours & near) != 0;
        }

        Run and(Run other) {
            return new Run(
                    Math.min(startedMillis, other.startedMillis),
                    size.orElse(-1) >= other.size.orElse(-1) ? size : other.size,
                    Math.max(seconds, other.seconds),
                    hours | other.hours);
        }
    }
}
