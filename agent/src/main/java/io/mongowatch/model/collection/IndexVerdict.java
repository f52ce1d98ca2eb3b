package io.mongowatch.model.collection;

import io.mongowatch.model.Labelled;

/** Whether an index could be removed. */
public enum IndexVerdict implements Labelled {
    /** Something other than the speed of queries depends on it. */
    NEEDED,
    HINTED,
    /** It is not the same on every shard and member. */
    INCONSISTENT,
    USED,
    UNUSED,
    REDUNDANT,
    /** No use has been counted, but for less than a week. */
    TOO_EARLY,
    /** The counts are old, or lack a member. */
    UNKNOWN;

    public boolean isRemoval() {
        return this == UNUSED || this == REDUNDANT;
    }
}
