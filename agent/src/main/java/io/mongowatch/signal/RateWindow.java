package io.mongowatch.signal;

/** Sums over the last minute of event time by the second or, in longer slots, over several minutes. */
public final class RateWindow {
    /** The memory that one takes. */
    public static final int BYTES = 320;

    private static final int SLOTS = 64;

    private final float[] sums = new float[SLOTS];
    private final int slotSeconds;
    private long newestSlot;

    /** When the newest slot begins. Nearly every addition falls into it, and then needs no division. */
    private long newestMillis;

    public RateWindow() {
        this(1);
    }

    /** One that reaches back sixty slots of this length. */
    public RateWindow(int slotSeconds) {
        this.slotSeconds = slotSeconds;
    }

    public void add(long atMillis, double amount) {
        if (isInNewestSlot(atMillis)) {
            sums[place(newestSlot)] += (float) amount;
        } else {
            addElsewhere(atMillis, amount);
        }
    }

    private void addElsewhere(long atMillis, double amount) {
        long slot = slotOf(atMillis);
        for (long cleared = Math.max(newestSlot + 1, slot - SLOTS + 1); cleared <= slot; cleared++) {
            sums[place(cleared)] = 0;
        }
        newestSlot = Math.max(newestSlot, slot);
        newestMillis = newestSlot * slotSeconds * 1000;
        if (slot > newestSlot - SLOTS) {
            sums[place(slot)] += (float) amount;
        }
    }

    /** Spreads a counter's rise evenly over the time between two polls. */
    public void spread(double amount, long fromMillis, long toMillis) {
        long seconds = Math.max(1, toMillis / 1000 - fromMillis / 1000);
        for (long second = Math.min(seconds, 60L * slotSeconds); second >= 1; second--) {
            add(toMillis - second * 1000, amount / seconds);
        }
    }

    /** The sum of the slot that holds this time. */
    public double inSlotOf(long millis) {
        return isInNewestSlot(millis) ? sums[place(newestSlot)] : sum(millis + slotSeconds * 1000L, slotSeconds);
    }

    /** The sum over the whole slots, of this many seconds together, before {@code endMillis}. */
    public double sum(long endMillis, int seconds) {
        long end = slotOf(endMillis);
        double total = 0;
        for (long slot = Math.max(0, Math.max(end - seconds / slotSeconds, newestSlot - SLOTS + 1));
                slot < end && slot <= newestSlot;
                slot++) {
            total += sums[place(slot)];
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

    private boolean isInNewestSlot(long millis) {
        return millis >= newestMillis && millis - newestMillis < slotSeconds * 1000L;
    }

    private static int place(long slot) {
        return (int) slot & (SLOTS - 1);
    }

    private long slotOf(long millis) {
        return millis / (1000L * slotSeconds);
    }
}
