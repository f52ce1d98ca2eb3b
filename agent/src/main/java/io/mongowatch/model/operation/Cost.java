package io.mongowatch.model.operation;

import io.mongowatch.model.Labelled;
import java.util.OptionalDouble;

/**
 * What a shape has cost over some time. One run may be sampled, logged and counted, so the three do not add up.
 *
 * @param logged the runs that were slow enough for the log
 * @param counted all its runs, where {@code $queryStats} is on
 */
public record Cost(Sampled sampled, Runs logged, Runs counted) {
    public static final Cost NONE = new Cost(Sampled.NONE, Runs.NONE, Runs.NONE);

    /** An exact sum is taken for the whole once it has this much of the sampled time. */
    private static final double NEARLY_ALL = 0.8;

    /**
     * What samples have caught.
     *
     * @param ageSeconds the sum of the times for which those runs had been going
     * @param planningSeconds the part of the time in which it was at work and had no plan yet
     */
    public record Sampled(double seconds, double catches, double ageSeconds, double planningSeconds) {
        public static final Sampled NONE = new Sampled(0, 0, 0, 0);

        Sampled plus(Sampled other) {
            return new Sampled(
                    seconds + other.seconds,
                    catches + other.catches,
                    ageSeconds + other.ageSeconds,
                    planningSeconds + other.planningSeconds);
        }

        Sampled times(double factor) {
            return new Sampled(seconds * factor, catches * factor, ageSeconds * factor, planningSeconds * factor);
        }
    }

    /** Which of the three gives its time. */
    public enum Basis implements Labelled {
        SAMPLED,
        LOGGED,
        COUNTED
    }

    public Cost plus(Cost other) {
        return new Cost(sampled.plus(other.sampled), logged.plus(other.logged), counted.plus(other.counted));
    }

    public Cost times(double factor) {
        return new Cost(sampled.times(factor), logged.times(factor), counted.times(factor));
    }

    /** Without what {@code $queryStats} has counted, which belongs to no plan and comes late. */
    public Cost seen() {
        return new Cost(sampled, logged, Runs.NONE);
    }

    public Basis basis() {
        if (counted.seconds() > 0 && counted.seconds() >= NEARLY_ALL * Math.max(sampled.seconds(), logged.seconds())) {
            return Basis.COUNTED;
        }
        return logged.seconds() > 0 && logged.seconds() >= NEARLY_ALL * sampled.seconds()
                ? Basis.LOGGED
                : Basis.SAMPLED;
    }

    private Runs exact() {
        return basis() == Basis.COUNTED ? counted : logged;
    }

    public double seconds() {
        return basis() == Basis.SAMPLED ? sampled.seconds() : exact().seconds();
    }

    /** How many runs or catches its figures rest on. */
    public double sightings() {
        return basis() == Basis.SAMPLED ? sampled.catches() : exact().executions();
    }

    /** The mean time of a run. A sample meets a run half way, and meets long runs more often than short ones. */
    public OptionalDouble latencySeconds() {
        double all = basis() == Basis.SAMPLED ? 2 * sampled.ageSeconds() : exact().seconds();
        return sightings() > 0 && all > 0 ? OptionalDouble.of(all / sightings()) : OptionalDouble.empty();
    }

    public OptionalDouble executions() {
        return latencySeconds().stream().map(each -> seconds() / each).findFirst();
    }
}
