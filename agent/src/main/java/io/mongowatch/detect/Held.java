package io.mongowatch.detect;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Times how long conditions have lasted. One that is not asserted in a round starts again. */
public final class Held {
    private Map<List<Object>, Long> before = new HashMap<>();
    private Map<List<Object>, Long> current = new HashMap<>();

    /** Call at the start of each assessment. */
    public void nextRound() {
        before = current;
        current = new HashMap<>();
    }

    /** Asserts that a condition holds now, and says for how long it has. */
    public double seconds(Assessment round, Object... condition) {
        List<Object> key = List.of(condition);
        return round.secondsSince(current.computeIfAbsent(key, unused -> before.getOrDefault(key, round.now)));
    }

    /** Whether the condition was asserted in the last round, which lets a threshold ease once it is crossed. */
    public boolean held(Object... condition) {
        return before.containsKey(List.of(condition));
    }
}
