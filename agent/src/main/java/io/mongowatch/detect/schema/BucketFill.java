package io.mongowatch.detect.schema;

import io.mongowatch.signal.Trend;

/** One time series' counters of buckets opened and measurements stored, and what they say about how full its buckets get. */
final class BucketFill {
    private static final long WINDOW_MILLIS = 20_000;
    private static final long MIN_PAUSE_MILLIS = 20_000;
    private static final long MAX_PAUSE_MILLIS = 3_600_000;
    private static final int READINGS = 12;

    /** The memory that one takes. */
    static final int SIZE_BYTES = 2 * Trend.sizeBytes(READINGS) + 96;

    private final Trend buckets = new Trend(READINGS);
    private final Trend measurements = new Trend(READINGS);
    private Counts latest = new Counts(0, 0);
    /** The counters when measurements last went mostly into buckets that were already open, or else the first read. */
    private Counts healthy = latest;

    private boolean toppingUp;
    private long arrivedMillis;
    private long longestGapMillis;

    /** Buckets opened, and the measurements that went into them. */
    record Counts(double buckets, double measurements) {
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
            healthy = new Counts(0, 0);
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
        return new Counts(latest.buckets() - healthy.buckets(), latest.measurements() - healthy.measurements());
    }

    /**
     * Whether measurements keep arriving in the open buckets. The tail of a load also lands there, so it no longer counts
     * once they have stayed away for twice their longest gap.
     */
    boolean isStillFilling() {
        return toppingUp
                && buckets.lastMillis() - arrivedMillis
                        <= Math.max(MIN_PAUSE_MILLIS, Math.min(MAX_PAUSE_MILLIS, 2 * longestGapMillis));
    }
}
