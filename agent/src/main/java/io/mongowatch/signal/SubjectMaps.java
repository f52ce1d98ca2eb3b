package io.mongowatch.signal;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.MemoryPool;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.Gap;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.ToIntFunction;

/** All the maps of one detector or ledger. It handles drops, gaps and eviction for them, so that no rule has to. */
public final class SubjectMaps {
    private static final int MAX_NAMED_EVICTIONS = 200;

    private final List<SubjectMap<?, ?>> all = new ArrayList<>();
    private final List<SubjectMap<?, ?>> windows = new ArrayList<>();
    private final Set<Subject> evicted = new HashSet<>();
    private MemoryPool pool;

    public SubjectMaps(MemoryPool pool) {
        this.pool = pool;
    }

    /** Draws on another pool from now on. */
    public void moveTo(MemoryPool other) {
        all.forEach(pool::leave);
        pool = other;
        all.forEach(pool::join);
    }

    /** Gives its memory back. Nothing can be stored afterwards. */
    public void close() {
        moveTo(new MemoryPool(0));
    }

    MemoryPool pool() {
        return pool;
    }

    /** A map that a verdict rests on. A subject evicted from it is unknown for a while. */
    public <K extends Scoped, V> SubjectMap<K, V> map(ToIntFunction<V> sizeBytes) {
        return add(new SubjectMap<>(this, sizeBytes, false));
    }

    /** A {@link #map} of windows over the stream, which start again when writes were skipped. */
    public <K extends Scoped, V> SubjectMap<K, V> windows(ToIntFunction<V> sizeBytes) {
        SubjectMap<K, V> map = map(sizeBytes);
        windows.add(map);
        return map;
    }

    /** A map whose missing entries the detector allows for itself, so that eviction needs no notice. */
    public <K extends Scoped, V> SubjectMap<K, V> cache(ToIntFunction<V> sizeBytes) {
        return add(new SubjectMap<>(this, sizeBytes, true));
    }

    private <K extends Scoped, V> SubjectMap<K, V> add(SubjectMap<K, V> map) {
        all.add(map);
        pool.join(map);
        return map;
    }

    void noteEviction(Subject subject) {
        evicted.add(
                evicted.size() < MAX_NAMED_EVICTIONS
                        ? requireNonNullElse(subject.namespace(), subject)
                        : Subject.CLUSTER);
    }

    public void observe(Observation observation) {
        if (observation instanceof CollectionGone gone) {
            all.forEach(map -> map.removeCollection(gone.namespace()));
        } else if (observation instanceof Gap) {
            windows.forEach(map -> map.removeIf((key, value) -> true));
        }
    }

    /** The collections and servers that lost an entry since the last call, or the cluster if they are many. */
    public Set<Subject> takeEvicted() {
        Set<Subject> taken = Set.copyOf(evicted);
        evicted.clear();
        return taken;
    }
}
