package io.mongowatch.app;

import io.mongowatch.model.Clock;

/** The machine's clocks. */
public final class SystemClock implements Clock {
    private final long startedMillis = System.currentTimeMillis();
    private final long startedNanos = System.nanoTime();

    @Override
    public long millis() {
        return startedMillis + (System.nanoTime() - startedNanos) / 1_000_000;
    }

    @Override
    public long wallMillis() {
        return System.currentTimeMillis();
    }
}
