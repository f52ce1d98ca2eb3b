package io.mongowatch.model;

import java.util.List;

/** What the engine carries over a restart. */
public record Memory(List<Finding> open, List<Finding> resolved, List<TrackedDocument> documents) {
    public static final Memory EMPTY = new Memory(List.of(), List.of(), List.of());
}
