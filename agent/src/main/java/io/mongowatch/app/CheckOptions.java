package io.mongowatch.app;

import io.mongowatch.config.ConfigException;
import io.mongowatch.model.Labelled;

/**
 * What the user asks of {@code check}.
 *
 * @param seconds how long to watch at least
 * @param sinceSeconds how far to look back; zero for not at all
 */
record CheckOptions(double seconds, double sinceSeconds, boolean untilDone, boolean failOnUnknown, Format format) {
    private static final double MAX_SECONDS = 86_400;
    private static final double MAX_SINCE_SECONDS = 35 * 86_400;

    /** The forms of the report. */
    enum Format implements Labelled {
        TEXT,
        JSON,
        HTML,
        MARKDOWN
    }

    CheckOptions {
        if (sinceSeconds != 0 && (sinceSeconds < 1 || sinceSeconds > MAX_SINCE_SECONDS)) {
            throw new ConfigException("--since must be between 1s and 35d");
        }
        if (seconds < 1 || seconds > MAX_SECONDS) {
            throw new ConfigException("--for must be between 1s and 24h");
        }
    }
}
