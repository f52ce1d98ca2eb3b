package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;

/** The measurements of a small time series, counted while it had this many buckets. */
public record MeasurementCount(Namespace namespace, double measurements, double buckets) implements Observation {
    /** An estimate for the buckets that it has now. */
    public double scaledTo(double presentBuckets) {
        return Math.rint(measurements * presentBuckets / Math.max(1, buckets));
    }
}
