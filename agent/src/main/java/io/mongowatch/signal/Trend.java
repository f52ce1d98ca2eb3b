package io.mongowatch.signal;

import io.mongowatch.model.Point;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/** The newest measurements of one quantity, oldest first. */
public final class Trend {
    private final Deque<Point> points = new ArrayDeque<>(4);
    private final int capacity;

    public Trend(int capacity) {
        this.capacity = capacity;
    }

    /** The memory that a full trend of this capacity takes. */
    public static int sizeBytes(int capacity) {
        return 64 + capacity * Point.BYTES;
    }

    public void add(long atMillis, double value) {
        if (points.size() == capacity) {
            points.remove();
        }
        points.add(new Point(atMillis, value));
    }

    public void clear() {
        points.clear();
    }

    public List<Point> points() {
        return List.copyOf(points);
    }

    public List<Point> since(long millis) {
        return points.stream().filter(point -> point.atMillis() >= millis).toList();
    }

    public Optional<Point> last() {
        return Optional.ofNullable(points.peekLast());
    }

    /** The time of the newest point, or zero if there is none. */
    public long lastMillis() {
        return points.isEmpty() ? 0 : points.getLast().atMillis();
    }

    /** The time from the oldest point to the newest. */
    public long spanMillis() {
        return points.isEmpty() ? 0 : lastMillis() - points.getFirst().atMillis();
    }

    /** The value last measured at or before a time. */
    public OptionalDouble at(long millis) {
        return points.stream()
                .filter(point -> point.atMillis() <= millis)
                .mapToDouble(Point::value)
                .reduce((earlier, later) -> later);
    }

    /** How far the newest value stands above the lowest since a time. */
    public double riseSince(long millis) {
        return since(millis).stream()
                .mapToDouble(point -> points.getLast().value() - point.value())
                .max()
                .orElse(0);
    }

    /** The least-squares slope per second. It takes two points at different times. */
    public static OptionalDouble slope(List<Point> points) {
        double meanMillis = points.stream().mapToLong(Point::atMillis).average().orElse(0);
        double meanValue = points.stream().mapToDouble(Point::value).average().orElse(0);
        double covariance = 0;
        double variance = 0;
        for (Point point : points) {
            double seconds = (point.atMillis() - meanMillis) / 1000;
            covariance += seconds * (point.value() - meanValue);
            variance += seconds * seconds;
        }
        return variance > 0 ? OptionalDouble.of(covariance / variance) : OptionalDouble.empty();
    }
}
