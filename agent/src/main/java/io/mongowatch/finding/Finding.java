package io.mongowatch.finding;

import io.mongowatch.model.Labelled;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A diagnosis with its history: when it opened, when it resolved, and what caused it. */
public record Finding(
        Diagnosis diagnosis,
        Instant startedAt,
        @Nullable Instant resolvedAt,
        @Nullable Cause cause) {
    /** Another firing finding that explains this one. */
    public record Cause(String id, String kind, Confidence confidence, String basis) {}

    /** How sure a link between findings is. */
    public enum Confidence implements Labelled {
        LIKELY,
        POSSIBLE
    }

    public String id() {
        return diagnosis.id();
    }

    public String kind() {
        return diagnosis.kind();
    }

    public Severity severity() {
        return diagnosis.severity();
    }
}
