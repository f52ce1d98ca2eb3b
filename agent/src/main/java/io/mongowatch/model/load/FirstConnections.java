package io.mongowatch.model.load;

import io.mongowatch.model.Fact;
import java.util.Map;

/**
 * For each activity, when the oldest connection that ran it was opened. Only the servers' logs show this, and only they
 * need it: a slow log cannot show whether a query ran before, but it did not if all its connections are new.
 */
public record FirstConnections(Map<Activity, Long> openedMillis) implements Fact {}
