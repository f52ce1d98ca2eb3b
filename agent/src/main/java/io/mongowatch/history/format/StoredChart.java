package io.mongowatch.history.format;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.Nulls;
import io.mongowatch.finding.Chart;
import io.mongowatch.model.Unit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A chart as the history keeps it. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(name = "series", value = StoredChart.Series.class),
    @JsonSubTypes.Type(name = "bars", value = StoredChart.Bars.class),
    @JsonSubTypes.Type(name = "phases", value = StoredChart.Phases.class)
})
sealed interface StoredChart {
    Chart toChart();

    record Series(
            String title,
            Unit unit,
            List<List<Number>> points,
            @JsonSetter(nulls = Nulls.SET) @Nullable Double limit,
            @JsonSetter(nulls = Nulls.SET) @Nullable Double slope)
            implements StoredChart {
        @Override
        public Chart toChart() {
            return new Chart.Series(
                    title,
                    unit,
                    StoredValues.points(points),
                    StoredValues.optional(limit),
                    StoredValues.optional(slope));
        }
    }

    record Bars(
            String title,
            Unit unit,
            Map<String, Double> values,
            @JsonSetter(nulls = Nulls.SET) @Nullable Double reference)
            implements StoredChart {
        @Override
        public Chart toChart() {
            return new Chart.Bars(title, unit, values, StoredValues.optional(reference));
        }
    }

    record Phases(String title, List<String> phases, String current, double progress) implements StoredChart {
        @Override
        public Chart toChart() {
            return new Chart.Phases(title, phases, current, progress);
        }
    }

    static @Nullable StoredChart of(@Nullable Chart chart) {
        if (chart instanceof Chart.Series series) {
            return new Series(
                    series.title(),
                    series.unit(),
                    StoredValues.pairs(series.points()),
                    StoredValues.boxed(series.limit()),
                    StoredValues.boxed(series.slopePerSecond()));
        }
        if (chart instanceof Chart.Bars bars) {
            return new Bars(bars.title(), bars.unit(), bars.values(), StoredValues.boxed(bars.reference()));
        }
        return chart instanceof Chart.Phases phases
                ? new Phases(phases.title(), phases.phases(), phases.current(), phases.progress())
                : null;
    }
}
