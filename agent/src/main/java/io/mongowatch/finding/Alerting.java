package io.mongowatch.finding;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Whether a finding notifies someone, and why or why not.
 *
 * @param firstAt when it first did in this episode
 * @param dueAt when it will if the fault goes on; null unless it is waiting for that
 * @param harmful whether it has been the likely cause of harm at any time in this episode
 * @param expected the rule or the habit that excuses it, or empty
 * @param remark a sentence that compares it with its usual size or length, or empty
 * @param labels the user's own, for routing
 */
public record Alerting(
        boolean on,
        String reason,
        @Nullable Instant firstAt,
        @Nullable Instant dueAt,
        boolean harmful,
        String expected,
        String remark,
        Map<String, String> labels) {
    public static final Alerting UNDECIDED = new Alerting(false, "", null, null, false, "", "", Map.of());

    /** The same history, with nobody being told now. */
    public Alerting off(String why) {
        return new Alerting(false, why, firstAt, null, harmful, expected, remark, labels);
    }
}
