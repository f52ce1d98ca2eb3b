package io.mongowatch.history;

import java.time.Duration;

/**
 * The date by which rows expire. It follows the wall clock back at once, but forward no faster than the agent's own
 * time passes. A leap, which is either a time without an agent or a wrong clock, is believed once it has stood for a
 * week.
 *
 * @param trustedMillis what is surely not later than the true time
 * @param wallMillis the wall clock's last reading
 * @param doubtedMillis for how long the agent has run with the wall clock ahead of the trusted time
 * @param leastLeadMillis the least by which it was ahead in that time
 */
record Calendar(long trustedMillis, long wallMillis, long doubtedMillis, long leastLeadMillis) {
    private static final long BELIEVED_AFTER_MILLIS = Duration.ofDays(7).toMillis();

    /** The two clocks are not read at the same moment. */
    private static final long NEGLIGIBLE_MILLIS = 60_000;

    static Calendar at(long millis) {
        return new Calendar(millis, millis, 0, 0);
    }

    Calendar after(long elapsedMillis, long wall) {
        long trusted = Math.min(wall, trustedMillis + elapsedMillis);
        long lead = wall - trusted;
        if (lead <= NEGLIGIBLE_MILLIS) {
            return at(wall);
        }
        long least = leastLeadMillis == 0 ? lead : Math.min(leastLeadMillis, lead);
        long doubted = leastLeadMillis == 0 ? 0 : doubtedMillis + elapsedMillis;
        return doubted >= BELIEVED_AFTER_MILLIS
                ? new Calendar(trusted + least, wall, 0, 0)
                : new Calendar(trusted, wall, doubted, least);
    }
}
