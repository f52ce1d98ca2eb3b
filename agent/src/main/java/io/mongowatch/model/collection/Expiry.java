package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.List;

/**
 * What a collection's TTL indexes have left undone. It has no entries if the collection has no such index.
 *
 * @param uncounted whether it also has one that no query can count through, such as a hidden one
 */
public record Expiry(long atMillis, @Override Namespace subject, List<OfIndex> indexes, boolean uncounted)
        implements Fact {
    public Expiry(long atMillis, Namespace subject, List<OfIndex> indexes) {
        this(atMillis, subject, indexes, false);
    }

    /** A backlog is at least this many documents, so smaller collections are not read. */
    public static final int MIN_DOCUMENTS = 1000;

    /**
     * One TTL index. Its name is empty for a time series or a clustered collection, which expire without one.
     *
     * @param expired the documents that should have gone some minutes ago
     * @param cut whether there are more than were counted
     * @param overdueSeconds how long ago the oldest of them expired
     * @param undated those that hold a string or a number and so never expire, up to {@link #MIN_DOCUMENTS}
     */
    public record OfIndex(
            String name, String path, double expired, boolean cut, double overdueSeconds, double undated) {}

    /** Whether a collection could hold a backlog that this can show. */
    public static boolean isReadOf(CollectionStats stats) {
        // One bucket of a time series can hold that many measurements.
        return stats.isTimeSeries() || stats.documents() >= MIN_DOCUMENTS;
    }

    @Override
    public int sizeBytes() {
        return 64 + 256 * indexes.size();
    }
}
