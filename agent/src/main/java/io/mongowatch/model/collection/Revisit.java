package io.mongowatch.model.collection;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import java.util.List;

/** The questions with which a collection's description follows its changes between two surveys. */
public interface Revisit {
    /** Reads a collection's indexes. Answered by {@link IndexUse}. */
    record Indexes(@Override Namespace subject) implements Probe {}

    /** Measures a few documents, each named by its {@code _id} alone. Answered by {@link Measured}. */
    record Documents(@Override Namespace subject, List<Key> ids) implements Probe {}

    /**
     * The documents that were found. The rest of those asked about are gone.
     *
     * @param atMillis when the query was sent
     */
    record Measured(long atMillis, Documents asked, List<Extremes.Sized> sizes, Extremes.LongArray longestArray)
            implements Answer {}
}
