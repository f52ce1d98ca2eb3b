package io.mongowatch.diagnose;

import io.mongowatch.model.Labelled;

/** Why it goes there. */
public enum Cause implements Labelled {
    NEW_QUERY,
    MORE_TRAFFIC,
    PLAN_CHANGE,
    INDEX_DROPPED,
    INDEX_BUILD,
    BULK_WRITE,
    BLOCKER,
    LAGGING_MEMBER,
    SLOW_STORAGE,
    OTHER_PROCESS,
    UNEXPLAINED
}
