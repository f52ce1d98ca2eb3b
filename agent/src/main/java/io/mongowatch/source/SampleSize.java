package io.mongowatch.source;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.CollectionStats;

/** How large a {@code $sample} stays cheap. */
final class SampleSize {
    private static final double SCANNED_BYTES = 16 * MIB;
    /** From 5% of a shard's documents the server stops picking at random and scans them all. */
    private static final double RANDOM_SHARE = 0.04;

    private SampleSize() {}

    static int of(CollectionStats stats, int wanted) {
        double bytes = stats.sum(CollectionStats.Part::sizeBytes);
        double documents = stats.sum(CollectionStats.Part::documents);
        if (bytes <= SCANNED_BYTES && documents <= 25.0 * wanted) {
            return wanted;
        }
        double largestShard = stats.shards().values().stream()
                .mapToDouble(CollectionStats.Part::documents)
                .max()
                .orElse(0);
        return (int) Math.max(
                1, Math.min(wanted, Math.min(largestShard * RANDOM_SHARE, SCANNED_BYTES / (bytes / documents))));
    }
}
