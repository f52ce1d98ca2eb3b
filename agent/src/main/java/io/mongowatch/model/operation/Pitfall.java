package io.mongowatch.model.operation;

import io.mongowatch.model.Labelled;

/** A way of asking that can make an operation read much more than it needs, whatever indexes there are. */
public enum Pitfall implements Labelled {
    /** A {@code $lookup} whose condition no index can answer. */
    JOIN_BY_EXPRESSION,
    UNANCHORED_REGEX,
    /** One that is anchored, and ignores case. */
    CASELESS_REGEX,
    /** A filter that is worked out for each document, such as {@code $expr}. */
    COMPUTED_FILTER,
    /** A pipeline that filters only after it has reshaped or joined every document. */
    LATE_MATCH,
    /** A pipeline that only counts the whole collection. */
    COUNT_OF_ALL,
    /** A pipeline that groups or counts all that it matches. */
    SUMMARY,
    SKIP
}
