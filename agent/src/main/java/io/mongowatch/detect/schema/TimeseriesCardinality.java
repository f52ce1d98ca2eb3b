package io.mongowatch.detect.schema;

import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;

/**
 * Divides a time series' measurements by the buckets opened for them since its members started. It fires when many
 * buckets have held only a few each for 30 seconds, unless they are still filling. Every series opens its next bucket
 * at about the same time, so a collection with a healthy past, or with buckets older than the counters, must stay
 * that way for an hour. It clears when measurements go into open buckets again.
 */
public final class TimeseriesCardinality extends Detector {
    private static final Threshold FILL =
            new Threshold("min_per_bucket", COUNT, 10, "Measurements per bucket below which it fires.");
    private static final Threshold BUCKETS = new Threshold("min_buckets", COUNT, 1000, "Fewer buckets are not judged.");
    private static final Metric PER_BUCKET = Metric.perCollection(
            "measurements_per_bucket", "Measurements per bucket inserted since the members started.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "timeseries_cardinality", "Time-series buckets nearly empty", DetectorSpec.Scope.COLLECTION)
            .sees("A time series whose metaField has so many values that its buckets hold a few measurements each.")
            .cannotSee(
                    "Anything written before a member's restart, which resets the counters. A collection that is older than its counters, or was healthy before, is judged after an hour.")
            .remedy(
                    "Copy into a new time series whose metaField names the source, such as a device or region, and keep the user id as a measurement. A coarser granularity helps a little, and cannot be undone.")
            .needs(CollectionStats.class, Catalog.class)
            .uses(MemberStatus.class)
            .warmup(ofSeconds(35))
            .thresholds(FILL, BUCKETS)
            .metrics(PER_BUCKET)
            .build();

    private static final EvidenceKey<Double> MEASUREMENTS_PER_BUCKET =
            EvidenceKey.amount("measurements_per_bucket", COUNT);
    private static final EvidenceKey<Double> BUCKET_COUNT = EvidenceKey.amount("buckets", COUNT);
    private static final EvidenceKey<Double> CATALOG_BYTES = EvidenceKey.amount("catalog_bytes", BYTES);

    private final SubjectMap<Namespace, BucketFill> series = memory.cache(2 * MIB, fill -> BucketFill.SIZE_BYTES);
    private final SubjectMap<MemberId, Double> catalogBytes = memory.cache(128 * KIB, bytes -> 16);

    public TimeseriesCardinality() {
        super(SPEC);
        on(CollectionStats.class, (stats, assessment) -> {
            if (stats.isTimeSeries()) {
                take(stats, assessment);
            }
        });
        on(
                MemberStatus.class,
                (member, assessment) -> member.memory()
                        .bucketCatalogBytes()
                        .ifPresent(bytes -> catalogBytes.put(member.subject(), bytes)));
    }

    private BucketFill take(CollectionStats stats, Assessment assessment) {
        BucketFill fill = series.touch(stats.namespace(), BucketFill::new);
        fill.add(
                stats.atMillis(),
                new BucketFill.Counts(
                        sum(stats, CollectionStats.Buckets::inserted),
                        sum(stats, CollectionStats.Buckets::measurements)),
                assessment.limit(FILL, stats.namespace()));
        return fill;
    }

    private static double sum(CollectionStats stats, Function<CollectionStats.Buckets, Double> counter) {
        return stats.sum(part -> part.buckets().map(counter).orElse(0.0));
    }

    @Override
    public void assess(Assessment assessment) {
        Map<Namespace, Catalog.Type> types = assessment
                .read(Catalog.class)
                .ifKnown()
                .map(Catalog::collections)
                .orElse(Map.of());
        assessment.eachCollection(namespace -> types.get(namespace) == Catalog.Type.TIMESERIES
                ? assessment.read(CollectionStats.class, namespace).judge(stats -> judge(stats, assessment))
                : Verdict.CLEAR);
    }

    private Verdict judge(CollectionStats stats, Assessment assessment) {
        if (!stats.isTimeSeries() && !stats.shards().isEmpty()) {
            return Verdict.blind("the server does not report its buckets");
        }
        Namespace namespace = stats.namespace();
        BucketFill fill = series.find(namespace).orElseGet(() -> take(stats, assessment));
        double wanted = assessment.limit(FILL, namespace);
        double many = assessment.limit(BUCKETS, namespace);
        if (fill.sinceStart().buckets() > 0) {
            assessment.metrics().put(PER_BUCKET, fill.sinceStart().perBucket(), namespace);
        }
        FindingId id = SPEC.id(namespace);
        double stored = stats.documents();
        BucketFill.Counts counts = fill.sinceStart().perBucket() < wanted ? fill.sinceStart() : fill.sinceHealthy();
        if (counts.buckets() < many && stored >= many && assessment.isOpen(id) && !fill.wasToppedUp()) {
            return Verdict.partial("too few buckets have been opened since a member or the agent restarted");
        }
        Duration hold = stored > counts.buckets() * 1.1 ? ofHours(1) : ofSeconds(30);
        Verdict sparse = assessment.when(
                id,
                counts.buckets() >= many && counts.perBucket() < wanted,
                hold,
                stats.atMillis(),
                () -> diagnose(id, namespace, counts));
        // The hold runs on meanwhile, so that the verdict does not depend on where in a load the polls fell.
        return fill.isStillFilling() ? Verdict.CLEAR : sparse;
    }

    private Diagnosis diagnose(FindingId id, Namespace namespace, BucketFill.Counts counts) {
        return SPEC.diagnose(id, WARNING)
                .in(namespace)
                .summary("The " + COUNT.format(counts.buckets()) + " buckets of " + namespace + " hold "
                        + COUNT.format(counts.perBucket())
                        + " measurements each, where 1,000 fit; its metaField has too many values.")
                .culprit("metaField")
                .headline(MEASUREMENTS_PER_BUCKET, counts.perBucket())
                .with(BUCKET_COUNT, counts.buckets())
                .with(
                        CATALOG_BYTES,
                        catalogBytes.values().stream()
                                .mapToDouble(Double::doubleValue)
                                .max())
                .confirmedBy(
                        Confirm.on(namespace)
                                .code(
                                        ".aggregate([{$collStats: {storageStats: {}}}, {$project: {buckets: \"$storageStats.timeseries.numBucketInserts\", measurements: \"$storageStats.timeseries.numMeasurementsCommitted\"}}])"));
    }
}
