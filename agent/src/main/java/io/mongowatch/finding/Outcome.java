package io.mongowatch.finding;

import io.mongowatch.model.Labelled;

/** How an episode ended. */
public enum Outcome implements Labelled {
    CLEARED,
    FINISHED,
    COMMITTED,
    ABORTED,
    SUBJECT_GONE,
    /** The agent stopped looking: it became a standby, or the settings no longer cover the subject. */
    LOST_SIGHT
}
