package io.mongowatch.web;

import static io.mongowatch.model.Unit.SECONDS;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.config.Quantities;
import io.mongowatch.history.HistoryQuery;
import io.vertx.core.MultiMap;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Locale;
import java.util.Optional;

/** Reads the parameters of {@code /api/v1/episodes}. */
final class EpisodesRoute {
    private EpisodesRoute() {}

    /** A day back, unless told otherwise or asked for one finding. */
    static HistoryQuery query(MultiMap parameters, long nowMillis) {
        String id = requireNonNullElse(parameters.get("id"), "").toLowerCase(Locale.ROOT);
        long since = time("since", parameters, nowMillis)
                .orElse(id.isEmpty() ? nowMillis - Duration.ofDays(1).toMillis() : 0);
        return new HistoryQuery(
                since,
                time("until", parameters, nowMillis).orElse(Long.MAX_VALUE),
                id,
                requireNonNullElse(parameters.get("namespace"), ""));
    }

    static Optional<Long> time(String name, MultiMap parameters, long nowMillis) {
        String text = parameters.get(name);
        if (text == null) {
            return Optional.empty();
        }
        try {
            // A plus sign that was not escaped arrives as a space.
            return Quantities.parse(text, SECONDS)
                    .map(seconds -> nowMillis - (long) (seconds * 1000))
                    .or(() -> Optional.of(OffsetDateTime.parse(text.replace(' ', '+'))
                            .toInstant()
                            .toEpochMilli()));
        } catch (DateTimeException | ArithmeticException e) {
            throw new IllegalArgumentException(
                    name + " must be a time ago such as 12h or 7d, or a moment such as 2030-01-31T08:00:00Z", e);
        }
    }
}
