package io.mongowatch.model;

/**
 * How a probe ended.
 *
 * @param reason why there is no answer, in plain words; empty if there is one
 */
public record ProbeOutcome(Probe probe, Result result, String reason, Obstacle obstacle) implements Observation {
    /** A failure may pass by itself. A refusal lasts until someone changes a grant. */
    public enum Result {
        ANSWERED,
        /** It was not sent, to spare the database. That is no failure, and it may be asked again at once. */
        POSTPONED,
        FAILED,
        REFUSED
    }

    public ProbeOutcome(Probe probe, Result result, String reason) {
        this(probe, result, reason, Obstacle.FAULT);
    }

    public static ProbeOutcome answered(Probe probe) {
        return new ProbeOutcome(probe, Result.ANSWERED, "");
    }
}
