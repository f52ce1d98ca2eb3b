package io.mongowatch.model;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Collectors;

/** The series of one snapshot. No label set appears twice. */
public final class Measurements {
    public static final int MAX_SERIES_PER_METRIC = 400;

    private final Map<Metric, Map<List<String>, Double>> families = new LinkedHashMap<>();

    private final int maxSeries;

    public Measurements() {
        this(MAX_SERIES_PER_METRIC);
    }

    private Measurements(int maxSeries) {
        this.maxSeries = maxSeries;
    }

    /** For series whose number is bounded where they are made, and of which none may be lost. */
    public static Measurements uncapped() {
        return new Measurements(Integer.MAX_VALUE);
    }

    /** Records a value, unless it is unknown. Of two values for one series the larger stays. */
    public void put(Metric metric, double value, String... labels) {
        if (labels.length != metric.labels().size()) {
            throw new IllegalArgumentException(metric.name() + " takes " + metric.labels());
        }
        if (Double.isFinite(value)) {
            Map<List<String>, Double> series = families.computeIfAbsent(metric, unused -> new HashMap<>());
            series.merge(List.of(labels), value, Math::max);
            // The series of 20,000 collections would take megabytes for each family, only to be cut at the end.
            if (series.size() >= 4L * maxSeries) {
                families.put(metric, largest(metric, series));
            }
        }
    }

    public void put(Metric metric, double value, Namespace namespace, String... more) {
        String[] labels = new String[more.length + 2];
        labels[0] = namespace.database();
        labels[1] = namespace.collection();
        System.arraycopy(more, 0, labels, 2, more.length);
        put(metric, value, labels);
    }

    public void put(Metric metric, OptionalDouble value, String... labels) {
        value.ifPresent(known -> put(metric, known, labels));
    }

    public void put(Metric metric, OptionalDouble value, Namespace namespace, String... more) {
        value.ifPresent(known -> put(metric, known, namespace, more));
    }

    public void flag(Metric metric, boolean value, String... labels) {
        put(metric, value ? 1 : 0, labels);
    }

    /** The largest values of each family. Call it once all values are in. */
    public Map<Metric, Map<List<String>, Double>> capped() {
        families.replaceAll(this::largest);
        return families;
    }

    private Map<List<String>, Double> largest(Metric metric, Map<List<String>, Double> series) {
        return series.size() <= maxSeries || metric.isCounter()
                ? series
                : series.entrySet().stream()
                        .sorted(Map.Entry.<List<String>, Double>comparingByValue()
                                .reversed())
                        .limit(maxSeries)
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, Math::max, HashMap::new));
    }
}
