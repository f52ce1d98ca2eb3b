package io.mongowatch.ledger.query;

import io.mongowatch.signal.RateWindow;

/** A counter's rises in the ledger's slots, over its horizon. */
public final class Counts {
    private static final int SLOT_SECONDS = (int) (QueryRecord.SLOT_MILLIS / 1000);

    private final RateWindow sums = new RateWindow(SLOT_SECONDS);

    void add(long untilMillis, double seconds, double amount) {
        sums.spread(amount, untilMillis - Math.round(1000 * seconds), untilMillis);
    }

    /** The sum of the slots that begin in a span. */
    public double in(long fromMillis, long untilMillis) {
        long first = Math.floorDiv(fromMillis - 1, QueryRecord.SLOT_MILLIS) + 1;
        long end = Math.floorDiv(untilMillis - 1, QueryRecord.SLOT_MILLIS) + 1;
        return sums.sum(end * QueryRecord.SLOT_MILLIS, (int) Math.max(0, end - first) * SLOT_SECONDS);
    }
}
