package io.mongowatch.detect.write;

import io.mongowatch.model.Point;
import java.time.Duration;
import java.util.List;

/** What it would mean to lose one large collection: how long it has held its documents, and who has been using them. */
final class Standing {
    private static final long HOUR_MILLIS = Duration.ofHours(1).toMillis();
    private static final int HOURS_KEPT = 24;

    /** A backup or a report reads a collection in fewer hours of a day than this. */
    private static final int HOURS_OF_DAILY_USE = 3;

    /** Uses closer together than this are one, such as a look from a shell. */
    private static final long ONE_USE_MILLIS = 2000;

    /** Uses further apart than this are not steady. */
    private static final long STEADY_GAP_MILLIS = 30_000;

    private static final long STEADY_MILLIS = 60_000;

    /** How the applications have been using it. */
    enum Use {
        NONE,
        /** In several of the last 24 hours, but not in the last. */
        DAILY,
        PRESENT
    }

    /** When it was last seen being filled from almost nothing; zero if it has not been. */
    long filledMillis;

    private long usedMillis;
    private long usedBeforeMillis;
    private long steadySinceMillis;

    /** A bit for each hour in which it was used. The lowest is the hour of {@link #usedMillis}. */
    private int hours;

    void used(long atMillis) {
        if (atMillis - usedMillis < ONE_USE_MILLIS) {
            return;
        }
        long passed = atMillis / HOUR_MILLIS - usedMillis / HOUR_MILLIS;
        hours = (passed >= HOURS_KEPT ? 0 : hours << passed) | 1;
        steadySinceMillis = atMillis - usedMillis > STEADY_GAP_MILLIS ? atMillis : steadySinceMillis;
        usedBeforeMillis = usedMillis;
        usedMillis = atMillis;
    }

    Use use(long atMillis) {
        if (usedBeforeMillis != 0 && atMillis - usedBeforeMillis <= HOUR_MILLIS) {
            return Use.PRESENT;
        }
        long passed = Math.max(0, atMillis / HOUR_MILLIS - usedMillis / HOUR_MILLIS);
        int recent = passed >= HOURS_KEPT ? 0 : hours & ((1 << (HOURS_KEPT - passed)) - 1);
        return Integer.bitCount(recent) >= HOURS_OF_DAILY_USE ? Use.DAILY : Use.NONE;
    }

    /** Whether it was in use without a break up to this time, and for a minute since it was filled. */
    boolean isInSteadyUse(long atMillis) {
        return atMillis - usedMillis <= STEADY_GAP_MILLIS
                && usedMillis - Math.max(steadySinceMillis, filledMillis) >= STEADY_MILLIS;
    }

    /** The form in which it outlasts a restart, after the collection's last count. */
    List<Point> saved(Point count) {
        return List.of(
                count,
                new Point(usedMillis, hours),
                new Point(usedBeforeMillis, usedBeforeMillis == 0 ? 0 : 1),
                new Point(filledMillis, filledMillis == 0 ? 0 : 1));
    }

    /** Saving moves every time, so the values tell which are set. */
    static Standing restored(List<Point> saved) {
        Standing standing = new Standing();
        standing.hours = (int) saved.get(1).value();
        standing.usedMillis = timeIfSet(saved.get(1));
        standing.steadySinceMillis = standing.usedMillis;
        standing.usedBeforeMillis = timeIfSet(saved.get(2));
        standing.filledMillis = timeIfSet(saved.get(3));
        return standing;
    }

    private static long timeIfSet(Point point) {
        return point.value() == 0 ? 0 : point.atMillis();
    }
}
