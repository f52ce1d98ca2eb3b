package io.mongowatch.web;

import static io.mongowatch.model.Unit.SECONDS;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.mongowatch.config.Quantities;
import io.mongowatch.model.Labelled;
import io.vertx.core.MultiMap;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Optional;
import java.util.stream.Stream;

/** The parameters of a request. One that cannot be read throws {@link IllegalArgumentException}, with the reason. */
record Parameters(MultiMap typed) {
    /** No history reaches further back. */
    static final long LONGEST_SPAN_MILLIS = Duration.ofDays(36).toMillis();

    /** Empty if it was not given. */
    String text(String name) {
        return requireNonNullElse(typed.get(name), "");
    }

    int number(String name, int fallback, int most) {
        String text =
                requireNonNullElse(typed.get(name), String.valueOf(fallback)).strip();
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) > most) {
            throw new IllegalArgumentException(name + " must be a whole number from 0 to " + most);
        }
        return Integer.parseInt(text);
    }

    <T extends Labelled> Optional<T> choice(String name, T[] choices) {
        return Optional.ofNullable(typed.get(name))
                .map(text -> Labelled.find(choices, text.strip())
                        .orElseThrow(() -> new IllegalArgumentException(name + " must be one of "
                                + Stream.of(choices).map(Labelled::label).collect(joining(", ")))));
    }

    Optional<Long> time(String name, long nowMillis) {
        String text = typed.get(name);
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
