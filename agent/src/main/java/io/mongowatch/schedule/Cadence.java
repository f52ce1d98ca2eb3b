package io.mongowatch.schedule;

import java.time.Duration;

/** Says when a part of a poll is due, for what is read less often than the poll runs. It is due at first. */
public final class Cadence {
    private final long intervalMillis;
    private long dueMillis = Long.MIN_VALUE;

    private Cadence(Duration interval) {
        intervalMillis = interval.toMillis();
    }

    public static Cadence every(Duration interval) {
        return new Cadence(interval);
    }

    /** Whether it is due. If so, the next interval begins. */
    public boolean take(long nowMillis) {
        boolean due = isDue(nowMillis);
        if (due) {
            rest(nowMillis);
        }
        return due;
    }

    /** Only asks. It suits a part that rests once it has succeeded. */
    public boolean isDue(long nowMillis) {
        return nowMillis >= dueMillis;
    }

    /** Begins the next interval. */
    public void rest(long nowMillis) {
        restFor(nowMillis, intervalMillis);
    }

    /** Begins an interval whose length depends on what was just read. */
    public void restFor(long nowMillis, long restMillis) {
        dueMillis = nowMillis + restMillis;
    }

    /** Makes it due at once. */
    public void wake() {
        dueMillis = Long.MIN_VALUE;
    }
}
