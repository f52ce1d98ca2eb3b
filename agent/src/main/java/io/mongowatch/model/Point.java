package io.mongowatch.model;

import java.util.List;

/** One measurement in a series. */
public record Point(long atMillis, double value) {
    /** The memory that one takes in a list. */
    public static final int BYTES = 40;

    /** The same series with its times moved, as from the agent's clock to the wall clock. */
    public static List<Point> shifted(List<Point> points, long millis) {
        return millis == 0
                ? points
                : points.stream()
                        .map(point -> new Point(point.atMillis + millis, point.value))
                        .toList();
    }
}
