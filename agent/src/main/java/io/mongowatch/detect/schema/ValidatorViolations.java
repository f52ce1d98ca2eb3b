package io.mongowatch.detect.schema;

import static io.mongowatch.finding.Severity.INFO;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.ShapeSample;
import java.util.List;
import java.util.Map;

/** Reports a collection in whose sample some documents break its own validator. */
public final class ValidatorViolations implements Detector {
    private static final Threshold SHARE =
            new Threshold("min_share", RATIO, 0.002, "The share of sampled documents that break the validator.");
    private static final Metric BROKEN = Metric.perCollection(
            "validator_violation_ratio", "The share of sampled documents that break the collection's validator.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "validator_violations",
            "Documents break their validator",
            "Stored documents that break the collection's validator, and what the server will do when they are updated.",
            "Rejected writes, which the server does not count, and violations in under about 0.5% of documents.",
            "Mend the documents that the confirm command finds. Meanwhile validationLevel moderate lets their updates through, unchecked.",
            List.of(Source.SAMPLES, Source.DOCUMENTS, Source.COLLECTION_STATS),
            ofSeconds(20),
            List.of(SHARE),
            List.of(BROKEN),
            List.of("schema_drift"));

    private final Map<Namespace, Check> checks = new BoundedMap<>(2000);

    private record Check(double share, int size, String action, String level, boolean firing) {}

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof ShapeSample sample) {
            double share = sample.violations() / sample.size();
            checks.compute(
                    sample.namespace(),
                    (namespace, last) -> Double.isNaN(share)
                            ? null
                            : new Check(
                                    share,
                                    sample.size(),
                                    sample.validationAction(),
                                    sample.validationLevel(),
                                    share > 0
                                            && (share >= round.limit(SHARE, namespace)
                                                    || (last != null && last.firing()))));
        } else if (observation instanceof CollectionGone gone) {
            checks.remove(gone.namespace());
        }
    }

    @Override
    public void assess(Assessment round) {
        checks.forEach((namespace, check) -> {
            round.metrics.put(BROKEN, check.share(), namespace);
            if (!check.firing()) {
                return;
            }
            boolean exempt = check.level().equals("moderate");
            String outcome = exempt
                    ? "at level moderate their updates are not checked"
                    : switch (check.action()) {
                        case "warn" -> "each update of one writes the whole document to the server's log";
                        case "errorAndLog" -> "their next update fails with error 121, and logs the whole document";
                        default -> "their next update fails with error 121";
                    };
            round.report(SPEC.diagnose(exempt ? INFO : WARNING, namespace)
                    .in(namespace)
                    .summary("About " + RATIO.format(check.share()) + " of " + namespace + " breaks its validator; "
                            + outcome + ".")
                    .culprit("validator")
                    .amount("share", check.share(), RATIO)
                    .amount("sample_size", check.size(), COUNT)
                    .text("validation_action", check.action())
                    .text("validation_level", check.level())
                    .confirmedBy(Confirm.on(namespace)
                            .code(".find({$nor: [db.getSiblingDB(")
                            .name(namespace.database())
                            .code(").getCollectionInfos({name: ")
                            .name(namespace.collection())
                            .code("})[0].options.validator]}, {_id: 1}).limit(5)")));
        });
    }
}
