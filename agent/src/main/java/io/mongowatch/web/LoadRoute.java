package io.mongowatch.web;

import static java.time.Duration.ofMinutes;
import static java.util.stream.Collectors.joining;

import io.mongowatch.history.LoadQuery;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.load.Wait;
import io.vertx.core.MultiMap;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Reads the parameters of {@code /api/v1/load}. */
final class LoadRoute {
    private static final Duration USUAL_SPAN = ofMinutes(15);

    /** No more is kept, and a longer span would only make the steps coarse. */
    private static final Duration LONGEST_SPAN = Duration.ofDays(36);

    private LoadRoute() {}

    static LoadQuery query(MultiMap parameters, long nowMillis) {
        long until = Math.min(
                nowMillis, EpisodesRoute.time("until", parameters, nowMillis).orElse(nowMillis));
        long since = EpisodesRoute.time("since", parameters, nowMillis).orElse(until - USUAL_SPAN.toMillis());
        if (since >= until) {
            throw new IllegalArgumentException("since must be before until, and in the past");
        }
        LoadQuery.Dimension[] dimensions = LoadQuery.Dimension.values();
        LoadQuery.Dimension by = Labelled.find(
                        dimensions,
                        Objects.requireNonNullElse(parameters.get("by"), "wait").strip())
                .orElseThrow(() -> new IllegalArgumentException("by must be one of "
                        + Stream.of(dimensions).map(Labelled::label).collect(joining(", "))));
        Map<LoadQuery.Dimension, String> filters = new EnumMap<>(LoadQuery.Dimension.class);
        Stream.of(dimensions)
                .filter(dimension -> parameters.contains(dimension.label()))
                .forEach(dimension -> filters.put(dimension, parameters.get(dimension.label())));
        filters.computeIfPresent(
                LoadQuery.Dimension.WAIT,
                (dimension, typed) -> Labelled.find(Wait.values(), typed.strip())
                        .orElseThrow(() -> new IllegalArgumentException("wait must be one of "
                                + Stream.of(Wait.values()).map(Labelled::label).collect(joining(", "))))
                        .label());
        return new LoadQuery(Math.max(since, until - LONGEST_SPAN.toMillis()), until, by, filters);
    }
}
