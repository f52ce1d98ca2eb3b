package io.mongowatch.model.member;

import io.mongowatch.model.Observation;

/** A member restarted or lost its primacy, so its counters no longer continue those read before. */
public record CounterReset(String shard, String member) implements Observation {}
