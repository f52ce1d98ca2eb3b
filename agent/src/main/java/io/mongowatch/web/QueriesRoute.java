package io.mongowatch.web;

import io.mongowatch.history.QuerySearch;
import io.vertx.core.MultiMap;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalLong;

/** Reads the parameters of {@code /api/v1/queries}. */
final class QueriesRoute {
    private static final long USUAL_MILLIS = Duration.ofHours(1).toMillis();
    private static final long LONGEST_MILLIS = Duration.ofDays(36).toMillis();
    private static final int MAX_LIMIT = 500;

    private QueriesRoute() {}

    /** A time ago in {@code against} counts back from {@code until}, so that 24h is the same span a day earlier. */
    static QuerySearch query(MultiMap parameters, long nowMillis) {
        long until = Math.min(
                nowMillis, EpisodesRoute.time("until", parameters, nowMillis).orElse(nowMillis));
        long since = EpisodesRoute.time("since", parameters, nowMillis).orElse(until - USUAL_MILLIS);
        OptionalLong against = EpisodesRoute.time("against", parameters, until).stream()
                .mapToLong(Long::longValue)
                .findFirst();
        if (since >= until || against.orElse(0) >= until) {
            throw new IllegalArgumentException("since and against must be before until, and in the past");
        }
        return new QuerySearch(
                Math.max(since, until - LONGEST_MILLIS),
                until,
                against,
                Objects.requireNonNullElse(parameters.get("namespace"), ""),
                Objects.requireNonNullElse(parameters.get("search"), "").strip(),
                Objects.requireNonNullElse(parameters.get("shape_id"), "")
                        .strip()
                        .toLowerCase(Locale.ROOT),
                CollectionsRoute.number(parameters, "limit", 100, MAX_LIMIT));
    }
}
