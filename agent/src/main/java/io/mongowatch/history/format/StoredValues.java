package io.mongowatch.history.format;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import java.time.Instant;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** How the history writes plain values. What is unknown becomes null, which the mapper leaves out. */
public final class StoredValues {
    private StoredValues() {}

    public static @Nullable Double boxed(OptionalDouble value) {
        return value.isPresent() ? value.getAsDouble() : null;
    }

    public static OptionalDouble optional(@Nullable Double value) {
        return value == null ? OptionalDouble.empty() : OptionalDouble.of(value);
    }

    static @Nullable Long millis(@Nullable Instant time) {
        return time == null ? null : time.toEpochMilli();
    }

    static @Nullable Instant instant(@Nullable Long millis) {
        return millis == null ? null : Instant.ofEpochMilli(millis);
    }

    public static @Nullable Namespace namespace(String name) {
        return name.isEmpty() ? null : Namespace.parse(name);
    }

    /** Each point is a time and a value. */
    public static List<List<Number>> pairs(List<Point> points) {
        return points.stream()
                .map(point -> List.<Number>of(point.atMillis(), point.value()))
                .toList();
    }

    public static List<Point> points(List<List<Number>> pairs) {

        return pairs.stream()
                .map(pair -> new Point(pair.get(0).longValue(), pair.get(1).doubleValue()))
                .toList();
    }
}
