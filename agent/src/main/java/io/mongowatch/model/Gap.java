package io.mongowatch.model;

/** Writes that will never be read. Windows over the stream start again. */
public record Gap(String shard, Reason reason) implements Observation {
    /** Why the stream skipped. */
    public enum Reason implements Labelled {
        HISTORY_LOST,
        OVERSIZED_EVENT,
        TOO_FAR_BEHIND,
        TAKEOVER
    }
}
