package io.mongowatch.model.operation;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.IndexUse;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads what must be known before an index is suggested. Answered by {@link Found}.
 *
 * @param paths those to look for arrays in; none if only the existing indexes are wanted
 */
public record IndexCheck(@Override Namespace subject, List<String> paths) implements Probe {
    /** Each part is empty if it could not be read. */
    public record Found(long atMillis, IndexCheck check, Optional<IndexUse> existing, Optional<Sample> sample)
            implements Answer {}

    /**
     * What some documents hold.
     *
     * @param arrays the paths asked about, and their parents, that held an array in any of them
     * @param present the paths asked about that any of them had
     */
    public record Sample(double documents, Set<String> arrays, Set<String> present) {
        public static final Sample NONE = new Sample(0, Set.of(), Set.of());

        /** What either has found. */
        public Sample and(Sample other) {
            return new Sample(
                    Math.max(documents, other.documents), union(arrays, other.arrays), union(present, other.present));
        }

        private static Set<String> union(Set<String> first, Set<String> second) {
            return Stream.concat(first.stream(), second.stream()).collect(Collectors.toSet());
        }
    }
}
