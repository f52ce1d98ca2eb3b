package io.mongowatch.finding;

import io.mongowatch.model.Point;
import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Map;

/** The picture that makes a finding obvious. It holds no user data. */
public sealed interface Chart {
    /** Measurements over time. If they rise toward a limit, the page extends them to it at the given slope. */
    record Series(String title, Unit unit, List<Point> points, double limit, double slopePerSecond) implements Chart {
        public Series(String title, Unit unit, List<Point> points) {
            this(title, unit, points, Double.NaN, Double.NaN);
        }
    }

    /** One bar per name, with a reference mark such as the fair share. */
    record Bars(String title, Unit unit, Map<String, Double> values, double reference) implements Chart {}

    /** The steps of an operation and how far it has come. */
    record Phases(String title, List<String> phases, String current, double progress) implements Chart {}
}
