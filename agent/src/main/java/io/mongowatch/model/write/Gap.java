package io.mongowatch.model.write;

import io.mongowatch.model.Labelled;
import io.mongowatch.model.Observation;

/** Writes that will never be read. Windows over the stream start again. */
public record Gap(String shard, Reason reason) implements Observation {
    /** Why the stream skipped. */
    public enum Reason implements Labelled {
        HISTORY_LOST,
        OVERSIZED_EVENT,
        TOO_FAR_BEHIND,
        TAKEOVER,
        UNKNOWN_ENTRY
    }
}
