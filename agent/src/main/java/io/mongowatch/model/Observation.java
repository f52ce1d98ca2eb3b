package io.mongowatch.model;

/** Something that a source saw. Observations are immutable and hold no field values, only keys, sizes and paths. */
public interface Observation extends Input {}
