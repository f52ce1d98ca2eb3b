package io.mongowatch.finding;

import io.mongowatch.model.Labelled;

/**
 * When a warning notifies someone. A critical finding does so at once, and any finding when it is the likely cause of
 * harm.
 */
public enum AlertRule implements Labelled {
    /** A state: once it has been true for {@code alerts.after}. */
    WHEN_LASTING,
    /** An event that leaves work for someone. */
    AT_ONCE,
    /** An event that is usually a chore: when a week of history shows nothing like it. */
    WHEN_UNPRECEDENTED,
    /** Too small to matter by itself. Its cause alerts, if anything does. */
    NEVER;

    public boolean isForEvents() {
        return this == AT_ONCE || this == WHEN_UNPRECEDENTED;
    }
}
