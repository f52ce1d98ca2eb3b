package io.mongowatch.signal;

import io.mongowatch.model.Point;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The newest measurements of one quantity, oldest first. */
public final class Trend {
    private final Deque<Point> points = new ArrayDeque<>(4);
    private final int capacity;

    public Trend(int capacity) {
        this.capacity = capacity;
    }

    public void add(long atMillis, double value) {
        if (Double.isFinite(value)) {
            if (points.size() == capacity) {
                points.remove();
            }
            points.add(new Point(atMillis, value));
        }
    }

    public List<Point> points() {
        return List.copyOf(points);
    }

    public List<Point> since(long millis) {
        return points.stream().filter(point -> point.atMillis() >= millis).toList();
    }

    /** The newest point; its value is NaN if there is none. */
    public Point last() {
        return points.isEmpty() ? new Point(0, Double.NaN) : points.getLast();
    }

    /** The value last measured at or before a time, or NaN. */
    public double at(long millis) {
        return points.stream()
                .filter(point -> point.atMillis() <= millis)
                .mapToDouble(Point::value)
                .reduce((earlier, later) -> later)
                .orElse(Double.NaN);
    }

    /** How far the newest value stands above the lowest since a time. */
    public double riseSince(long millis) {
        return last().value()
                - since(millis).stream().mapToDouble(Point::value).min().orElse(Double.NaN);
    }

    /** The least-squares slope per second, or NaN for fewer than two points. */
    public static double slope(List<Point> points) {
        double meanMillis = points.stream().mapToLong(Point::atMillis).average().orElse(0);
        double meanValue = points.stream().mapToDouble(Point::value).average().orElse(0);
        double covariance = 0;
        double variance = 0;
        for (Point point : points) {
            double seconds = (point.atMillis() - meanMillis) / 1000;
            covariance += seconds * (point.value() - meanValue);
            variance += seconds * seconds;
        }
        return covariance / variance;
    }
}
