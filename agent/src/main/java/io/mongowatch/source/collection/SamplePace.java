package io.mongowatch.source.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.ValidatorSample;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** When a collection is next sampled: soon while its samples differ, ever more seldom while they agree, and hourly if it is not written. */
final class SamplePace {
    private static final long FIRST_REST_MILLIS = 45_000;
    private static final int MAX_DOUBLINGS = 4;
    private static final long IDLE_REST_MILLIS = 3_600_000;

    /** A share is compared in steps this coarse, so that chance seldom makes two samples differ. */
    private static final int STEPS = 5;

    private final Map<Namespace, Last> last = new HashMap<>();

    private record Last(double activity, int outline, int repeats) {}

    void retain(Set<Namespace> wanted) {
        last.keySet().retainAll(wanted);
    }

    void forget(Namespace namespace) {
        last.remove(namespace);
    }

    /** Takes a sample, and the statistics from before it was drawn. */
    void sampled(CollectionStats stats, ShapeSample shape, ValidatorSample validator) {
        int outline = Objects.hash(
                outline(shape),
                validator
                        .result()
                        .map(found -> Math.ceil((double) STEPS * found.violations() / Math.max(1, found.size()))));
        Last before = last.get(stats.namespace());
        last.put(
                stats.namespace(),
                new Last(
                        activity(stats),
                        outline,
                        before != null && before.outline() == outline ? before.repeats() + 1 : 0));
    }

    long restMillis(CollectionStats stats) {
        Last before = last.get(stats.namespace());
        if (before == null) {
            return FIRST_REST_MILLIS;
        }
        return before.activity() == activity(stats)
                ? IDLE_REST_MILLIS
                : FIRST_REST_MILLIS << Math.min(MAX_DOUBLINGS, Math.max(0, before.repeats() - 1));
    }

    /** The common fields with their shares, the fields of mixed types however rare, and the versions. */
    private static Set<String> outline(ShapeSample shape) {
        Set<String> parts = new HashSet<>();
        shape.types()
                .forEach((path, types) -> types.forEach((type, count) -> {
                    long step = Math.round((double) STEPS * count / Math.max(1, shape.size()));
                    if (step > 0 || types.size() > 1) {
                        parts.add(path + " " + type + " " + step);
                    }
                }));
        shape.versions()
                .forEach((version, count) ->
                        parts.add(version + " " + Math.round((double) STEPS * count / Math.max(1, shape.size()))));
        return parts;
    }

    /** Changes with any write, and with a command such as {@code collMod}. */
    private static double activity(CollectionStats stats) {
        return stats.sum(part -> part.work().writes() + part.work().commandSeconds() + part.sizeBytes());
    }
}
