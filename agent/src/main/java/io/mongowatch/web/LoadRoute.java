package io.mongowatch.web;

import static java.time.Duration.ofMinutes;
import static java.util.stream.Collectors.joining;

import io.mongowatch.history.LoadQuery;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.load.Wait;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** {@code /api/v1/load}. It reads the history off the event loop, one request at a time. */
final class LoadRoute implements Handler<RoutingContext> {
    private static final Duration USUAL_SPAN = ofMinutes(15);

    /** No more is kept, and a longer span would only make the steps coarse. */
    private static final Duration LONGEST_SPAN = Duration.ofDays(36);

    private final Answers answers;

    LoadRoute(Answers answers) {
        this.answers = answers;
    }

    @Override
    public void handle(RoutingContext request) {
        WebServer.answer(
                request,
                () -> query(request.queryParams(), System.currentTimeMillis()),
                query -> request.vertx().executeBlocking(() -> answers.load(query)));
    }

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
