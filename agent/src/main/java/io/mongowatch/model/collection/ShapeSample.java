package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.Map;
import java.util.Set;

/**
 * The shape of a random sample of one collection.
 *
 * @param types for each path, how many documents hold each BSON type there
 * @param versions how many documents carry each schema version; the key {@code none} counts those without
 * @param typedByKind the paths whose type goes with the kind of document
 */
public record ShapeSample(
        long atMillis,
        @Override Namespace subject,
        int size,
        Map<String, Map<String, Integer>> types,
        String versionField,
        Map<String, Integer> versions,
        Set<String> typedByKind)
        implements Fact {
    private static final int MIN_DOCUMENTS = 100;

    public ShapeSample(
            long atMillis,
            Namespace subject,
            int size,
            Map<String, Map<String, Integer>> types,
            String versionField,
            Map<String, Integer> versions) {
        this(atMillis, subject, size, types, versionField, versions, Set.of());
    }

    public ShapeSample withTypedByKind(Set<String> paths) {
        return new ShapeSample(atMillis, subject, size, types, versionField, versions, paths);
    }

    /** Shares mean little in a small collection, and a time series has no schema of its own. */
    public static boolean isTakenOf(CollectionStats stats) {
        return stats.documents() >= MIN_DOCUMENTS && !stats.isTimeSeries();
    }

    @Override
    public boolean isKept() {
        return false;
    }
}
