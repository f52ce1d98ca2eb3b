package io.mongowatch.finding;

import io.mongowatch.model.Point;
import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/** The picture that makes a finding obvious. It holds no user data. */
public sealed interface Chart {
    /** Measurements over time. If they rise toward a limit, the page extends them to it at the given slope. */
    record Series(String title, Unit unit, List<Point> points, OptionalDouble limit, OptionalDouble slopePerSecond)
            implements Chart {
        public Series(String title, Unit unit, List<Point> points) {
            this(title, unit, points, OptionalDouble.empty(), OptionalDouble.empty());
        }

        Series shifted(long millis) {
            return new Series(title, unit, Point.shifted(points, millis), limit, slopePerSecond);
        }
    }

    /** One bar per name, perhaps with a reference mark such as the fair share. */
    record Bars(String title, Unit unit, Map<String, Double> values, OptionalDouble reference) implements Chart {
        public Bars(String title, Unit unit, Map<String, Double> values, double reference) {
            this(title, unit, values, OptionalDouble.of(reference));
        }

        public Bars(String title, Unit unit, Map<String, Double> values) {
            this(title, unit, values, OptionalDouble.empty());
        }
    }

    /** The steps of an operation and how far it has come. */
    record Phases(String title, List<String> phases, String current, double progress) implements Chart {}
}
