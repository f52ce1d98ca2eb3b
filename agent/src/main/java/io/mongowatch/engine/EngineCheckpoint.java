package io.mongowatch.engine;

import io.mongowatch.engine.alerting.Acceptance;
import io.mongowatch.engine.alerting.Habit;
import io.mongowatch.engine.lifecycle.Watch;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Memo;
import io.mongowatch.model.collection.TrackedDocument;
import java.util.List;

/**
 * What the engine carries over a restart. Its times are on the wall clock.
 *
 * @param resolved most recent first
 */
public record EngineCheckpoint(
        List<Finding> open,
        List<Finding> resolved,
        List<TrackedDocument> documents,
        List<Memo> memos,
        List<Habit> habits,
        List<Acceptance> acceptances,
        Watch watch) {
    public static final EngineCheckpoint EMPTY =
            new EngineCheckpoint(List.of(), List.of(), List.of(), List.of(), List.of(), List.of(), Watch.NONE);

    /** The same memory of earlier days, with other findings and documents. */
    public EngineCheckpoint with(List<Finding> newOpen, List<Finding> newResolved, List<TrackedDocument> newDocuments) {
        return new EngineCheckpoint(newOpen, newResolved, newDocuments, memos, habits, acceptances, watch);
    }
}
