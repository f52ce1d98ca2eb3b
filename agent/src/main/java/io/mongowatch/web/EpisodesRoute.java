package io.mongowatch.web;

import io.mongowatch.history.HistoryQuery;
import io.vertx.core.MultiMap;
import java.time.Duration;
import java.util.Locale;

/** Reads the parameters of {@code /api/v1/episodes}. */
final class EpisodesRoute {
    private EpisodesRoute() {}

    /** A day back, unless told otherwise or asked for one finding. */
    static HistoryQuery query(MultiMap typed, long nowMillis) {
        Parameters parameters = new Parameters(typed);
        String id = parameters.text("id").toLowerCase(Locale.ROOT);
        long since = parameters
                .time("since", nowMillis)
                .orElse(id.isEmpty() ? nowMillis - Duration.ofDays(1).toMillis() : 0);
        return new HistoryQuery(
                since, parameters.time("until", nowMillis).orElse(Long.MAX_VALUE), id, parameters.text("namespace"));
    }
}
