package io.mongowatch.lab.month;

import java.time.DayOfWeek;
import java.time.Instant;

/** The calendar of the simulated business, which keeps UTC. */
final class Days {
    static final long SECOND = 1000;
    static final long MINUTE = 60 * SECOND;
    static final long HOUR = 60 * MINUTE;
    static final long DAY = 24 * HOUR;
    static final long WEEK = 7 * DAY;

    private Days() {}

    static long midnightBefore(long millis) {
        return millis - millis % DAY;
    }

    static DayOfWeek dayOf(long millis) {
        return DayOfWeek.THURSDAY.plus(millis / DAY);
    }

    static boolean isWeekday(long millis) {
        return dayOf(millis).compareTo(DayOfWeek.SATURDAY) < 0;
    }

    static boolean isOfficeTime(long millis) {
        return isWeekday(millis) && millis % DAY >= 9 * HOUR && millis % DAY < 17 * HOUR;
    }

    /** The users' demand: 1 at two on a weekday afternoon, a fifth of that at night, and less at weekends. */
    static double demand(long millis) {
        double daylight = (1 - Math.cos(2 * Math.PI * (millis % DAY - 2 * HOUR) / DAY)) / 2;
        return 0.2 + daylight * (isWeekday(millis) ? 0.8 : 0.35);
    }

    static String format(long millis) {
        return dayOf(millis).name().substring(0, 3) + " "
                + Instant.ofEpochSecond(millis / 1000)
                        .toString()
                        .substring(5, 19)
                        .replace('T', ' ');
    }
}
