package io.mongowatch.model;

/**
 * A source could not get one kind of fact about one subject. It stands in place of that fact until the next is read.
 *
 * @param reason plain words that hold no user data
 */
public record ReadFailure(Class<? extends Fact> kind, Subject subject, String reason, Obstacle obstacle)
        implements Observation {
    public ReadFailure {
        // Thousands of collections can fail for one reason.
        reason = reason.intern();
    }

    public ReadFailure(Class<? extends Fact> kind, Subject subject, String reason) {
        this(kind, subject, reason, Obstacle.FAULT);
    }
}
