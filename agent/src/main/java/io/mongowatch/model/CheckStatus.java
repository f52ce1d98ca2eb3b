package io.mongowatch.model;

/**
 * The state of one source or detector.
 *
 * @param reason why it is unknown, or a limit on a verdict that is known; may be empty
 */
public record CheckStatus(String name, State state, String reason) {
    /** Users see three verdicts. The kinds of unknown are kept apart because only blindness deserves an alert. */
    public enum State implements Labelled {
        FINE,
        FIRING,
        WARMING,
        BLIND,
        STANDBY,
        OFF,
        NOT_APPLICABLE
    }

    public boolean isKnown() {
        return state == State.FINE || state == State.FIRING;
    }

    /** One of {@code fine}, {@code firing} and {@code unknown}. */
    public String label() {
        return isKnown() ? state.label() : "unknown";
    }
}
