package io.mongowatch.model;

import java.util.OptionalDouble;

/**
 * How one part of a source fared.
 *
 * @param source the source's name
 * @param part the shard or database read, or empty for the whole source
 * @param note the reason when blind; otherwise a limit on coverage, or empty
 * @param validUntilMillis after this time, silence from the source counts as blindness
 * @param obstacle the kind of reason, when blind
 */
public record SourceHealth(
        String source,
        String part,
        State state,
        String note,
        OptionalDouble durationSeconds,
        long validUntilMillis,
        Obstacle obstacle)
        implements Observation {
    /** A part that is {@code GONE}, such as a removed shard, is forgotten. */
    public enum State {
        FINE,
        BLIND,
        NOT_APPLICABLE,
        GONE
    }

    public SourceHealth(
            String source,
            String part,
            State state,
            String note,
            OptionalDouble durationSeconds,
            long validUntilMillis) {
        this(source, part, state, note, durationSeconds, validUntilMillis, Obstacle.FAULT);
    }

    public static SourceHealth lasting(String source, String part, State state, String note) {
        return new SourceHealth(source, part, state, note, OptionalDouble.empty(), Long.MAX_VALUE);
    }
}
