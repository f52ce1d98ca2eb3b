package io.mongowatch.model;

/**
 * A source could not get one kind of fact about one subject. It stands in place of that fact until the next is read.
 *
 * @param reason plain words that hold no user data
 */
public record ReadFailure(Class<? extends Fact> kind, Subject subject, String reason) implements Observation {}
