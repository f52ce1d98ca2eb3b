package io.mongowatch.detect.write;

import io.mongowatch.model.Point;
import io.mongowatch.signal.Trend;
import java.util.List;

/**
 * One collection's count of write conflicts over the last minute. On a busy machine both they and their readings come
 * unevenly.
 */
final class Contention {
    /** Conflicts and writes are compared over this long. */
    static final int RATED_SECONDS = 30;

    private static final int READINGS = 13;
    static final int SIZE_BYTES = Trend.sizeBytes(READINGS);

    private static final long KEPT_MILLIS = 62_000;

    /** One long wait for a reading must not make a moment's conflicts look lasting. */
    private static final double MAX_SECONDS_BETWEEN_READINGS = 10;

    private final Trend totals = new Trend(READINGS);

    void add(long atMillis, double total) {
        if (totals.last().filter(last -> total < last.value()).isPresent()) {
            totals.clear();
        }
        totals.add(atMillis, total);
    }

    boolean hasRate() {
        return totals.spanMillis() > 0;
    }

    /** The rate since the last reading that is at least this much older than the newest, or else since the oldest. */
    double perSecond(int seconds) {
        if (!hasRate()) {
            return 0;
        }
        List<Point> points = totals.points();
        Point last = points.get(points.size() - 1);
        Point first = points.stream()
                .filter(point -> point.atMillis() <= last.atMillis() - 1000L * seconds)
                .reduce(points.get(0), (earlier, later) -> later);
        return perSecond(first, last);
    }

    /** For how much of the last minute the rate was at least this high, with or without breaks. */
    double secondsOver(double limit) {
        List<Point> points = totals.points();
        double seconds = 0;
        for (int i = 1; i < points.size(); i++) {
            Point from = points.get(i - 1);
            Point to = points.get(i);
            if (to.atMillis() > totals.lastMillis() - KEPT_MILLIS && perSecond(from, to) >= limit) {
                seconds += Math.min(MAX_SECONDS_BETWEEN_READINGS, (to.atMillis() - from.atMillis()) / 1000.0);
            }
        }
        return seconds;
    }

    private static double perSecond(Point from, Point to) {
        return (to.value() - from.value()) * 1000 / Math.max(1, to.atMillis() - from.atMillis());
    }
}
