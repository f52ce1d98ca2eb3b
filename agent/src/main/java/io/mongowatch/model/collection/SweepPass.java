package io.mongowatch.model.collection;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;

/**
 * The sweep has reached the end of a collection, and has reported the large documents on its way.
 *
 * @param unreportedBytes the size of the largest that it met but could not report, because a page held too many or their keys were too long
 */
public record SweepPass(@Override Namespace subject, double unreportedBytes) implements Fact {
    /** The sweep ignores smaller documents. */
    public static final double REPORTED_BYTES = MIB;

    /** Documents of a capped collection cannot grow, and those of GridFS and time series are sized on purpose. */
    public static boolean isMadeOf(CollectionStats stats) {
        return stats.sum(CollectionStats.Part::sizeBytes) >= REPORTED_BYTES
                && !stats.capped()
                && !stats.isTimeSeries()
                && !stats.namespace().isGridFsChunks();
    }

    /** A pass vouches for a collection only to a reader that was there to hear of its documents. */
    @Override
    public boolean isKept() {
        return false;
    }
}
