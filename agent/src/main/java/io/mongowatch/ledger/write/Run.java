package io.mongowatch.ledger.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Scoped;

/** Writes to one place that belong together. A {@link Burst} stands out by the second, a {@link LongRun} by its sum. */
public abstract sealed class Run implements Scoped permits Burst, LongRun {
    private final Place place;
    long startMillis;
    long lastMillis;
    double usualPerSecond;

    Run(Place place, long startMillis, double usualPerSecond) {
        this.place = place;
        this.startMillis = startMillis;
        this.usualPerSecond = usualPerSecond;
    }

    public Place place() {
        return place;
    }

    @Override
    public Namespace subject() {
        return place.subject();
    }

    public long startMillis() {
        return startMillis;
    }

    /** The time of its last write that kept up the pace. */
    public long lastMillis() {
        return lastMillis;
    }

    /** The pace at its place just before it, which is ordinary traffic. */
    public double usualPerSecond() {
        return usualPerSecond;
    }

    public abstract double documents();

    public abstract double seconds();

    public double perSecond() {
        return documents() / seconds();
    }
}
