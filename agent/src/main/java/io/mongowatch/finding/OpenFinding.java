package io.mongowatch.finding;

import io.mongowatch.model.Subject;

/**
 * A finding as its own detector sees it.
 *
 * @param startedMillis when it opened, on the agent's clock
 */
public record OpenFinding(Subject subject, Diagnosis diagnosis, long startedMillis) {}
