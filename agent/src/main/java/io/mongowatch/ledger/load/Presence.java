package io.mongowatch.ledger.load;

import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Plan;
import java.util.Arrays;

/** What the samples have shown of one activity. */
public final class Presence {
    public static final int BYTES = 160;

    private final double[] seconds = new double[Wait.values().length];
    private double catches;
    private double ageSeconds;
    private Plan plan = Plan.UNKNOWN;

    void add(LoadSample.Sighting seen, double standsForSeconds) {
        seconds[place(seen.state())] += standsForSeconds * seen.count();
        catches += seen.count();
        ageSeconds += seen.ageSeconds();
        plan = seen.plan().equals(Plan.UNKNOWN) ? plan : seen.plan();
    }

    void add(Presence later) {
        for (int i = 0; i < seconds.length; i++) {
            seconds[i] += later.seconds[i];
        }
        catches += later.catches;
        ageSeconds += later.ageSeconds;
        plan = later.plan.equals(Plan.UNKNOWN) ? plan : later.plan;
    }

    void fade(double factor) {
        for (int i = 0; i < seconds.length; i++) {
            seconds[i] *= factor;
        }
        catches *= factor;
        ageSeconds *= factor;
    }

    @SuppressWarnings("EnumOrdinal") // It is only a place in an array.
    private static int place(Wait wait) {
        return wait.ordinal();
    }

    public double seconds(Wait wait) {
        return seconds[place(wait)];
    }

    public double seconds() {
        return Arrays.stream(seconds).sum();
    }

    public double catches() {
        return catches;
    }

    /** An estimate of how long one run takes. A sample meets a run half way, on average. */
    public double runSeconds() {
        return catches > 0 ? Math.max(1e-5, 2 * ageSeconds / catches) : 1e-5;
    }

    /** The last that it was seen with. */
    public Plan plan() {
        return plan;
    }
}
