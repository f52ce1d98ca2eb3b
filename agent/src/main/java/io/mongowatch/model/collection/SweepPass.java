package io.mongowatch.model.collection;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;

/**
 * The sweep has reached the end of a collection, and has reported the large documents on its way.
 *
 * @param unreportedBytes the size of the largest that it met but could not report, because a page held too many
 *     or their keys were too long
 */
public record SweepPass(@Override Namespace subject, double unreportedBytes) implements Fact {
    /** The sweep ignores smaller documents. */
    public static final double REPORTED_BYTES = MIB;

    /** The documents of GridFS and of a time series are sized on purpose. */
    public static boolean isMadeOf(CollectionStats stats, double largeBytes) {
        return stats.largestPossibleBytes() >= Math.max(REPORTED_BYTES, largeBytes)
                && !stats.isTimeSeries()
                && !stats.isGridFsChunks();
    }

    /** A pass vouches for a collection only to a reader that was there to hear of its documents. */
    @Override
    public boolean isKept() {
        return false;
    }
}
