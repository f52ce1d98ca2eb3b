package io.mongowatch.detect.schema;

import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.SAMPLE_SIZE;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.ValidatorSample;
import io.mongowatch.signal.Condition;

/**
 * Reads how many documents in a sample of each collection break its own validator.
 *
 * <p>Fires when 0.2% of the sample do.
 *
 * <p>Alerts unless the validation level is {@code moderate}, where the updates of such documents are not checked.
 *
 * <p>Clears when a sample has no violation, since samples vary, or when the validator is taken away.
 */
public final class ValidatorViolations extends Detector {
    private static final Threshold SHARE =
            new Threshold("min_share", RATIO, 0.002, "The share of sampled documents that break the validator.");
    private static final Metric BROKEN = Metric.perCollection(
            "validator_violation_ratio", "The share of sampled documents that break the collection's validator.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "validator_violations", "Documents break their validator", DetectorSpec.Scope.COLLECTION)
            .sees("Stored documents that break the collection's validator, and what the server will do when "
                    + "they are updated.")
            .cannotSee("Rejected writes, which the server does not count, and violations in under about 0.5% of "
                    + "documents. Collections of under 100 documents are not sampled.")
            .remedy("Mend the documents that the confirm command finds. Meanwhile the runbook's command lets "
                    + "their updates through, unchecked.")
            .needs(ValidatorSample.class, CollectionStats.class, Catalog.class)
            .warmup(ofSeconds(20))
            .thresholds(SHARE)
            .metrics(BROKEN)
            .causedBy("schema_drift")
            .sizedBy(MEASURED_SHARE)
            .build();

    private static final Condition TOO_MANY = Condition.above(SHARE).onlyToOpen();
    private static final EvidenceKey<String> ACTION = EvidenceKey.text("validation_action");
    private static final EvidenceKey<String> LEVEL = EvidenceKey.text("validation_level");

    public ValidatorViolations() {
        super(SPEC);
    }

    @Override
    public void assess(Assessment assessment) {
        Each.collectionIf(
                assessment,
                ShapeSample::isTakenOf,
                stats -> assessment
                        .read(ValidatorSample.class, stats.namespace())
                        .judge(sample -> sample.result()
                                .map(result -> judge(stats.namespace(), result, assessment))
                                .orElse(Verdict.CLEAR)));
    }

    private static Verdict judge(Namespace namespace, ValidatorSample.Result result, Assessment assessment) {
        double share = (double) result.violations() / Math.max(1, result.size());
        assessment.metrics().put(BROKEN, share, namespace);
        if (result.violations() == 0) {
            return Verdict.CLEAR;
        }
        return assessment.when(
                SPEC.id(namespace), TOO_MANY, share, assessment.now(), () -> diagnose(namespace, result, share));
    }

    private static Diagnosis diagnose(Namespace namespace, ValidatorSample.Result result, double share) {
        boolean exempt = result.level().equals("moderate");
        String outcome = exempt
                ? "at level moderate their updates are not checked"
                : switch (result.action()) {
                    case "warn" -> "each update of one writes the whole document to the server's log";
                    case "errorAndLog" -> "their next update fails with error 121, and logs the whole document";
                    default -> "their next update fails with error 121";
                };
        return SPEC.diagnose(SPEC.id(namespace), exempt ? INFO : WARNING)
                .in(namespace)
                .summary(
                        "About " + RATIO.format(share) + " of " + namespace + " breaks its validator; " + outcome + ".")
                .culprit("validator")
                .headline(MEASURED_SHARE, share)
                .with(SAMPLE_SIZE, (double) result.size())
                .with(ACTION, result.action())
                .with(LEVEL, result.level())
                .confirmedBy(Confirm.on(namespace)
                        .code(".find({$nor: [db.getSiblingDB(")
                        .name(namespace.database())
                        .code(").getCollectionInfos({name: ")
                        .name(namespace.collection())
                        .code("})[0].options.validator]}, {_id: 1}).limit(5)"));
    }
}
