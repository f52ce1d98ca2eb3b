package io.mongowatch.detect.schema;

import static io.mongowatch.finding.Severity.INFO;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.ShapeSample;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Looks in each sample for a field of mixed types. A mix of schema versions declares a migration, and excuses it. */
public final class SchemaDrift implements Detector {
    private static final Threshold SHARE = new Threshold(
            "min_share", RATIO, 0.002, "The share of sampled documents in other types. Three must be seen.");
    private static final Metric DRIFTED = Metric.perCollection(
            "type_drift_ratio", "The largest share of sampled documents that hold a field in an unusual type.");
    private static final Metric VERSIONS = Metric.perCollection(
            "schema_version_ratio", "The share of sampled documents at each schema_version.", "version");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "schema_drift",
            "Field of mixed types",
            "A field that some documents hold in another type; and, as context, a backfill's progress and finish time.",
            "Drift in under about 0.5% of documents, inside arrays, or deeper than two levels.",
            "Mend the writer first, then convert the odd documents in batches, and add a validator for the field. A validator added first makes their updates fail.",
            List.of(Source.SAMPLES, Source.DOCUMENTS, Source.COLLECTION_STATS),
            ofSeconds(20),
            List.of(SHARE),
            List.of(DRIFTED, VERSIONS),
            List.of());
    private static final Set<String> NUMBERS = Set.of("integer", "double", "decimal");
    /** JavaScript drivers store whole numbers as ints, so a price field is often an even mix. */
    private static final double NUMBERS_MIXED_BY_DESIGN = 0.2;

    private static final int MAX_FIELDS = 5;
    private static final long BASELINE_MILLIS = 6 * 3_600_000;

    private final Map<Namespace, Shape> shapes = new BoundedMap<>(2000);

    private record Drift(String path, String usual, Map<String, Double> shares, double share, int hits) {}

    private record Shape(
            int size,
            List<Drift> drifts,
            Map<String, Double> versions,
            Backfill.Mix baseline,
            Optional<Backfill> backfill) {}

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof ShapeSample sample && sample.size() > 0) {
            Shape last = shapes.get(sample.namespace());
            Set<String> known = last == null
                    ? Set.of()
                    : last.drifts().stream().map(Drift::path).collect(Collectors.toSet());
            Backfill.Mix mix = Backfill.Mix.of(sample);
            boolean declared = sample.versions().size() > 1;
            // Samples vary, so a known drift stays until one has none of it.
            List<Drift> drifts = sample.types().entrySet().stream()
                    .filter(entry -> !declared)
                    .flatMap(entry -> drift(entry.getKey(), entry.getValue()).stream())
                    .filter(drift -> known.contains(drift.path())
                            || (drift.hits() >= 3 && drift.share() >= round.limit(SHARE, sample.namespace())))
                    .limit(MAX_FIELDS)
                    .toList();
            Backfill.Mix baseline = last == null ? mix : last.baseline().confirmedBy(mix);
            shapes.put(
                    sample.namespace(),
                    new Shape(
                            sample.size(),
                            drifts,
                            declared ? mix.versions() : Map.of(),
                            mix.atMillis() - baseline.atMillis() > BASELINE_MILLIS ? mix : baseline,
                            Backfill.between(baseline, mix)));
        } else if (observation instanceof CollectionGone gone) {
            shapes.remove(gone.namespace());
        }
    }

    private static Optional<Drift> drift(String path, Map<String, Integer> types) {
        Map<String, Integer> counts = new HashMap<>();
        types.forEach((type, count) -> {
            if (!type.equals("null") && !type.equals("undefined")) {
                counts.merge(type.equals("int") || type.equals("long") ? "integer" : type, count, Integer::sum);
            }
        });
        if (counts.size() < 2) {
            return Optional.empty();
        }
        Map.Entry<String, Integer> usual = Collections.max(counts.entrySet(), Map.Entry.comparingByValue());
        int total = counts.values().stream().mapToInt(Integer::intValue).sum();
        int hits = total - usual.getValue();
        Map<String, Double> shares = new TreeMap<>();
        counts.forEach((type, count) -> shares.put(type, (double) count / total));
        boolean byDesign = NUMBERS.containsAll(counts.keySet())
                && (hits > total * NUMBERS_MIXED_BY_DESIGN || usual.getKey().equals("double"));
        return byDesign
                ? Optional.empty()
                : Optional.of(new Drift(path, usual.getKey(), shares, (double) hits / total, hits));
    }

    @Override
    public void assess(Assessment round) {
        shapes.forEach((namespace, shape) -> {
            shape.versions().forEach((version, share) -> round.metrics.put(VERSIONS, share, namespace, version));
            for (Drift drift : shape.drifts()) {
                round.metrics.put(DRIFTED, drift.share(), namespace);
                String name = (FieldPaths.root(drift.path()).equals(drift.path()) ? "" : "a field under ")
                        + FieldPaths.root(drift.path());
                round.report(SPEC.diagnose(WARNING, namespace, drift.path())
                        .in(namespace)
                        .summary("In about " + RATIO.format(drift.share()) + " of " + namespace + ", " + name
                                + " is not the usual " + drift.usual() + ".")
                        .culprit(FieldPaths.root(drift.path()))
                        .field("field", drift.path())
                        .amount("share", drift.share(), RATIO)
                        .table("share_by_type", drift.shares(), RATIO)
                        .amount("sample_size", shape.size(), COUNT)
                        .chart(new Chart.Bars("Share by type", RATIO, drift.shares(), Double.NaN))
                        .confirmedBy(Confirm.on(namespace)
                                .code(".aggregate([{$sample: {size: 1000}}, {$sortByCount: {$type: ")
                                .path("$", drift.path())
                                .code("}}])")));
            }
            shape.backfill()
                    .ifPresent(backfill -> round.report(SPEC.diagnose(INFO, namespace)
                            .in(namespace)
                            .summary("A backfill of " + backfill.field() + " in " + namespace + " is "
                                    + RATIO.format(backfill.done()) + " done, and ends in about "
                                    + SECONDS.format(backfill.secondsRemaining()) + " at its pace so far.")
                            .culprit(backfill.field())
                            .field("field", backfill.field())
                            .table("share_by_version", backfill.shares(), RATIO)
                            .amount("seconds_remaining", backfill.secondsRemaining(), SECONDS)
                            .remedy("Keep reading both shapes until the old share is zero.")
                            .chart(new Chart.Bars("Share of documents", RATIO, backfill.shares(), Double.NaN))
                            .confirmedBy(Confirm.on(namespace)
                                    .code(".aggregate([{$sample: {size: 1000}}, {$sortByCount: "
                                            + (shape.versions().isEmpty() ? "{$type: " : "{$toString: "))
                                    .path("$", backfill.field())
                                    .code("}}])"))));
        });
    }
}
