package io.mongowatch.model;

/** The id that a sharded cluster or a replica set gave itself when it was made. */
public record ClusterId(String id) implements Fact {}
