package io.mongowatch.model.load;

import io.mongowatch.model.Labelled;

/** What an active operation is doing. */
public enum Wait implements Labelled {
    /** It computes, reads the disk or makes room in the cache. A sample cannot tell these apart. */
    RUNNING,
    TICKETS,
    LOCK,
    WRITE_CONFLICT,
    /** It waits for the journal, or for other members. */
    WRITE_CONCERN,
    FLOW_CONTROL
}
