package io.mongowatch.source;

import io.mongowatch.model.Clock;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The engine as a source sees it: its time, its settings, what it knows so far, and the way to tell it more. */
public record EngineLink(Clock clock, Supplier<Tuning> settings, Inventory inventory, Consumer<Observation> sink) {
    /** The agent's time, which never jumps. */
    public long now() {
        return clock.millis();
    }

    /** The settings now in force. A reload changes them. */
    public Tuning tuning() {
        return settings.get();
    }

    public Topology topology() {
        return inventory.topology();
    }

    public void emit(Observation observation) {
        sink.accept(observation);
    }
}
