package io.mongowatch.detect;

import io.mongowatch.model.MemoryPool;
import io.mongowatch.model.Observation;
import io.mongowatch.signal.SubjectMaps;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Judges one kind of fault from observations alone. It has no I/O, clock or threads, and its state is bounded in bytes.
 */
public abstract class Detector {
    /** Makes the maps in which it keeps what it knows about subjects. They hold nothing until it is run. */
    protected final SubjectMaps memory = new SubjectMaps(new MemoryPool(0));

    private final DetectorSpec spec;
    private final Map<Class<?>, BiConsumer<Observation, Assessment>> handlers = new HashMap<>();

    protected Detector(DetectorSpec spec) {
        this.spec = spec;
    }

    public final DetectorSpec spec() {
        return spec;
    }

    /** Subscribes to one declared kind of observation. A detector that only reads the newest facts needs no handler. */
    protected final <T extends Observation> void on(Class<T> kind, BiConsumer<T, Assessment> handler) {
        spec.requireDeclared(kind);
        handlers.merge(
                kind,
                (observation, assessment) -> handler.accept(kind.cast(observation), assessment),
                BiConsumer::andThen);
    }

    /** Takes one observation, which the inventory already holds. */
    public final void observe(Observation observation, Assessment assessment) {
        memory.observe(observation);
        BiConsumer<Observation, Assessment> handler = handlers.get(observation.getClass());
        if (handler != null) {
            handler.accept(observation, assessment);
        }
    }

    public final SubjectMaps memory() {
        return memory;
    }

    /**
     * Gives a verdict on each subject, and its measurements. Called once a second. A subject that it leaves out is
     * unknown.
     */
    public abstract void assess(Assessment assessment);
}
