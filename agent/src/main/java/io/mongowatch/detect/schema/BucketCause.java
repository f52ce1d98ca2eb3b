package io.mongowatch.detect.schema;

import io.mongowatch.model.collection.NewBucket;

/**
 * The words for one reason why a time series' buckets stay nearly empty.
 *
 * @param clause ends the summary
 */
record BucketCause(String clause, String remedy) {
    private static final String FEWER_SERIES = "Create a new time series whose metaField names the source, such as a"
            + " device or region, with any id of a user or request as an ordinary field, and have the application"
            + " write to it and read from both. Keep the old one until its data has expired or is no longer needed.";

    /** The field is what may be said of the one whose type changes, or empty. */
    static BucketCause of(NewBucket reason, String field) {
        return switch (reason) {
            case SCHEMA_CHANGE ->
                new BucketCause(
                        (field.isEmpty() ? "a field" : "a value in the field " + field)
                                + " keeps changing its type, and each change closes a bucket",
                        "Have the application always write the field with one type, and leave it out where it has no"
                                + " value: null is a type of its own. The stored measurements need no change.");
            case TIME_FORWARD ->
                new BucketCause(
                        "each series gets only that many within the time that a bucket may span",
                        "If the metaField has more values than there are sources, write to a new time series with a"
                                + " better one. If the sources just report seldom, choose the granularity nearest to"
                                + " their interval. It cannot be made finer again, so first try it on a new collection"
                                + " with your queries.");
            case TIME_BACKWARD ->
                new BucketCause(
                        "measurements arrive out of the order of their times, and each jump starts another bucket",
                        "Have the application sort what it loads by time, oldest first, and check the clocks of the"
                                + " sources. The stored measurements need no change.");
            case SIZE ->
                new BucketCause(
                        "its measurements are so large that a few fill a bucket",
                        "Have the application keep large values in an ordinary collection, and only a reference in"
                                + " each new measurement. The stored measurements need no change.");
            case CACHE_PRESSURE ->
                new BucketCause(
                        "the server closes them early, since the cache is too small for so many series or for"
                                + " measurements so large",
                        "If measurements take tens of kilobytes, have the application keep the large values in an"
                                + " ordinary collection. Otherwise there are too many series for the cache. "
                                + FEWER_SERIES);
            case MEMORY_LIMIT ->
                new BucketCause(
                        "the server closes them early, since the open buckets of all time series take more memory"
                                + " than it allows",
                        "Find the time series with the most values of its metaField, which may be another. "
                                + FEWER_SERIES);
            case CARDINALITY -> new BucketCause("its metaField has too many values", FEWER_SERIES);
        };
    }
}
