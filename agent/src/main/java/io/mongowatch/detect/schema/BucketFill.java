package io.mongowatch.detect.schema;

import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.NewBucket;
import io.mongowatch.signal.Trend;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** One time series' counters of buckets and measurements, and what they say about how full its buckets get. */
final class BucketFill {
    private static final long WINDOW_MILLIS = 20_000;
    private static final long MIN_PAUSE_MILLIS = 20_000;
    private static final long MAX_PAUSE_MILLIS = 3_600_000;
    private static final int READINGS = 12;

    /** The memory that one takes. */
    static final int SIZE_BYTES = 2 * Trend.sizeBytes(READINGS) + 512;

    private final Trend buckets = new Trend(READINGS);
    private final Trend measurements = new Trend(READINGS);
    private Counts latest = Counts.NONE;
    /** The counters when measurements last went mostly into open buckets, or else at the first read. */
    private Counts healthy = latest;

    private boolean toppingUp;
    private long arrivedMillis;
    private long longestGapMillis;

    /** Buckets opened, the measurements that went into them, and the server's reasons for opening them. */
    record Counts(double buckets, double measurements, Map<NewBucket, Double> reasons) {
        static final Counts NONE = new Counts(0, 0, Map.of());

        static Counts of(CollectionStats stats) {
            return stats.shards().values().stream()
                    .flatMap(part -> part.buckets().stream())
                    .map(shard -> new Counts(shard.inserted(), shard.measurements(), shard.reasons()))
                    .reduce(NONE, (sum, shard) -> sum.plus(1, shard));
        }

        private Counts plus(int sign, Counts other) {
            Map<NewBucket, Double> sums = new HashMap<>(reasons);
            other.reasons.forEach((reason, count) -> sums.merge(reason, sign * count, Double::sum));
            sums.values().removeIf(count -> count <= 0);
            return new Counts(
                    buckets + sign * other.buckets, measurements + sign * other.measurements, Map.copyOf(sums));
        }

        /** The reason behind at least half of the buckets, if there is one. */
        Optional<NewBucket> mainReason() {
            // Times in no order jump forward as often as back, and the cure is that of the jumps back.
            if (share(NewBucket.TIME_BACKWARD) >= 0.25
                    && share(NewBucket.TIME_BACKWARD) + share(NewBucket.TIME_FORWARD) >= 0.5) {
                return Optional.of(NewBucket.TIME_BACKWARD);
            }
            return Stream.of(NewBucket.values())
                    .filter(reason -> share(reason) >= 0.5)
                    .findFirst();
        }

        private double share(NewBucket reason) {
            return reasons.getOrDefault(reason, 0.0) / Math.max(1, buckets);
        }

        double perBucket() {
            return measurements / Math.max(1, buckets);
        }
    }

    void add(long atMillis, Counts counts, double wanted) {
        if (buckets.last().isEmpty()) {
            healthy = counts;
        } else if (counts.buckets() < latest.buckets() || counts.measurements() < latest.measurements()) {
            buckets.clear();
            measurements.clear();
            healthy = Counts.NONE;
            toppingUp = false;
        }
        boolean arrived = buckets.last().isPresent() && counts.measurements() > latest.measurements();
        long from = Math.min(atMillis - WINDOW_MILLIS, buckets.lastMillis());
        latest = counts;
        buckets.add(atMillis, counts.buckets());
        measurements.add(atMillis, counts.measurements());
        if (arrived) {
            longestGapMillis = arrivedMillis == 0 ? 0 : Math.max(longestGapMillis, atMillis - arrivedMillis);
            arrivedMillis = atMillis;
            toppingUp = measurements.riseSince(from) >= wanted * buckets.riseSince(from);
            healthy = toppingUp ? counts : healthy;
        }
    }

    /** Whether the last measurements that were seen to arrive went mostly into open buckets. */
    boolean wasToppedUp() {
        return toppingUp;
    }

    Counts sinceStart() {
        return latest;
    }

    Counts sinceHealthy() {
        return latest.plus(-1, healthy);
    }

    /**
     * Whether measurements keep arriving in the open buckets. The tail of a load also lands there, so it no longer
     * counts once they have stayed away for twice their longest gap.
     */
    boolean isStillFilling() {
        return toppingUp
                && buckets.lastMillis() - arrivedMillis
                        <= Math.max(MIN_PAUSE_MILLIS, Math.min(MAX_PAUSE_MILLIS, 2 * longestGapMillis));
    }
}
