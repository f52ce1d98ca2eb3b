package io.mongowatch.model.collection;

import io.mongowatch.model.Observation;

/** A document's past sizes, worked back from its present size and the writes that a look back has read. */
public record EstimatedGrowth(TrackedDocument document) implements Observation {}
