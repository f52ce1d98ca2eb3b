package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;

/**
 * One collection's figures for one hour of the wall clock. A later record for the same hour replaces the size and the
 * count of documents, and adds to the writes and the oplog bytes. So an hour loses nothing if the clock is set back.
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
        double oplogBytes) {

    /** This record together with a later one for the same hour and collection. */
    public CollectionHour and(CollectionHour later) {
        return new CollectionHour(
                hourMillis,
                namespace,
                later.measuredMillis,
                later.sizeBytes,
                later.documents,
                writes + later.writes,
                oplogBytes + later.oplogBytes);
    }
}
