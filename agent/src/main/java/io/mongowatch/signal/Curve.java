package io.mongowatch.signal;

import io.mongowatch.model.Point;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Weeks of one quantity in a few points. When it is full, the point goes whose loss bends the line least, and an old
 * one sooner than a new one. So the corners of a staircase outlast the measurements between them.
 */
public final class Curve {
    private static final long KEPT_MILLIS = Duration.ofDays(35).toMillis();

    /** On a straight line no point bends anything, and this spreads those that stay. */
    private static final double SPREAD = 0.001;

    private final int capacity;
    private List<Point> points;

    public Curve(int capacity) {
        this(capacity, List.of());
    }

    /** Goes on from the points of an earlier curve. */
    public Curve(int capacity, List<Point> points) {
        this.capacity = capacity;
        this.points = points;
    }

    /** Adds the newest measurement. It replaces any from the same time or later. */
    public void add(long atMillis, double value) {
        List<Point> kept = new ArrayList<>(points);
        kept.removeIf(point -> point.atMillis() >= atMillis);
        kept.add(new Point(atMillis, value));
        while (kept.size() > 1 && atMillis - kept.get(1).atMillis() > KEPT_MILLIS) {
            kept.remove(0);
        }
        if (kept.size() > capacity) {
            kept.remove(leastTelling(kept, atMillis));
        }
        points = List.copyOf(kept);
    }

    private static int leastTelling(List<Point> points, long now) {
        int least = 1;
        double leastLoss = Double.MAX_VALUE;
        for (int i = 1; i < points.size() - 2; i++) {
            Point before = points.get(i - 1);
            Point point = points.get(i);
            Point after = points.get(i + 1);
            double bend = Math.abs(point.value() - between(before, after, point.atMillis()));
            double loss = (bend + SPREAD * Math.abs(after.value() - before.value()))
                    / Math.sqrt((double) (now - point.atMillis()));
            if (loss < leastLoss) {
                least = i;
                leastLoss = loss;
            }
        }
        return least;
    }

    private static double between(Point before, Point after, long millis) {
        return before.value()
                + (after.value() - before.value())
                        * (millis - before.atMillis())
                        / (after.atMillis() - before.atMillis());
    }

    /** Oldest first. It is the same list until something is added. */
    public List<Point> points() {
        return points;
    }

    public Optional<Point> last() {
        return points.isEmpty() ? Optional.empty() : Optional.of(points.get(points.size() - 1));
    }

    /** The value on the line through the points, which is level beyond both ends. It takes at least one point. */
    public double valueAt(long millis) {
        int found = Collections.binarySearch(points, new Point(millis, 0), Comparator.comparingLong(Point::atMillis));
        int after = found >= 0 ? found : -found - 1;
        return after == 0 || after == points.size()
                ? points.get(Math.min(after, points.size() - 1)).value()
                : between(points.get(after - 1), points.get(after), millis);
    }

    public double rise(long fromMillis, long toMillis) {
        return valueAt(toMillis) - valueAt(fromMillis);
    }

    /** The average pace between two times; zero if they are the same. */
    public double perSecond(long fromMillis, long toMillis) {
        return toMillis > fromMillis ? rise(fromMillis, toMillis) * 1000 / (toMillis - fromMillis) : 0;
    }

    /** The pace of the slower half of a span, so that one step counts for nothing. */
    public double sustainedPerSecond(long fromMillis, long toMillis) {
        long middle = fromMillis + (toMillis - fromMillis) / 2;
        return Math.min(perSecond(fromMillis, middle), perSecond(middle, toMillis));
    }
}
