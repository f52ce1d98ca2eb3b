package io.mongowatch.web;

import io.mongowatch.history.QuerySearch;
import io.vertx.core.MultiMap;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalLong;

/** Reads the parameters of {@code /api/v1/queries}. */
final class QueriesRoute {
    private static final long USUAL_MILLIS = Duration.ofHours(1).toMillis();
    private static final int MAX_LIMIT = 500;

    private QueriesRoute() {}

    /** A time ago in {@code against} counts back from {@code until}, so that 24h is the same span a day earlier. */
    static QuerySearch query(MultiMap typed, long nowMillis) {
        Parameters parameters = new Parameters(typed);
        long until = Math.min(nowMillis, parameters.time("until", nowMillis).orElse(nowMillis));
        long since = parameters.time("since", nowMillis).orElse(until - USUAL_MILLIS);
        OptionalLong against = parameters.time("against", until).stream()
                .mapToLong(Long::longValue)
                .findFirst();
        if (since >= until || against.orElse(0) >= until) {
            throw new IllegalArgumentException("since and against must be before until, and in the past");
        }
        return new QuerySearch(
                Math.max(since, until - Parameters.LONGEST_SPAN_MILLIS),
                until,
                against,
                parameters.text("namespace"),
                parameters.text("search").strip(),
                parameters.text("shape_id").strip().toLowerCase(Locale.ROOT),
                parameters.number("limit", 100, MAX_LIMIT));
    }
}
