package io.mongowatch.model;

/** What a source offers and a detector declares: a kind of observation, or a kind of probe. */
public interface Input {}
