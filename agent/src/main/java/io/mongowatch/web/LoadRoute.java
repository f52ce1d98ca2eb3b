package io.mongowatch.web;

import static java.time.Duration.ofMinutes;

import io.mongowatch.history.LoadQuery;
import io.mongowatch.model.load.Wait;
import io.vertx.core.MultiMap;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.stream.Stream;

/** Reads the parameters of {@code /api/v1/load}. */
final class LoadRoute {
    private static final Duration USUAL_SPAN = ofMinutes(15);

    private LoadRoute() {}

    static LoadQuery query(MultiMap typed, long nowMillis) {
        Parameters parameters = new Parameters(typed);
        long until = Math.min(nowMillis, parameters.time("until", nowMillis).orElse(nowMillis));
        long since = parameters.time("since", nowMillis).orElse(until - USUAL_SPAN.toMillis());
        if (since >= until) {
            throw new IllegalArgumentException("since must be before until, and in the past");
        }
        LoadQuery.Dimension[] dimensions = LoadQuery.Dimension.values();
        LoadQuery.Dimension by = parameters.choice("by", dimensions).orElse(LoadQuery.Dimension.WAIT);
        Map<LoadQuery.Dimension, String> filters = new EnumMap<>(LoadQuery.Dimension.class);
        Stream.of(dimensions)
                .filter(dimension -> typed.contains(dimension.label()))
                .forEach(dimension -> filters.put(dimension, parameters.text(dimension.label())));
        parameters.choice("wait", Wait.values()).ifPresent(wait -> filters.put(LoadQuery.Dimension.WAIT, wait.label()));
        return new LoadQuery(Math.max(since, until - Parameters.LONGEST_SPAN_MILLIS), until, by, filters);
    }
}
