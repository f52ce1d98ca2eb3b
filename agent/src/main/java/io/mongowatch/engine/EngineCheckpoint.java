package io.mongowatch.engine;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.collection.TrackedDocument;
import java.util.List;

/** What the engine carries over a restart. */
public record EngineCheckpoint(List<Finding> open, List<Finding> resolved, List<TrackedDocument> documents) {
    public static final EngineCheckpoint EMPTY = new EngineCheckpoint(List.of(), List.of(), List.of());
}
