package io.mongowatch.model;

/** A number that a detector judges by and a user may change. */
public record Threshold(String name, Unit unit, double defaultValue, String help) {}
