package io.mongowatch.diagnose;

import io.mongowatch.model.Labelled;

/** Where the time goes. */
public enum Bottleneck implements Labelled {
    CPU,
    TICKETS,
    CACHE,
    DISK,
    LOCK,
    WRITE_CONFLICT,
    WRITE_CONCERN,
    FLOW_CONTROL
}
