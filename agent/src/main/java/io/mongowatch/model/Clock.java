package io.mongowatch.model;

/** The agent's time. It is passed in, so that tests can run it at any speed. */
public interface Clock {
    /**
     * The time for windows and durations. It starts at the wall clock's reading and then only moves forward at an even
     * pace, whatever is done to the wall clock.
     */
    long millis();

    /** The time of day, for what people and other programs read. It can jump either way. */
    long wallMillis();

    /**
     * How far the wall clock has been stepped since the start, in whole seconds so that it reads the same each time.
     */
    default long wallAheadMillis() {
        return Math.round((wallMillis() - millis()) / 1000.0) * 1000;
    }
}
