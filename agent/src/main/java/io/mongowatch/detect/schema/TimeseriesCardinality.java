package io.mongowatch.detect.schema;

import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.ChangingField;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.NewBucket;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Reads each time series' counters of measurements and of the buckets opened for them, since its members started.
 *
 * <p>Fires when 1,000 buckets or more have held under 10 measurements each for 30 seconds, and are no longer filling.
 * If the collection was healthy before, or has older buckets, that must last an hour, since all series open their next
 * bucket together. It names a cause only if one reason explains half of the buckets.
 *
 * <p>Clears when measurements go into open buckets again.
 */
public final class TimeseriesCardinality extends Detector {
    private static final Threshold FILL =
            new Threshold("min_per_bucket", COUNT, 10, "Measurements per bucket below which it fires.");
    private static final Threshold BUCKETS = new Threshold("min_buckets", COUNT, 1000, "Fewer buckets are not judged.");
    private static final Metric PER_BUCKET = Metric.perCollection(
            "measurements_per_bucket", "Measurements per bucket inserted since the members started.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "timeseries_cardinality", "Time-series buckets nearly empty", DetectorSpec.Scope.COLLECTION)
            .sees("A time series whose buckets hold a few measurements each, and why: too many values of its metaField,"
                    + " a field that changes its type, times that are far apart or out of order, large measurements,"
                    + " or too little memory.")
            .cannotSee("Anything written before a member's restart, which resets the counters. A collection that is"
                    + " older than its counters, or was healthy before, is judged after an hour. A field that changes"
                    + " its type is sought five levels deep in the newest 500 measurements, and is left unnamed if"
                    + " those do not single it out.")
            .remedy("No one reason explains most of the buckets, so change nothing yet. Compare the reasons in the"
                    + " evidence with the runbook, and begin with the commonest.")
            .needs(CollectionStats.class, Catalog.class)
            .uses(MemberStatus.class, ChangingField.Find.class, ChangingField.class)
            .warmup(ofSeconds(35))
            .thresholds(FILL, BUCKETS)
            .metrics(PER_BUCKET)
            .build();

    private static final EvidenceKey<Double> MEASUREMENTS_PER_BUCKET =
            EvidenceKey.amount("measurements_per_bucket", COUNT);
    private static final EvidenceKey<Double> BUCKET_COUNT = EvidenceKey.amount("buckets", COUNT);
    private static final EvidenceKey<Double> CATALOG_BYTES = EvidenceKey.amount("catalog_bytes", BYTES);
    private static final EvidenceKey<Map<String, Double>> REASONS = EvidenceKey.table("buckets_by_reason", COUNT);
    private static final EvidenceKey<String> TYPES = EvidenceKey.text("types");

    private static final Verdict TOO_FEW =
            Verdict.partial("too few buckets have been opened since a member or the agent restarted");

    /** The field is sought again this often, since mending one may uncover the next. */
    private static final Duration SEARCH_REST = Duration.ofMinutes(5);

    private final SubjectMap<Namespace, BucketFill> series = memory.cache(fill -> BucketFill.SIZE_BYTES);
    private final SubjectMap<MemberId, Double> catalogBytes = memory.cache(bytes -> 16);
    private final SubjectMap<Namespace, ChangingField> fields = memory.cache(field -> 768);

    public TimeseriesCardinality() {
        super(SPEC);
        on(ChangingField.class, (found, assessment) -> fields.put(found.namespace(), found));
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
        fill.add(stats.atMillis(), BucketFill.Counts.of(stats), assessment.limit(FILL, stats.namespace()));
        return fill;
    }

    @Override
    public void assess(Assessment assessment) {
        Map<Namespace, Catalog.Type> types = assessment
                .read(Catalog.class)
                .ifKnown()
                .map(Catalog::collections)
                .orElse(Map.of());
        Each.collection(
                assessment,
                namespace -> types.get(namespace) == Catalog.Type.TIMESERIES
                        ? assessment.read(CollectionStats.class, namespace).judge(stats -> judge(stats, assessment))
                        : Verdict.CLEAR);
    }

    private Verdict judge(CollectionStats stats, Assessment assessment) {
        if (!stats.isTimeSeries() && !stats.shards().isEmpty()) {
            return Verdict.unreported("the server does not report its buckets");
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
        if (counts.buckets() < many) {
            return stored >= many && !fill.wasToppedUp() ? assessment.findings().keepOpen(id, TOO_FEW) : Verdict.CLEAR;
        }
        boolean nearlyEmpty = counts.perBucket() < wanted;
        if (nearlyEmpty && !fill.isStillFilling() && counts.mainReason().equals(Optional.of(NewBucket.SCHEMA_CHANGE))) {
            assessment.refresh(new ChangingField.Find(namespace), SEARCH_REST);
        }
        Duration hold = stored > counts.buckets() * 1.1 ? ofHours(1) : ofSeconds(30);
        Verdict sparse = assessment.when(
                id, nearlyEmpty, hold, stats.atMillis(), () -> diagnose(id, namespace, counts, assessment));
        // The hold runs on meanwhile, so that the verdict does not depend on where in a load the polls fell.
        return fill.isStillFilling() ? Verdict.CLEAR : sparse;
    }

    private Diagnosis diagnose(FindingId id, Namespace namespace, BucketFill.Counts counts, Assessment assessment) {
        Diagnosis.Builder finding = SPEC.diagnose(id, WARNING);
        NewBucket reason = counts.mainReason().orElse(null);
        ChangingField field = fields.find(namespace)
                .filter(found -> reason == NewBucket.SCHEMA_CHANGE)
                .orElse(new ChangingField(namespace, "", List.of()));
        String name = assessment.sayable(namespace, field.path()).replace(FieldPaths.HIDDEN, "");
        String why = "";
        if (reason != null) {
            BucketCause cause = BucketCause.of(reason, name);
            why = "; " + cause.clause();
            finding.remedy(cause.remedy())
                    .culprit(reason == NewBucket.CARDINALITY ? "metaField" : name.isEmpty() ? reason.label() : name)
                    .with(EvidenceKeys.CAUSE, reason.label());
        }
        if (!counts.reasons().isEmpty()) {
            finding.with(
                    REASONS,
                    counts.reasons().entrySet().stream()
                            .collect(Collectors.toMap(each -> each.getKey().label(), Map.Entry::getValue)));
        }
        return finding.in(namespace)
                .summary("The " + COUNT.format(counts.buckets()) + " buckets of " + namespace + " hold "
                        + COUNT.format(counts.perBucket()) + " measurements each, where 1,000 fit" + why + ".")
                .with(EvidenceKeys.FIELD, field.path())
                .with(TYPES, String.join(", ", field.types()))
                .headline(MEASUREMENTS_PER_BUCKET, counts.perBucket())
                .with(BUCKET_COUNT, counts.buckets())
                .with(
                        CATALOG_BYTES,
                        catalogBytes.values().stream()
                                .mapToDouble(Double::doubleValue)
                                .max())
                .confirmedBy(Confirm.on(namespace)
                        .code(".aggregate([{$collStats: {storageStats: {}}},")
                        .code(" {$project: {timeseries: \"$storageStats.timeseries\"}}])"));
    }
}
