package io.mongowatch.signal;

import io.mongowatch.model.Point;
import java.util.OptionalDouble;

/** The last few readings of a counter that only rises. One that falls was reset, so the readings start again. */
public final class CounterRate {
    private final Trend readings;

    public CounterRate(int capacity) {
        readings = new Trend(capacity);
    }

    public void add(long atMillis, double value) {
        if (readings.last().filter(last -> value < last.value()).isPresent()) {
            readings.clear();
        }
        readings.add(atMillis, value);
    }

    /** The time of the newest reading, or zero if there is none. */
    public long lastMillis() {
        return readings.lastMillis();
    }

    /** The rate over all readings. It takes two. */
    public OptionalDouble perSecond() {
        long span = readings.spanMillis();
        return span == 0 ? OptionalDouble.empty() : OptionalDouble.of(readings.riseSince(0) * 1000 / span);
    }

    /** Whether there is a reading from this time or before. */
    public boolean reachesBackTo(long millis) {
        return readings.at(millis).isPresent();
    }

    /** The most that it can have risen since a time. With no reading from before then, that is the whole counter. */
    public double mostRiseSince(long millis) {
        return readings.last().map(Point::value).orElse(0.0)
                - readings.at(millis).orElse(0);
    }
}
