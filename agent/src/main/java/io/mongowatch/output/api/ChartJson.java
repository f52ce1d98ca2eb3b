package io.mongowatch.output.api;

import static io.mongowatch.output.api.JsonValues.known;
import static io.mongowatch.output.api.JsonValues.rounded;

import io.mongowatch.finding.Chart;
import io.mongowatch.model.Unit;
import io.mongowatch.output.EvidenceWords;
import java.util.LinkedHashMap;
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
            @Nullable Map<String, String> labels,
            @Nullable Double reference,
            @Nullable String referenceText)
            implements ChartJson {
        static Bars of(Chart.Bars bars) {
            Map<String, String> labels = new LinkedHashMap<>();
            bars.values().keySet().stream()
                    .filter(EvidenceWords::isCode)
                    .forEach(code -> labels.put(code, EvidenceWords.code(code)));
            Double reference = known(bars.reference());
            return new Bars(
                    "bars",
                    bars.title(),
                    bars.unit().label(),
                    rounded(bars.values()),
                    labels.isEmpty() ? null : labels,
                    reference,
                    reference == null ? null : describe(bars, bars.unit().format(reference)));
        }

        /** Shards are compared with an even split, and anything else with a limit. */
        private static String describe(Chart.Bars bars, String amount) {
            boolean ofShards = bars.unit() == Unit.RATIO || bars.title().endsWith(" per shard");
            return ofShards ? "an even share, which is " + amount : "the " + amount + " limit";
        }
    }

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
            return Bars.of(bars);
        }
        if (chart instanceof Chart.Phases phases) {
            return new Phases("phases", phases.title(), phases.phases(), phases.current(), known(phases.progress()));
        }
        return null;
    }
}
