package io.mongowatch.lab.bench;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Repeated measurements, printed as median and range. */
final class BenchmarkFigures {
    private final Map<String, List<Double>> values = new LinkedHashMap<>();

    void add(String name, double value) {
        values.computeIfAbsent(name, unused -> new ArrayList<>()).add(value);
    }

    double median(String name) {
        List<Double> sorted = requireNonNull(values.get(name)).stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }

    void print() {
        values.forEach((name, all) -> System.out.printf(
                "| %s | %,.2f | %,.2f to %,.2f |%n", name, median(name), Collections.min(all), Collections.max(all)));
    }

    /** Prints means, each with its 95% confidence interval. */
    void printMeans() {
        values.forEach((name, all) -> {
            double mean =
                    all.stream().mapToDouble(Double::doubleValue).average().orElseThrow();
            double squares =
                    all.stream().mapToDouble(value -> Math.pow(value - mean, 2)).sum();
            double margin = 1.96 * Math.sqrt(squares / (all.size() - 1) / all.size());
            System.out.printf("| %s | %,.2f | %,.2f to %,.2f |%n", name, mean, mean - margin, mean + margin);
        });
    }

    void printRatio(String name, String against) {
        System.out.printf("| %s / %s | %.3f | |%n", name, against, median(name) / median(against));
    }
}
