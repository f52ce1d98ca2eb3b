package io.mongowatch.finding;

import io.mongowatch.model.Obstacle;
import io.mongowatch.model.ReadFailure;
import org.jspecify.annotations.Nullable;

/**
 * Why a subject has no verdict.
 *
 * @param reason plain words that hold no user data
 */
public record Doubt(Kind kind, String reason, Obstacle obstacle) {
    /** Declared gravest first. Only blindness raises an alert. */
    public enum Kind {
        BLIND,
        WARMING,
        PARTIAL
    }

    public Doubt(Kind kind, String reason) {
        this(kind, reason, Obstacle.FAULT);
    }

    public static Doubt of(ReadFailure failure) {
        return new Doubt(Kind.BLIND, failure.reason(), failure.obstacle());
    }

    /** The graver of two, and the first if they are of one kind. */
    public static @Nullable Doubt graver(@Nullable Doubt first, @Nullable Doubt second) {
        return first == null || (second != null && second.kind.compareTo(first.kind) < 0) ? second : first;
    }
}
