package io.mongowatch.model.load;

import io.mongowatch.model.Fact;
import io.mongowatch.model.MemberId;
import java.util.Map;

/**
 * What a member has done between two readings of its counters.
 *
 * @param sinceStart whether there was no earlier reading, so that it covers the life of the process
 * @param vitals the rise of each counter, and the present value of the others; what is not reported is left out
 * @param traffic that of the busiest collections, and of the whole member
 */
public record MemberWork(
        long atMillis,
        @Override MemberId subject,
        boolean primary,
        double seconds,
        boolean sinceStart,
        Map<Vital, Double> vitals,
        Map<Traffic, Timing> traffic)
        implements Fact {
    private static final double MAX_READING_SECONDS = 300;

    /** On a large cluster with a small budget, readings lie far apart. */
    @Override
    public boolean isCurrent(long nowMillis) {
        return nowMillis - atMillis <= 1000 * (15 + (sinceStart ? 120 : 2 * Math.min(seconds, 150)));
    }

    /** A mean over a long time does not. */
    public boolean tellsOfThePresent() {
        return !sinceStart && seconds <= MAX_READING_SECONDS;
    }

    /** Whether clients opened more connections than pools do that keep theirs. */
    public boolean takesManyConnections() {
        return !sinceStart && vitals.getOrDefault(Vital.CONNECTIONS_MADE, 0.0) >= 10 * seconds;
    }

    /** Whether operations had to queue for tickets. */
    public boolean isShortOfTickets() {
        return !sinceStart
                && (vitals.getOrDefault(Vital.TICKETS_FREE, 1.0) <= 0
                        || vitals.getOrDefault(Vital.TICKET_WAIT, 0.0) >= seconds / 2);
    }
}
