package io.mongowatch.model;

/** A collection was dropped or renamed away. What was learned about it no longer holds. */
public record CollectionGone(Namespace namespace) implements Observation {}
