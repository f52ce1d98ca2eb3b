package io.mongowatch.parse.load;

import io.mongowatch.model.load.Wait;
import io.mongowatch.parse.Reply;
import java.util.Map;

/**
 * What a member's reads, or its writes, have waited for. Without samples of the operations, this is all that tells.
 *
 * @param seconds since the member started
 * @param queued how many wait for a lock or a ticket now
 */
public record WaitCounters(Map<Wait, Double> seconds, double queued) {
    private static final double MICROS = 1e-6;

    public static WaitCounters ofReads(Reply status) {
        return of(status, "read", "r", "readers", 0);
    }

    public static WaitCounters ofWrites(Reply status) {
        return of(status, "write", "w", "writers", status.numberOr(0, "flowControl", "timeAcquiringMicros"));
    }

    private static WaitCounters of(Reply status, String pool, String lockMode, String queue, double flowMicros) {
        return new WaitCounters(
                Map.of(
                        Wait.TICKETS,
                                MICROS
                                        * Counters.ticketQueue(
                                                        Counters.tickets(status).child(pool))
                                                .numberOr(0, "totalTimeQueuedMicros"),
                        Wait.LOCK, lockSeconds(status.child("locks"), lockMode),
                        Wait.FLOW_CONTROL, MICROS * flowMicros),
                status.numberOr(0, "globalLock", "currentQueue", queue));
    }

    /** The waits for all kinds of lock in one mode. A status and a slow operation give them in the same form. */
    public static double lockSeconds(Reply locks, String mode) {
        double micros = 0;
        for (String kind : locks.bson().keySet()) {
            micros += locks.numberOr(0, kind, "timeAcquiringMicros", mode);
        }
        return MICROS * micros;
    }

    public double secondsSince(WaitCounters earlier, Wait wait) {
        return Math.max(0, seconds.getOrDefault(wait, 0.0) - earlier.seconds.getOrDefault(wait, 0.0));
    }
}
