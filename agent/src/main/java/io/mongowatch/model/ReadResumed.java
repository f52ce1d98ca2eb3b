package io.mongowatch.model;

/** Ends a {@link ReadFailure} ahead of the next fact, for a read that takes many steps to produce one. */
public record ReadResumed(Class<? extends Fact> kind, Subject subject) implements Observation {}
