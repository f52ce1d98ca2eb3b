package io.mongowatch.finding;

import java.util.OptionalLong;

/**
 * What a detector knows about the course of a fault, for its episode and its alert.
 *
 * @param paused whether the finding is only still listed, while the fault itself rests or is over
 * @param onsetMillis when the fault began, if that was before it was found
 * @param outcome how the episode ends if the subject is judged clear next
 */
public record Course(AlertRule alerts, boolean paused, OptionalLong onsetMillis, Outcome outcome) {
    public static final Course USUAL = new Course(AlertRule.WHEN_LASTING, false, OptionalLong.empty(), Outcome.CLEARED);

    public Course withOnset(long millis) {
        return new Course(alerts, paused, OptionalLong.of(millis), outcome);
    }

    public Course withPause(boolean resting) {
        return new Course(alerts, resting, onsetMillis, outcome);
    }

    Course shifted(long millis) {
        return onsetMillis.isPresent() ? withOnset(onsetMillis.getAsLong() + millis) : this;
    }
}
