package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.KIB;

import io.mongowatch.model.Point;
import io.mongowatch.signal.Trend;
import java.util.List;

/** One document's measured sizes, judged by their shape: a run that keeps rising, past any peak that it fell from. */
final class SizeHistory {
    static final int POINTS = 60;

    /** Six rises at the usual three seconds apart, with room for an answer that comes a little early. */
    private static final long MIN_RUN_MILLIS = 20_500;

    private static final long MIN_QUIET_MILLIS = 30_000;
    private static final long PEAK_MEMORY_MILLIS = 600_000;
    /** Growth that comes in batches is one run across pauses up to this long. */
    private static final long SAME_RUN_MILLIS = 600_000;

    private static final long FIT_MILLIS = 120_000;
    private static final double MIN_GROWTH_BYTES = 2 * KIB;
    private static final int MIN_RISES = 3;

    private final Trend sizes = new Trend(POINTS);
    private Point start = new Point(0, 0);
    private Point top = start;
    private long firstRiseMillis;
    private long longestGapMillis;
    private int rises;
    private int dips;
    private double peak;
    private long peakUntilMillis;

    void add(long atMillis, double size) {
        Point point = new Point(atMillis, size);
        Point last = sizes.last().orElse(point);
        if (isEmpty()) {
            restart(point);
        } else if (size < top.value() - Math.max(KIB, (top.value() - start.value()) / 10)) {
            peak = Math.max(top.value(), atMillis < peakUntilMillis ? peak : 0);
            peakUntilMillis = Math.max(
                    peakUntilMillis, atMillis + Math.max(PEAK_MEMORY_MILLIS, 3 * (atMillis - start.atMillis())));
            restart(point);
        } else if (size > top.value()) {
            long gap = atMillis - top.atMillis();
            if (rises == 0 || (rises >= MIN_RISES && gap > SAME_RUN_MILLIS && hasPaused(atMillis))) {
                restart(last);
                firstRiseMillis = atMillis;
            } else {
                longestGapMillis = Math.max(longestGapMillis, gap);
            }
            top = point;
            rises++;
        } else if (size < last.value()) {
            dips++;
        }
        sizes.add(atMillis, size);
    }

    /** Whether a run of growth is under way. A pause counts only up to the time for which the size is known. */
    boolean isGrowing(long now, long knownMillis) {
        return rises >= MIN_RISES
                && top.atMillis() - firstRiseMillis >= MIN_RUN_MILLIS - stepMillis()
                && now - firstRiseMillis >= MIN_RUN_MILLIS - 3000
                && top.value() - start.value() >= MIN_GROWTH_BYTES
                && !isAtRest(knownMillis);
    }

    /** Whether it has been seen to stand still, to wander, or to stay under a peak that it fell from. */
    boolean isAtRest(long knownMillis) {
        return hasPaused(knownMillis)
                || dips * 3 > rises
                || (knownMillis < peakUntilMillis && top.value() <= peak * 1.1);
    }

    /** Bytes per second over the recent part of the run, up to its last rise. */
    double rate() {
        long from = Math.max(
                firstRiseMillis,
                top.atMillis() - Math.max(FIT_MILLIS, Math.max(8 * stepMillis(), 4 * longestGapMillis)));
        return Trend.slope(sizes.since(from).stream()
                        .filter(point -> point.atMillis() <= top.atMillis())
                        .toList())
                .orElse(0);
    }

    int rises() {
        return rises;
    }

    long lastRiseMillis() {
        return top.atMillis();
    }

    boolean isEmpty() {
        return sizes.last().isEmpty();
    }

    /** The last measured size, or zero before the first. */
    double size() {
        return sizes.last().map(Point::value).orElse(0.0);
    }

    long lastMillis() {
        return sizes.lastMillis();
    }

    List<Point> points() {
        return sizes.points();
    }

    /** A document that grows once an hour has not stopped after a quiet minute. */
    private boolean hasPaused(long now) {
        return now - top.atMillis() > Math.max(MIN_QUIET_MILLIS, Math.max(5 * stepMillis(), 2 * longestGapMillis));
    }

    private long stepMillis() {
        return (top.atMillis() - firstRiseMillis) / Math.max(1, rises - 1);
    }

    private void restart(Point point) {
        start = point;
        top = point;
        firstRiseMillis = point.atMillis();
        rises = 0;
        dips = 0;
        longestGapMillis = 0;
    }
}
