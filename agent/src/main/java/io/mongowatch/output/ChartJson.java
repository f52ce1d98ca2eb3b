package io.mongowatch.output;

import static io.mongowatch.output.JsonValues.known;
import static io.mongowatch.output.JsonValues.rounded;

import io.mongowatch.finding.Chart;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A finding's chart as the API gives it. */
sealed interface ChartJson {
    /** Each point is a time in seconds since 1970, and a value. */
    record Series(
            String type,
            String title,
            String unit,
            List<List<Number>> points,
            @Nullable Double limit,
            @Nullable Double slope)
            implements ChartJson {}

    record Bars(
            String type,
            String title,
            String unit,
            Map<String, Number> values,
            @Nullable Double reference) implements ChartJson {}

    record Phases(
            String type,
            String title,
            List<String> phases,
            String current,
            @Nullable Double progress) implements ChartJson {}

    static @Nullable ChartJson of(@Nullable Chart chart) {
        if (chart instanceof Chart.Series series) {
            List<List<Number>> points = series.points().stream()
                    .map(point -> List.<Number>of(point.atMillis() / 1000.0, rounded(point.value())))
                    .toList();
            return new Series(
                    "series",
                    series.title(),
                    series.unit().label(),
                    points,
                    known(series.limit()),
                    known(series.slopePerSecond()));
        }
        if (chart instanceof Chart.Bars bars) {
            return new Bars("bars", bars.title(), bars.unit().label(), rounded(bars.values()), known(bars.reference()));
        }
        if (chart instanceof Chart.Phases phases) {
            return new Phases("phases", phases.title(), phases.phases(), phases.current(), known(phases.progress()));
        }
        return null;
    }
}
