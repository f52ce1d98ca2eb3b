package io.mongowatch.diagnose;

import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.Traffic;
import java.util.List;

/**
 * Usual work that now takes longer.
 *
 * @param victims the activities in it that samples caught, without those that are only slow themselves
 * @param lostSeconds the time that it loses each second
 * @param throughout whether it was slow in each third of the window
 */
public record SlowedWork(
        Traffic traffic,
        double latencySeconds,
        double usualSeconds,
        double lostSeconds,
        List<Activity> victims,
        boolean throughout) {
    public double factor() {
        return latencySeconds / usualSeconds;
    }
}
