package io.mongowatch.detect.schema;

import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Held;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.signal.Trend;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Divides a time series' measurements by the buckets opened for them. Buckets that are still filling do not count. */
public final class TimeseriesCardinality implements Detector {
    private static final Threshold FILL =
            new Threshold("min_per_bucket", COUNT, 10, "Measurements per bucket below which it fires.");
    private static final Threshold BUCKETS = new Threshold("min_buckets", COUNT, 1000, "Fewer buckets are not judged.");
    private static final Metric PER_BUCKET = Metric.perCollection(
            "measurements_per_bucket", "Measurements per bucket inserted since the members started.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "timeseries_cardinality",
            "Time-series buckets nearly empty",
            "A time series whose metaField has so many values that its buckets hold a few measurements each.",
            "Anything written before a member's restart, which resets the counters. A collection that is older than its counters, or was healthy before, is judged after an hour.",
            "Copy into a new time series whose metaField names the source, such as a device or region, and keep the user id as a measurement. A coarser granularity helps a little, and cannot be undone.",
            List.of(Source.COLLECTION_STATS, Source.CATALOG),
            ofSeconds(35),
            List.of(FILL, BUCKETS),
            List.of(PER_BUCKET),
            List.of());
    private static final long WINDOW_MILLIS = 20_000;

    private final Map<Namespace, Counters> series = new HashMap<>();
    private final Held held = new Held();

    private static final class Counters {
        final Trend buckets = new Trend(12);
        final Trend measurements = new Trend(12);
        double stored;
        /** Measurements per new bucket, when measurements last arrived. */
        double recentFill;
        /** The counters when that was last healthy. */
        double healthyBuckets;

        double healthyMeasurements;
    }

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof CollectionStats stats
                && round.inventory.collections().get(stats.namespace()) == Catalog.Type.TIMESERIES) {
            Counters counters = series.computeIfAbsent(stats.namespace(), unused -> new Counters());
            counters.buckets.add(stats.atMillis(), known(stats, CollectionStats.Buckets::inserted));
            counters.measurements.add(stats.atMillis(), known(stats, CollectionStats.Buckets::measurements));
            counters.stored = known(stats, CollectionStats.Buckets::stored);
            double arrived = counters.measurements.riseSince(stats.atMillis() - WINDOW_MILLIS);
            if (arrived > 0) {
                counters.recentFill = arrived / counters.buckets.riseSince(stats.atMillis() - WINDOW_MILLIS);
            }
            if (counters.recentFill >= round.limit(FILL, stats.namespace())
                    || counters.buckets.last().value() < counters.healthyBuckets) {
                counters.healthyBuckets = counters.buckets.last().value();
                counters.healthyMeasurements = counters.measurements.last().value();
            }
        } else if (observation instanceof CollectionGone gone) {
            series.remove(gone.namespace());
        }
    }

    /** A shard that has taken no write since it started has no counters. */
    private static double known(CollectionStats stats, ToDoubleFunction<CollectionStats.Buckets> counter) {
        return stats.shards().values().stream()
                .map(CollectionStats.Part::buckets)
                .mapToDouble(counter)
                .filter(Double::isFinite)
                .sum();
    }

    @Override
    public void assess(Assessment round) {
        held.nextRound();
        series.forEach((namespace, counters) -> {
            double buckets = counters.buckets.last().value();
            double fill = counters.measurements.last().value() / buckets;
            double wanted = round.limit(FILL, namespace);
            round.metrics.put(PER_BUCKET, fill, namespace);
            // Every series opens its next bucket at about the same time, so a healthy past is set aside only slowly.
            if (fill >= wanted) {
                buckets -= counters.healthyBuckets;
                fill = (counters.measurements.last().value() - counters.healthyMeasurements) / buckets;
            }
            if (buckets >= round.limit(BUCKETS, namespace)
                    && fill < wanted
                    && counters.recentFill < wanted
                    && held.seconds(round, namespace) >= (counters.stored > buckets * 1.1 ? 3600 : 30)) {
                double catalog = round.inventory.members().stream()
                        .mapToDouble(member -> member.memory().bucketCatalogBytes())
                        .filter(Double::isFinite)
                        .max()
                        .orElse(Double.NaN);
                round.report(
                        SPEC.diagnose(WARNING, namespace)
                                .in(namespace)
                                .summary("The " + COUNT.format(buckets) + " buckets of " + namespace + " hold "
                                        + COUNT.format(fill)
                                        + " measurements each, where 1,000 fit; its metaField has too many values.")
                                .culprit("metaField")
                                .amount("measurements_per_bucket", fill, COUNT)
                                .amount("buckets", buckets, COUNT)
                                .amount("catalog_bytes", catalog, BYTES)
                                .confirmedBy(
                                        Confirm.on(namespace)
                                                .code(
                                                        ".aggregate([{$collStats: {storageStats: {}}}, {$project: {buckets: \"$storageStats.timeseries.numBucketInserts\", measurements: \"$storageStats.timeseries.numMeasurementsCommitted\"}}])")));
            }
        });
    }
}
