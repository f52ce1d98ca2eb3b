package io.mongowatch.schedule;

import io.mongowatch.model.Allowance;
import io.mongowatch.model.Clock;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Decides when one cluster is read, and holds the two budgets that its reads are paid from. */
public final class Scheduler implements Timers {
    private static final long QUIET_MILLIS = 20_000;

    private final Clock clock;
    private final Timers timers;
    private final QueryBudget queries;
    private final BackgroundBudget background;
    private long streamHeardMillis;
    private long streamBusyMillis;

    public Scheduler(Clock clock, Timers timers, Supplier<Allowance> allowance) {
        this.clock = clock;
        this.timers = timers;
        queries = new QueryBudget(clock, timers, () -> allowance.get().queriesPerSecond());
        background = new BackgroundBudget(clock, allowance);
    }

    /** What every query pays. */
    public QueryBudget queries() {
        return queries;
    }

    public ReadCosts costs() {
        return queries.costs;
    }

    /** What a read of many documents pays besides. */
    public BackgroundBudget background() {
        return background;
    }

    @Override
    public Timer after(long millis, Runnable work) {
        return timers.after(millis, costs().carry(work));
    }

    @Override
    public void soon(Runnable work) {
        timers.soon(costs().carry(work));
    }

    /** Repeats a read until it is stopped. After each round it asks for the pace, and then reports. */
    public Repetition repeat(
            Duration interval,
            Supplier<Future<String>> read,
            Supplier<Repetition.Pace> pace,
            Consumer<Repetition.Round> report) {
        return new Repetition(this, interval, read, pace, report);
    }

    long now() {
        return clock.millis();
    }

    /** Completes once a condition holds, which it tests at this interval. */
    public Future<Void> when(BooleanSupplier condition, long intervalMillis) {
        Promise<Void> met = Promise.promise();
        await(condition, intervalMillis, met);
        return met.future();
    }

    private void await(BooleanSupplier condition, long intervalMillis, Promise<Void> met) {
        if (condition.getAsBoolean()) {
            met.complete();
        } else {
            after(intervalMillis, () -> await(condition, intervalMillis, met));
        }
    }

    /** Notes a batch from a stream, which is busy if it brought writes or cannot be trusted. */
    public void streamed(boolean busy) {
        streamBusyMillis =
                busy || clock.millis() - streamHeardMillis > QUIET_MILLIS / 4 ? clock.millis() : streamBusyMillis;
        streamHeardMillis = clock.millis();
    }

    /** Whether working streams have shown no write for a while. */
    public boolean isQuiet() {
        return clock.millis() - streamHeardMillis < QUIET_MILLIS / 4
                && clock.millis() - streamBusyMillis > QUIET_MILLIS;
    }
}
