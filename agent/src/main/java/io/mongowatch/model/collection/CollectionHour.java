package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;

/**
 * One collection's figures for one hour of the wall clock. A later record for the same hour replaces an earlier one.
 *
 * @param hourMillis the start of the hour
 * @param measuredMillis when the size and the count of documents were read
 */
public record CollectionHour(
        long hourMillis,
        Namespace namespace,
        long measuredMillis,
        double sizeBytes,
        double documents,
        double writes,
        double oplogBytes) {}
