package io.mongowatch.output.api;

import io.mongowatch.history.LoadAnswer;
import io.mongowatch.history.LoadQuery;
import io.mongowatch.json.Json;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The body of {@code /api/v1/load}.
 *
 * @param times the start of each step, in seconds since the epoch
 * @param sampled for each step, whether anything was sampled in it
 */
public record LoadJson(
        String by,
        long stepSeconds,
        @Nullable Number cores,
        List<Long> times,
        List<Boolean> sampled,
        List<Series> series) {
    /**
     * One value of the dimension.
     *
     * @param other true for the sum of those that are too small to list
     * @param mean over the steps that were sampled
     * @param values null for a step in which nothing was
     */
    record Series(String name, @Nullable Boolean other, Number mean, List<@Nullable Number> values) {}

    public static String of(LoadQuery query, LoadAnswer answer) {
        return Json.write(cutBy(query.by().label(), answer));
    }

    static LoadJson cutBy(String by, LoadAnswer answer) {
        return new LoadJson(
                by,
                answer.stepMillis() / 1000,
                answer.cores().isPresent() ? JsonValues.rounded(answer.cores().getAsDouble()) : null,
                answer.steps().stream().map(millis -> millis / 1000).toList(),
                answer.sampled(),
                answer.series().stream()
                        .map(each -> series(each, answer.sampled()))
                        .toList());
    }

    private static Series series(LoadAnswer.Series series, List<Boolean> sampled) {
        List<@Nullable Number> values = new ArrayList<>();
        for (int i = 0; i < sampled.size(); i++) {
            values.add(sampled.get(i) ? JsonValues.rounded(series.values().get(i)) : null);
        }
        double sum = series.values().stream().mapToDouble(Double::doubleValue).sum();
        return new Series(
                Objects.requireNonNullElse(series.name(), "(the rest)"),
                series.name() == null ? true : null,
                JsonValues.rounded(sum / Math.max(1, Collections.frequency(sampled, true))),
                values);
    }
}
