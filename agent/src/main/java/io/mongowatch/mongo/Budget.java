package io.mongowatch.mongo;

import io.mongowatch.model.Clock;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.DoubleSupplier;

/** The one allowance of queries that all polls and probes share. Slow commands cost more, so a slow cluster gets fewer. */
public final class Budget {
    private static final double MILLIS_PER_EXTRA_QUERY = 100;
    private static final double MAX_EXTRA_QUERIES = 20;

    private final Clock clock;
    private final Timers timers;
    private final DoubleSupplier perSecond;
    private final Deque<Promise<Void>> urgent = new ArrayDeque<>();
    private final Deque<Promise<Void>> routine = new ArrayDeque<>();
    private double tokens;
    private long refilledMillis;
    private boolean waking;
    private long spent;

    public Budget(Clock clock, Timers timers, DoubleSupplier perSecond) {
        this.clock = clock;
        this.timers = timers;
        this.refilledMillis = clock.millis();
        this.perSecond = perSecond;
        this.tokens = perSecond.getAsDouble();
    }

    /** Completes when a query may be sent. Each caller waits for its turn before it asks again, which bounds the queues. */
    Future<Void> acquire(boolean first) {
        Promise<Void> turn = Promise.promise();
        (first ? urgent : routine).add(turn);
        release();
        return turn.future();
    }

    void charge(long elapsedMillis) {
        // A deep debt would also hold up the poll that says whether the database is up.
        tokens = Math.max(
                -2 * perSecond.getAsDouble(),
                tokens - Math.min(MAX_EXTRA_QUERIES, elapsedMillis / MILLIS_PER_EXTRA_QUERY));
    }

    /** How many queries have been sent. */
    public long spent() {
        return spent;
    }

    private void release() {
        long now = clock.millis();
        double rate = perSecond.getAsDouble();
        tokens = Math.min(rate, tokens + (now - refilledMillis) / 1000.0 * rate);
        refilledMillis = now;
        while (tokens >= 1 && !(urgent.isEmpty() && routine.isEmpty())) {
            tokens--;
            spent++;
            // Every third turn goes to the polls, so that a flood of probes cannot blind them.
            (urgent.isEmpty() || (spent % 3 == 0 && !routine.isEmpty()) ? routine : urgent)
                    .remove()
                    .complete();
        }
        if (!waking && !(urgent.isEmpty() && routine.isEmpty())) {
            waking = true;
            timers.after((long) Math.max(10, (1 - tokens) / rate * 1000), () -> {
                waking = false;
                release();
            });
        }
    }
}
