package io.mongowatch.model.operation;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.IndexUse;
import java.util.List;
import java.util.Optional;
import java.util.Set;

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
    public record Sample(double documents, Set<String> arrays, Set<String> present) {}
}
