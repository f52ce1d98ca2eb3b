package io.mongowatch.source;

import io.mongowatch.model.Clock;
import io.mongowatch.schedule.Timers;
import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** A clock that moves only when a test moves it, and runs the timers that come due on the test's own thread. */
public final class FakeTime implements Clock, Timers {
    /** A whole second in January 2027. */
    public static final long START_MILLIS = 1_800_000_000_000L;

    private static final Duration PATIENCE = Duration.ofMinutes(30);
    private final PriorityQueue<Due> queue =
            new PriorityQueue<>(Comparator.comparingLong(Due::atMillis).thenComparingLong(Due::order));
    private long now = START_MILLIS;
    private long wallAheadMillis;
    private long scheduled;

    private record Due(long atMillis, long order, Runnable work) {}

    @Override
    public long millis() {
        return now;
    }

    @Override
    public long wallMillis() {
        return now + wallAheadMillis;
    }

    @Override
    public Timer after(long millis, Runnable work) {
        Due due = new Due(now + millis, scheduled++, work);
        queue.add(due);
        return () -> queue.remove(due);
    }

    @Override
    public void soon(Runnable work) {
        after(0, work);
    }

    public void stepWallClock(Duration step) {
        wallAheadMillis += step.toMillis();
    }

    public void advance(Duration time) {
        long end = now + time.toMillis();
        while (isDueBy(end)) {
            runNext();
        }
        now = end;
    }

    /** Runs timers until the condition holds, and fails if it never will. */
    public void advanceUntil(BooleanSupplier condition) {
        long end = now + PATIENCE.toMillis();
        while (!condition.getAsBoolean()) {
            if (!isDueBy(end)) {
                throw new AssertionError("the condition did not come true within " + PATIENCE);
            }
            runNext();
        }
    }

    private boolean isDueBy(long millis) {
        Due next = queue.peek();
        return next != null && next.atMillis() <= millis;
    }

    private void runNext() {
        Due due = queue.remove();
        now = due.atMillis();
        due.work().run();
    }
}
