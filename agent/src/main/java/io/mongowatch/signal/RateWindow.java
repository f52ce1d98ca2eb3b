package io.mongowatch.signal;

/** Sums over the last minute of event time by the second or, in longer slots, over several minutes. */
public final class RateWindow {
    /** The memory that one takes. */
    public static final int BYTES = 320;

    private static final int SLOTS = 64;

    private final float[] sums = new float[SLOTS];
    private final int slotSeconds;
    private long newestSlot;

    public RateWindow() {
        this(1);
    }

    /** One that reaches back sixty slots of this length. */
    public RateWindow(int slotSeconds) {
        this.slotSeconds = slotSeconds;
    }

    public void add(long atMillis, double amount) {
        long slot = slotOf(atMillis);
        for (long cleared = Math.max(newestSlot + 1, slot - SLOTS + 1); cleared <= slot; cleared++) {
            sums[(int) (cleared % SLOTS)] = 0;
        }
        newestSlot = Math.max(newestSlot, slot);
        if (slot > newestSlot - SLOTS) {
            sums[(int) (slot % SLOTS)] += (float) amount;
        }
    }

    /** Spreads a counter's rise evenly over the time between two polls. */
    public void spread(double amount, long fromMillis, long toMillis) {
        long seconds = Math.max(1, toMillis / 1000 - fromMillis / 1000);
        for (long second = Math.min(seconds, 60L * slotSeconds); second >= 1; second--) {
            add(toMillis - second * 1000, amount / seconds);
        }
    }

    /** The sum over the whole slots, of this many seconds together, before {@code endMillis}. */
    public double sum(long endMillis, int seconds) {
        long end = slotOf(endMillis);
        double total = 0;
        for (long slot = Math.max(0, Math.max(end - seconds / slotSeconds, newestSlot - SLOTS + 1));
                slot < end && slot <= newestSlot;
                slot++) {
            total += sums[(int) (slot % SLOTS)];
        }
        return total;
    }

    public double perSecond(long endMillis, int seconds) {
        return sum(endMillis, seconds) / seconds;
    }

    /** Whether nothing was added in the time that it reaches back from {@code nowMillis}. */
    public boolean isIdle(long nowMillis) {
        return slotOf(nowMillis) - newestSlot > SLOTS;
    }

    private long slotOf(long millis) {
        return millis / (1000L * slotSeconds);
    }
}
