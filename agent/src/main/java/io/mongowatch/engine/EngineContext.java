package io.mongowatch.engine;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Tuning;
import java.time.Instant;
import java.util.function.Consumer;

/** What the parts of the engine share. */
record EngineContext(
        EngineSettings settings,
        Inventory inventory,
        SourceAvailability availability,
        Consumer<Probe> probes,
        Clock clock) {
    Tuning tuning() {
        return settings.tuning().get();
    }

    Instant wallTime() {
        return Instant.ofEpochMilli(clock.wallMillis());
    }

    /** How far the wall clock has been stepped since the start, in whole seconds so that it reads the same each time. */
    long wallAheadMillis() {
        return Math.round((clock.wallMillis() - clock.millis()) / 1000.0) * 1000;
    }

    Diagnosis redactedIfAsked(Diagnosis diagnosis) {
        return settings.redact() ? diagnosis.redacted() : diagnosis;
    }

    boolean isMuted(Diagnosis diagnosis) {
        return tuning().mutes(diagnosis.id(), diagnosis.kind(), diagnosis.namespace(), wallTime());
    }
}
