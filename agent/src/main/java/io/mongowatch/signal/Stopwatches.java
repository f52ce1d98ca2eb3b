package io.mongowatch.signal;

import java.util.HashMap;
import java.util.Map;

/** Times how long things have been true. One that is not asserted in a round starts again. */
public final class Stopwatches {
    private Map<Object, Long> before = new HashMap<>();
    private Map<Object, Long> current = new HashMap<>();

    /** Call at the start of each assessment. */
    public void nextRound() {
        before = current;
        current = new HashMap<>();
    }

    /** Asserts that something was true at a time, and says for how long it had been by then. */
    public double seconds(Object what, long atMillis) {
        return (atMillis - current.computeIfAbsent(what, unused -> before.getOrDefault(what, atMillis))) / 1000.0;
    }

    /** Whether it was asserted in the last round. */
    public boolean isRunning(Object what) {
        return before.containsKey(what);
    }
}
