package io.mongowatch.schedule;

import io.mongowatch.model.Clock;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.DoubleSupplier;

/**
 * The one allowance of queries that all polls and probes share. Slow commands cost more, so a slow cluster gets fewer.
 */
public final class QueryBudget {
    private static final double MILLIS_PER_EXTRA_QUERY = 100;
    private static final double MAX_EXTRA_QUERIES = 20;

    /** A priority leaves every third turn to those below it, so that a flood of probes cannot blind the polls. */
    private static final int YIELD_EVERY = 3;

    public final ReadCosts costs = new ReadCosts();

    private final Clock clock;
    private final Timers timers;
    private final DoubleSupplier perSecond;
    private final Map<Priority, Deque<Promise<Void>>> queues = new EnumMap<>(Priority.class);
    private double tokens;
    private long refilledMillis;
    private long wakeMillis = Long.MAX_VALUE;
    private long turns;
    private long lowerTurns;
    private long spent;

    QueryBudget(Clock clock, Timers timers, DoubleSupplier perSecond) {
        this.clock = clock;
        this.timers = timers;
        this.perSecond = perSecond;
        refilledMillis = clock.millis();
        tokens = perSecond.getAsDouble();
    }

    /** Completes when a query may be sent. Each caller waits for its turn before it asks again, which bounds queues. */
    public Future<Void> acquire(Priority priority) {
        Promise<Void> turn = Promise.promise();
        queue(priority).add(turn);
        if (priority == Priority.RESERVED) {
            grant(priority);
        }
        release();
        return costs.carry(turn.future());
    }

    /** Charges for the time that a query took. */
    public void charge(long elapsedMillis) {
        spend(Math.min(MAX_EXTRA_QUERIES, elapsedMillis / MILLIS_PER_EXTRA_QUERY));
    }

    /** How many queries have been sent. */
    public long spent() {
        return spent;
    }

    private void spend(double queries) {
        // A deep debt would also hold up the poll that says whether the database is up.
        tokens = Math.max(-2 * perSecond.getAsDouble(), tokens - queries);
    }

    private void release() {
        double rate = perSecond.getAsDouble();
        double earned = (clock.millis() - refilledMillis) / 1000.0 * rate;
        refilledMillis = clock.millis();
        tokens = Math.min(Math.max(1, rate), tokens + earned);
        while (tokens >= 1 && anyWaits()) {
            grant(next());
        }
        if (anyWaits()) {
            wakeAfter((1 - tokens) / rate);
        }
    }

    private Priority next() {
        boolean lowerWaits = waits(Priority.ROUTINE) || waits(Priority.BULK);
        if (waits(Priority.URGENT) && (!lowerWaits || ++turns % YIELD_EVERY != 0)) {
            return Priority.URGENT;
        }
        return waits(Priority.ROUTINE) && (!waits(Priority.BULK) || ++lowerTurns % YIELD_EVERY != 0)
                ? Priority.ROUTINE
                : Priority.BULK;
    }

    private void grant(Priority priority) {
        spend(1);
        spent++;
        queue(priority).remove().complete();
    }

    private void wakeAfter(double seconds) {
        long restMillis = (long) Math.max(10, seconds * 1000);
        long atMillis = clock.millis() + restMillis;
        if (atMillis < wakeMillis) {
            wakeMillis = atMillis;
            timers.after(restMillis, () -> {
                if (wakeMillis == atMillis) {
                    wakeMillis = Long.MAX_VALUE;
                    release();
                }
            });
        }
    }

    private boolean anyWaits() {
        return waits(Priority.URGENT) || waits(Priority.ROUTINE) || waits(Priority.BULK);
    }

    private boolean waits(Priority priority) {
        return !queue(priority).isEmpty();
    }

    private Deque<Promise<Void>> queue(Priority priority) {
        return queues.computeIfAbsent(priority, unused -> new ArrayDeque<>());
    }
}
