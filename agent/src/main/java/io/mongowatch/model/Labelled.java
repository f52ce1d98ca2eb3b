package io.mongowatch.model;

import java.util.Locale;

/** An enum whose constants appear in lower case in metrics, JSON and settings. */
public interface Labelled {
    String name();

    default String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
