package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;

/** A collection was dropped or renamed away. What was learned about it no longer holds. */
public record CollectionGone(Namespace namespace) implements Observation {}
