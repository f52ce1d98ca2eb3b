package io.mongowatch.signal;

/** Sums per second over the last minute of event time. */
public final class RateWindow {
    /** The memory that one takes. */
    public static final int BYTES = 320;

    private static final int SLOTS = 64;

    private final float[] sums = new float[SLOTS];
    private long newestSecond;

    public void add(long atMillis, double amount) {
        long second = atMillis / 1000;
        for (long cleared = Math.max(newestSecond + 1, second - SLOTS + 1); cleared <= second; cleared++) {
            sums[(int) (cleared % SLOTS)] = 0;
        }
        newestSecond = Math.max(newestSecond, second);
        if (second > newestSecond - SLOTS) {
            sums[(int) (second % SLOTS)] += (float) amount;
        }
    }

    /** The sum over the given number of whole seconds before {@code endMillis}. */
    public double sum(long endMillis, int seconds) {
        long end = endMillis / 1000;
        double total = 0;
        for (long second = Math.max(0, Math.max(end - seconds, newestSecond - SLOTS + 1));
                second < end && second <= newestSecond;
                second++) {
            total += sums[(int) (second % SLOTS)];
        }
        return total;
    }

    public double perSecond(long endMillis, int seconds) {
        return sum(endMillis, seconds) / seconds;
    }

    /** Whether nothing was added in the minute before {@code nowMillis}. */
    public boolean isIdle(long nowMillis) {
        return nowMillis / 1000 - newestSecond > SLOTS;
    }
}
