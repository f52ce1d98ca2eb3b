package io.mongowatch.model.member;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;

/**
 * A member restarted, or became or ceased to be primary, so its counters no longer continue those read before.
 *
 * @param restarted whether the process is a new one
 */
public record CounterReset(MemberId member, boolean restarted) implements Observation {}
