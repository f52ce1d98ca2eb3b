package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The shape of a random sample of one collection.
 *
 * @param types for each path, how many documents hold each BSON type there
 * @param versions how many documents carry each schema version; the key {@code none} counts those without
 * @param typedByKind the paths whose type goes with the kind of document
 * @param typesByVersion for each path of mixed types, its types among the documents of each schema version
 */
public record ShapeSample(
        long atMillis,
        @Override Namespace subject,
        int size,
        Map<String, Map<String, Integer>> types,
        String versionField,
        Map<String, Integer> versions,
        Set<String> typedByKind,
        Map<String, List<Map<String, Integer>>> typesByVersion)
        implements Fact {
    private static final int MIN_DOCUMENTS = 100;

    public ShapeSample withTypedByKind(Set<String> paths) {
        return new ShapeSample(atMillis, subject, size, types, versionField, versions, paths, typesByVersion);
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
