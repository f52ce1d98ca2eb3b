package io.mongowatch.signal;

import static java.util.Objects.requireNonNullElse;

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

/** All of one detector's maps. It handles drops, gaps and eviction for them, so that no detector has to. */
public final class SubjectMaps {
    private static final int MAX_NAMED_EVICTIONS = 200;

    private final List<SubjectMap<?, ?>> all = new ArrayList<>();
    private final List<SubjectMap<?, ?>> windows = new ArrayList<>();
    private final Set<Subject> evicted = new HashSet<>();

    /** A map that a verdict rests on. A subject evicted from it is unknown for a while. */
    public <K extends Scoped, V> SubjectMap<K, V> map(long maxBytes, ToIntFunction<V> sizeBytes) {
        return add(new SubjectMap<>(maxBytes, sizeBytes, this::noteEviction));
    }

    /** A {@link #map} of windows over the stream, which start again when writes were skipped. */
    public <K extends Scoped, V> SubjectMap<K, V> windows(long maxBytes, ToIntFunction<V> sizeBytes) {
        SubjectMap<K, V> map = map(maxBytes, sizeBytes);
        windows.add(map);
        return map;
    }

    /** A map whose missing entries the detector allows for itself, so that eviction needs no notice. */
    public <K extends Scoped, V> SubjectMap<K, V> cache(long maxBytes, ToIntFunction<V> sizeBytes) {
        return add(new SubjectMap<>(maxBytes, sizeBytes, subject -> {}));
    }

    private <K extends Scoped, V> SubjectMap<K, V> add(SubjectMap<K, V> map) {
        all.add(map);
        return map;
    }

    private void noteEviction(Subject subject) {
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

    /** The collections and servers that lost an entry since the last call. The cluster stands for them if they are many. */
    public Set<Subject> takeEvicted() {
        Set<Subject> taken = Set.copyOf(evicted);
        evicted.clear();
        return taken;
    }
}
