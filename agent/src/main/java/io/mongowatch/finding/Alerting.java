package io.mongowatch.finding;

import io.mongowatch.model.Severity;
import java.time.Instant;
import java.util.List;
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
 * @param raised the alerts that are open for it, oldest first
 * @param outgrown why it shows although a mute matches it; null if none does
 */
public record Alerting(
        boolean on,
        String reason,
        @Nullable Instant firstAt,
        @Nullable Instant dueAt,
        boolean harmful,
        String expected,
        String remark,
        Map<String, String> labels,
        List<Raised> raised,
        @Nullable Outgrown outgrown) {
    public static final Alerting UNDECIDED = new Alerting(false, "", null, null, false, "", "", Map.of());
    public static final Alerting LOOKED_BACK = UNDECIDED.off("it was found by looking back");

    /**
     * An alert that the pager has been given.
     *
     * @param renewal tells it from an earlier alert of the same severity that is still held; zero for the first
     * @param held whether it is only kept open, since ending it would tell the pager that the fault was mended
     */
    public record Raised(Severity severity, int renewal, boolean held) {}

    /** When a finding became worse than its mute accepts, and how, as the end of a sentence. */
    public record Outgrown(Instant at, String why) {
        public String sentence() {
            return "Its mute no longer holds: " + why + ".";
        }
    }

    /** A decision that is not yet matched with alerts or mutes. */
    public Alerting(
            boolean on,
            String reason,
            @Nullable Instant firstAt,
            @Nullable Instant dueAt,
            boolean harmful,
            String expected,
            String remark,
            Map<String, String> labels) {
        this(on, reason, firstAt, dueAt, harmful, expected, remark, labels, List.of(), null);
    }

    /** The same history, with nobody being told now. */
    public Alerting off(String why) {
        return new Alerting(false, why, firstAt, null, harmful, expected, remark, labels);
    }

    public Alerting with(List<Raised> alerts, @Nullable Outgrown beyondMute) {
        return new Alerting(on, reason, firstAt, dueAt, harmful, expected, remark, labels, alerts, beyondMute);
    }

    /** Whether the pager has an alert for it, be that only held. */
    public boolean hasAlert() {
        return on || !raised.isEmpty();
    }

    public List<Raised> held() {
        return raised.stream().filter(Raised::held).toList();
    }

    /** That of the alert which notifies now. */
    public int renewal() {
        return raised.stream()
                .filter(alert -> !alert.held())
                .mapToInt(Raised::renewal)
                .findFirst()
                .orElse(0);
    }
}
