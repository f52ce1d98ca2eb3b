package io.mongowatch.model.collection;

import io.mongowatch.model.Labelled;

/**
 * Why the server puts a measurement of a time series into a new bucket. A bucket that follows one closed for memory is
 * also counted as the first of its series, so the more telling reasons are declared first.
 */
public enum NewBucket implements Labelled {
    /** A field has another type than in the open bucket. */
    SCHEMA_CHANGE,
    /** The measurement is later than the open bucket's span. */
    TIME_FORWARD,
    /** The measurement is earlier than the open bucket's start. */
    TIME_BACKWARD,
    /** The open bucket has no room for its bytes. */
    SIZE,
    /** So many buckets are open that the server keeps each one small. */
    CACHE_PRESSURE,
    /** The open buckets took more memory than the server allows them, so it closed idle ones. */
    MEMORY_LIMIT,
    /** No bucket is open for its value of the {@code metaField}. */
    CARDINALITY
}
