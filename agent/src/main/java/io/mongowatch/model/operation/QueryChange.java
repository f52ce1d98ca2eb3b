package io.mongowatch.model.operation;

import io.mongowatch.model.Labelled;

/** How a shape differs between two spans, beyond what chance makes of samples. */
public enum QueryChange implements Labelled {
    NEW,
    GONE,
    COSTLIER,
    CHEAPER,
    MORE_OFTEN,
    LESS_OFTEN,
    SAME;

    private static final double FACTOR = 1.8;
    private static final double DEVIATIONS = 3;
    private static final double LEAST_SIGHTINGS = 5;

    /** Takes each span's cost, and the seconds for which it was watched. */
    public static QueryChange between(Cost before, double beforeSeconds, Cost after, double afterSeconds) {
        if (beforeSeconds <= 0 || afterSeconds <= 0) {
            return SAME;
        }
        double share = afterSeconds / (beforeSeconds + afterSeconds);
        if (before.seconds() == 0 || after.seconds() == 0) {
            boolean isNew = before.seconds() == 0;
            // The chance that every sighting of an unchanged shape falls into one span.
            double chance = Math.pow(isNew ? share : 1 - share, before.sightings() + after.sightings());
            return chance > 0.04 ? SAME : isNew ? NEW : GONE;
        }
        double load = (after.seconds() / afterSeconds) / (before.seconds() / beforeSeconds);
        double each = after.latencySeconds().orElse(Double.NaN)
                / before.latencySeconds().orElse(Double.NaN);
        double error = Math.sqrt(1 / Math.max(1, before.sightings()) + 1 / Math.max(1, after.sightings()));
        boolean loadDiffers = differs(load, error);
        boolean costDiffers = Math.min(before.sightings(), after.sightings()) >= LEAST_SIGHTINGS
                ? differs(each, error)
                : loadDiffers && Math.log(each) / Math.log(load) >= 0.5;
        if (costDiffers && !(loadDiffers && Math.abs(Math.log(load / each)) > Math.abs(Math.log(each)))) {
            return each > 1 ? COSTLIER : CHEAPER;
        }
        return !loadDiffers ? SAME : load > 1 ? MORE_OFTEN : LESS_OFTEN;
    }

    private static boolean differs(double ratio, double error) {
        return Math.abs(Math.log(ratio)) >= Math.max(Math.log(FACTOR), DEVIATIONS * error);
    }
}
