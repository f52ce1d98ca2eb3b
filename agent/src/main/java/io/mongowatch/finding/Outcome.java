package io.mongowatch.finding;

import io.mongowatch.model.Labelled;

/** How an episode ended. */
public enum Outcome implements Labelled {
    CLEARED,
    FINISHED,
    COMMITTED,
    ABORTED,
    /** It left damage, such as a write that stopped half way, and is no longer listed although nothing mended it. */
    NO_REPAIR_SEEN,
    /** Another finding now reports the same fault. */
    SUPERSEDED,
    SUBJECT_GONE,
    /** The agent stopped looking: it became a standby, or the settings no longer cover the subject. */
    LOST_SIGHT;

    /** Whether the fault itself is over, and not merely no longer reported. */
    public boolean marksTheEnd() {
        return this != NO_REPAIR_SEEN && this != SUPERSEDED && this != LOST_SIGHT;
    }
}
