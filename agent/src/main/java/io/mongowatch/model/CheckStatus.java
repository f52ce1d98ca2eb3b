package io.mongowatch.model;

import java.util.List;

/**
 * The state of one source or detector.
 *
 * @param reason why it is unknown, or a limit on a verdict that is known; may be empty
 * @param unjudged what a detector could not judge, also while it fires for something else
 */
public record CheckStatus(String name, State state, String reason, Unjudged unjudged) {
    /** Users see three verdicts. The kinds of unknown are kept apart because only blindness deserves an alert. */
    public enum State implements Labelled {
        FINE,
        FIRING,
        PARTIAL,
        WARMING,
        BLIND,
        STANDBY,
        OFF,
        NOT_APPLICABLE
    }

    /**
     * The subjects without a verdict.
     *
     * @param subjects the first few, blind ones first
     */
    public record Unjudged(int count, List<Entry> subjects) {
        public static final Unjudged NONE = new Unjudged(0, List.of());

        /** One subject, by a name that holds no document key. */
        public record Entry(String subject, State state, String reason) {}
    }

    public CheckStatus(String name, State state, String reason) {
        this(name, state, reason, Unjudged.NONE);
    }

    public boolean isKnown() {
        return state == State.FINE || state == State.FIRING;
    }

    /** Whether something that it should see is out of sight, and not merely on its way. */
    public boolean isBlind() {
        return state == State.BLIND || unjudged.subjects().stream().anyMatch(entry -> entry.state() == State.BLIND);
    }

    /** One of {@code fine}, {@code firing} and {@code unknown}. */
    public String label() {
        return isKnown() ? state.label() : "unknown";
    }
}
