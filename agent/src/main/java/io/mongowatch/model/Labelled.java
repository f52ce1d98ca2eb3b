package io.mongowatch.model;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** An enum whose constants appear in lower case in metrics, JSON and settings. */
public interface Labelled {
    String name();

    default String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The one that a user means, in any letter case. */
    static <E extends Labelled> Optional<E> find(E[] choices, String typed) {
        return Stream.of(choices)
                .filter(choice -> choice.label().equalsIgnoreCase(typed))
                .findFirst();
    }
}
