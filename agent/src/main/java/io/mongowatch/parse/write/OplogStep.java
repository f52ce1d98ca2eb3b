package io.mongowatch.parse.write;

import io.mongowatch.model.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one or more oplog entries amount to. The entries of a transaction point each to the one before it, by cluster
 * time.
 */
public sealed interface OplogStep {
    /** Events that took effect when they were logged. */
    record Applied(List<FeedEvent> events) implements OplogStep {}

    /**
     * Writes of a transaction that count only once it commits.
     *
     * @param writes null if they were too many to keep, and must be read again
     */
    record Part(long clusterTime, long previous, @Nullable List<Write> writes, long sizeBytes) implements OplogStep {}

    /** The commit of the transaction whose last part has the time {@code lastPart}. */
    record Commit(long clusterTime, long atMillis, long lastPart) implements OplogStep {}

    /** The end of a transaction that wrote nothing after all. */
    record Abort(long lastPart) implements OplogStep {}
}
