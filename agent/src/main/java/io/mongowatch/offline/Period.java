package io.mongowatch.offline;

/** A stretch of time, with both ends. The replay moves through it in steps. */
public record Period(long fromMillis, long untilMillis) {
    public static final Period ALWAYS = new Period(0, Long.MAX_VALUE / 2);
    static final Period NONE = new Period(ALWAYS.untilMillis, 0);
    static final long STEP_MILLIS = 5000;

    /** The end of the step that a moment lies in. */
    static long stepEnd(long millis) {
        return (Math.floorDiv(millis, STEP_MILLIS) + 1) * STEP_MILLIS;
    }

    public boolean isEmpty() {
        return fromMillis > untilMillis;
    }

    public long millis() {
        return Math.max(0, untilMillis - fromMillis);
    }

    boolean has(long millis) {
        return millis >= fromMillis && millis <= untilMillis;
    }

    Period with(long millis) {
        return has(millis) ? this : and(new Period(millis, millis));
    }

    Period and(Period other) {
        return other.isEmpty()
                ? this
                : new Period(Math.min(fromMillis, other.fromMillis), Math.max(untilMillis, other.untilMillis));
    }

    Period within(Period other) {
        return new Period(Math.max(fromMillis, other.fromMillis), Math.min(untilMillis, other.untilMillis));
    }

    /** With the other's ends in place of those that were left open. */
    Period closedBy(Period other) {
        return new Period(
                fromMillis == ALWAYS.fromMillis ? other.fromMillis : fromMillis,
                untilMillis == ALWAYS.untilMillis ? other.untilMillis : untilMillis);
    }

    boolean meets(Period other) {
        return !within(other).isEmpty();
    }

    /** Whether both ran at once. One that follows the other may touch it, by up to a step. */
    boolean overlaps(Period other) {
        return within(other).millis() > STEP_MILLIS;
    }

    Period widened(long beforeMillis, long afterMillis) {
        return new Period(fromMillis - beforeMillis, untilMillis + afterMillis);
    }
}
