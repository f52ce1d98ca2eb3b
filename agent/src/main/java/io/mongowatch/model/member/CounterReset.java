package io.mongowatch.model.member;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;

/** A member restarted or lost its primacy, so its counters no longer continue those read before. */
public record CounterReset(MemberId member) implements Observation {}
