package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.List;

/** What a collection's TTL indexes have left undone. It has no entries if the collection has no such index. */
public record Expiry(long atMillis, @Override Namespace subject, List<OfIndex> indexes) implements Fact {
    /** A backlog is at least this many documents, so smaller collections are not read. */
    public static final int MIN_DOCUMENTS = 1000;

    /**
     * One TTL index.
     *
     * @param expired the documents that should have gone some minutes ago
     * @param cut whether there are more than were counted
     * @param overdueSeconds how long ago the oldest of them expired
     * @param undated those whose value is a string or a number and so never expires, counted up to {@link #MIN_DOCUMENTS}
     */
    public record OfIndex(
            String name, String path, double expired, boolean cut, double overdueSeconds, double undated) {}

    /** Whether a collection could hold a backlog that this can show. */
    public static boolean isReadOf(CollectionStats stats) {
        return !stats.isTimeSeries() && stats.documents() >= MIN_DOCUMENTS;
    }

    @Override
    public int sizeBytes() {
        return 64 + 256 * indexes.size();
    }
}
