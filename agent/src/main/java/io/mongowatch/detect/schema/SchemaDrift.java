package io.mongowatch.detect.schema;

import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.SAMPLE_SIZE;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_REMAINING;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.ValidatorSample;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.SubjectMap;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Reads the types of the fields in a sample of each collection.
 *
 * <p>Fires when at least three documents, and 0.2% of the sample, hold a field in another type than the usual one. A
 * type that differs only between schema versions is a migration, and no drift.
 *
 * <p>Alerts unless the mix looks intended and no validator forbids it: numbers only, a type for each kind of document,
 * or any type by design. Those are context, as is a backfill that is seen to move between samples.
 *
 * <p>Clears when a sample has no such document, since samples vary.
 */
public final class SchemaDrift extends Detector {
    private static final Threshold SHARE = new Threshold(
            "min_share", RATIO, 0.002, "The share of sampled documents in other types. Three must be seen.");
    private static final Metric DRIFTED = Metric.perCollection(
            "type_drift_ratio", "The largest share of sampled documents that hold a field in an unusual type.");
    private static final Metric VERSIONS = Metric.perCollection(
            "schema_version_ratio", "The share of sampled documents at each schema_version.", "version");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "schema_drift", "Field of mixed types", DetectorSpec.Scope.COLLECTION)
            .sees("A field that some documents hold in another type; and, as context, a backfill's progress "
                    + "and finish time.")
            .cannotSee("Drift in under about 0.5% of documents, inside arrays, deeper than two levels, or past a "
                    + "document's first 100 fields. Collections of under 100 documents are not sampled.")
            .remedy("Mend the writer first, then convert the odd documents with the runbook's script, and add a "
                    + "validator for the field. A validator added first makes their updates fail.")
            .needs(ShapeSample.class, CollectionStats.class, Catalog.class)
            .uses(ValidatorSample.class)
            .warmup(ofSeconds(20))
            .thresholds(SHARE)
            .metrics(DRIFTED, VERSIONS)
            .sizedBy(MEASURED_SHARE)
            .build();

    private static final EvidenceKey<Map<String, Double>> SHARE_BY_TYPE = EvidenceKey.table("share_by_type", RATIO);
    private static final EvidenceKey<Map<String, Double>> SHARE_BY_VERSION =
            EvidenceKey.table("share_by_version", RATIO);
    private static final Condition ENOUGH_HITS = Condition.above(3).onlyToOpen();
    private static final Condition ENOUGH_SHARE = Condition.above(SHARE).onlyToOpen();
    private static final int MAX_FIELDS = 5;
    private static final long BASELINE_MILLIS = 6 * 3_600_000;
    /** A backfill shows only between samples. After a restart or an eviction it gets this long to show again. */
    private static final double BACKFILL_SECONDS = 600;

    private final SubjectMap<Namespace, Sampled> latest = memory.cache(sampled ->
            64 + 512 * sampled.drifts().size() + 96 * sampled.versions().size());
    private final SubjectMap<Namespace, Backfill.Mix> baselines = memory.cache(Backfill.Mix::sizeBytes);

    /**
     * What the latest sample showed.
     *
     * @param versions empty unless there are several
     * @param comparedSinceMillis since when each sample has had an earlier one to be compared with
     */
    private record Sampled(
            int size,
            List<TypeDrift> drifts,
            Map<String, Double> versions,
            Optional<Backfill> backfill,
            long comparedSinceMillis) {}

    public SchemaDrift() {
        super(SPEC);
        on(ShapeSample.class, this::take);
    }

    private void take(ShapeSample sample, Assessment assessment) {
        Namespace namespace = sample.subject();
        Backfill.Mix mix = Backfill.Mix.of(
                sample, path -> assessment.sayable(namespace, path).equals(path));
        Function<TypeDrift, FindingId> id = drift -> SPEC.id(namespace, drift.path());
        List<TypeDrift> drifts = sample.types().keySet().stream()
                .flatMap(path -> TypeDrift.of(sample, path).stream())
                .filter(drift -> assessment.meets(id.apply(drift), ENOUGH_HITS, drift.hits())
                        && assessment.meets(id.apply(drift), ENOUGH_SHARE, drift.share()))
                // A field that is already reported keeps its place.
                .sorted(Comparator.comparing((TypeDrift drift) ->
                                assessment.findings().find(id.apply(drift)).isEmpty())
                        .thenComparingDouble(drift -> -drift.share()))
                .limit(MAX_FIELDS)
                .toList();
        Optional<Backfill.Mix> earlier = baselines.find(namespace);
        Backfill.Mix baseline = earlier.map(before -> before.confirmedBy(mix)).orElse(mix);
        long comparedSince = earlier.flatMap(before -> latest.find(namespace))
                .map(Sampled::comparedSinceMillis)
                .orElse(assessment.now());
        Map<String, Double> versions = sample.versions().size() > 1 ? mix.versions() : Map.of();
        latest.put(
                namespace,
                new Sampled(sample.size(), drifts, versions, Backfill.between(baseline, mix), comparedSince));
        baselines.put(namespace, mix.atMillis() - baseline.atMillis() > BASELINE_MILLIS ? mix : baseline);
    }

    @Override
    public void assess(Assessment assessment) {
        Each.collectionIf(assessment, ShapeSample::isTakenOf, stats -> {
            Namespace namespace = stats.namespace();
            return assessment
                    .recall(ShapeSample.class, namespace, latest.find(namespace))
                    .judge(sampled -> judge(namespace, sampled, assessment));
        });
    }

    private static Verdict judge(Namespace namespace, Sampled sampled, Assessment assessment) {
        sampled.versions().forEach((version, share) -> assessment.metrics().put(VERSIONS, share, namespace, version));
        sampled.drifts().forEach(drift -> assessment.metrics().put(DRIFTED, drift.share(), namespace));
        Verdict backfill = sampled.backfill()
                .map(found -> Verdict.firing(
                        diagnose(namespace, found, !sampled.versions().isEmpty())))
                .orElseGet(() -> awaitBackfill(namespace, sampled.comparedSinceMillis(), assessment));
        return Verdict.all(sampled.drifts().stream()
                        .map(drift -> Verdict.firing(diagnose(namespace, drift, sampled.size(), assessment))))
                .and(backfill);
    }

    private static Verdict awaitBackfill(Namespace namespace, long comparedSinceMillis, Assessment assessment) {
        boolean inherited = assessment.secondsSince(comparedSinceMillis) < BACKFILL_SECONDS
                && assessment
                        .findings()
                        .find(SPEC.id(namespace))
                        .filter(open -> open.startedMillis() < comparedSinceMillis)
                        .isPresent();
        return inherited ? Verdict.warming("its backfill has not been seen to move again yet") : Verdict.CLEAR;
    }

    /** About as many documents break the validator as hold the odd type. */
    private static boolean isForbidden(Namespace namespace, TypeDrift drift, Assessment assessment) {
        return assessment
                .read(ValidatorSample.class, namespace)
                .ifKnown()
                .flatMap(ValidatorSample::result)
                .filter(checked ->
                        checked.violations() > 0 && 3.0 * checked.violations() >= drift.share() * checked.size())
                .isPresent();
    }

    /** Why a mix of types may be intended, as the end of a sentence; empty if it looks like a slip. */
    private static String excuse(TypeDrift drift) {
        if (drift.isOfNumbersOnly()) {
            return "; all are numbers, which compare alike";
        }
        if (drift.byKind()) {
            return "; its type goes with the kind of document";
        }
        return drift.isPolymorphic() ? "; it seems to take any type by design" : "";
    }

    private static Diagnosis diagnose(Namespace namespace, TypeDrift drift, int sampleSize, Assessment assessment) {
        String excuse = isForbidden(namespace, drift, assessment) ? "" : excuse(drift);
        String root = assessment.sayable(namespace, drift.path());
        String field = root.equals(FieldPaths.HIDDEN)
                ? "a field whose name may be data"
                : root.equals(drift.path()) ? root : "a field under " + root;
        return SPEC.diagnose(SPEC.id(namespace, drift.path()), excuse.isEmpty() ? WARNING : INFO)
                .in(namespace)
                .summary("In about " + RATIO.format(drift.share()) + " of " + namespace + ", "
                        + field + " is not the usual "
                        + drift.usual() + excuse + ".")
                .culprit(root)
                .with(FIELD, drift.path())
                .headline(MEASURED_SHARE, drift.share())
                .with(SHARE_BY_TYPE, drift.shares())
                .with(SAMPLE_SIZE, (double) sampleSize)
                .chart(new Chart.Bars("Share by type", RATIO, drift.shares()))
                .confirmedBy(countBy("$type", namespace, drift.path()));
    }

    private static Diagnosis diagnose(Namespace namespace, Backfill backfill, boolean versioned) {
        return SPEC.diagnose(SPEC.id(namespace), INFO)
                .in(namespace)
                .summary("A backfill of " + backfill.field() + " in " + namespace + " is "
                        + RATIO.format(backfill.done()) + " done, and ends in about "
                        + SECONDS.format(backfill.secondsRemaining()) + " at its pace so far.")
                .culprit(backfill.field())
                .endsAs(Outcome.FINISHED)
                .with(FIELD, backfill.field())
                .with(SHARE_BY_VERSION, backfill.shares())
                .headline(SECONDS_REMAINING, backfill.secondsRemaining())
                .remedy("Keep reading both shapes until the old share is zero.")
                .chart(new Chart.Bars("Share of documents", RATIO, backfill.shares()))
                .confirmedBy(countBy(versioned ? "$toString" : "$type", namespace, backfill.field()));
    }

    private static Confirm countBy(String operator, Namespace namespace, String path) {
        if (!FieldPaths.isAddressable(path)) {
            // No path can name such a field, so this lists those of mixed types without naming any.
            return Confirm.on(namespace)
                    .code(".aggregate([{$sample: {size: 1000}}, {$project: {f: {$objectToArray: "
                            + "\"$$ROOT\"}}}, {$unwind: \"$f\"}, "
                            + "{$project: {f: {$concatArrays: [[\"$f\"], {$objectToArray: {$cond: "
                            + "[{$eq: [{$type: \"$f.v\"}, \"object\"]}, \"$f.v\", {}]}}]}}}, {$unwind: "
                            + "\"$f\"}, "
                            + "{$group: {_id: \"$f.k\", types: {$addToSet: {$type: \"$f.v\"}}}}, "
                            + "{$match: {\"types.1\": {$exists: true}}}])");
        }
        return Confirm.on(namespace)
                .code(".aggregate([{$sample: {size: 1000}}, {$sortByCount: {" + operator + ": ")
                .path("$", path)
                .code("}}])");
    }
}
