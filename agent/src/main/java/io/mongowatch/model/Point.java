package io.mongowatch.model;

/** One measurement in a series. */
public record Point(long atMillis, double value) {}
