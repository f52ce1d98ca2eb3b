package io.mongowatch.finding;

import org.jspecify.annotations.Nullable;

/**
 * Why a subject has no verdict.
 *
 * @param reason plain words that hold no user data
 */
public record Doubt(Kind kind, String reason) {
    /** Declared gravest first. Only blindness raises an alert. */
    public enum Kind {
        BLIND,
        WARMING,
        PARTIAL
    }

    /** The graver of two, and the first if they are of one kind. */
    public static @Nullable Doubt graver(@Nullable Doubt first, @Nullable Doubt second) {
        return first == null || (second != null && second.kind.compareTo(first.kind) < 0) ? second : first;
    }
}
