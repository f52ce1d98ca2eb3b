package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.GROWTH_RATE;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.FindingId;
import io.mongowatch.ledger.document.SizeHistory;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.RefusedWrites;
import java.util.Optional;
import java.util.OptionalDouble;

/** Words the findings of {@link DocumentGrowth}. */
final class GrowthReport {
    private static final EvidenceKey<Double> AFFECTED = EvidenceKey.amount("affected_documents", COUNT);
    private static final EvidenceKey<Double> SOONEST = EvidenceKey.amount("soonest_seconds_to_limit", SECONDS);
    private static final EvidenceKey<Double> LATEST = EvidenceKey.amount("latest_seconds_to_limit", SECONDS);
    private static final EvidenceKey<Double> IDLE = EvidenceKey.amount("seconds_since_growth", SECONDS);

    private GrowthReport() {}

    static Diagnosis inPlace(DetectorSpec spec, GrowthGroups.Group group, Optional<RefusedWrites> refused, long now) {
        GrowingDocument worst = group.worst();
        String field = worst.name();
        Namespace namespace = worst.document().namespace();
        int count = group.all().size();
        boolean paused = group.all().stream().allMatch(GrowingDocument::paused);
        String size = BYTES.format(worst.sizes().size());
        String verb = worst.urgency() == GrowingDocument.Urgency.FULL
                ? " grew"
                : paused ? " grows with pauses" : " is growing";
        String summary = count == 1
                ? "A document of " + size + " in " + namespace + " " + worst.outlook()
                        + (field.isEmpty() ? "" : "; the field " + field + verb)
                : COUNT.format(count) + " documents in " + namespace + " keep growing"
                        + (field.isEmpty() ? "" : " in the field " + field) + "; the worst, of " + size + ", "
                        + worst.outlook();
        Diagnosis.Builder finding = describe(spec, spec.id(), worst, now);
        String failing =
                refused.map(run -> RefusalReport.describe(run, now, finding)).orElse("");
        return finding.summary(summary + "." + failing)
                .with(AFFECTED, (double) count)
                .paused(paused)
                .alerts(
                        group.all().stream().anyMatch(GrowingDocument::convincing)
                                ? AlertRule.WHEN_LASTING
                                : AlertRule.NEVER)
                .confirmedBy(Confirm.sizeOf(worst.document()))
                .withId(group.id());
    }

    static Diagnosis byInserts(DetectorSpec spec, FindingId id, GrowingDocument growth, long now) {
        String field = growth.name();
        return describe(spec, id, growth, now)
                .summary("The documents inserted into " + growth.document().namespace() + " keep getting larger"
                        + (field.isEmpty() ? "" : " in the field " + field) + "; the latest has "
                        + BYTES.format(growth.sizes().size()) + ", and the next in line " + growth.outlook() + ".")
                .with(EvidenceKeys.CAUSE, "growing_inserts")
                .remedy("Change the application to store only what each step adds, with a reference to the step before"
                        + " it. Leave the stored documents as they are. An insert over the limit is refused.")
                .paused(growth.paused())
                .alerts(growth.convincing() ? AlertRule.WHEN_LASTING : AlertRule.NEVER)
                .confirmedBy(Confirm.sizeOf(growth.document()));
    }

    private static Diagnosis.Builder describe(DetectorSpec spec, FindingId id, GrowingDocument growth, long now) {
        GrowthForecast.Estimate estimate = growth.estimate();
        SizeHistory sizes = growth.sizes();
        boolean full = growth.urgency() == GrowingDocument.Urgency.FULL;
        Diagnosis.Builder finding = spec.diagnose(id, growth.severity())
                .in(growth.document().namespace())
                .on(growth.shard())
                .culprit(growth.name())
                .since(sizes.startMillis())
                .with(DOCUMENT_KEY, growth.document().key())
                .with(FIELD, growth.field())
                .headline(SECONDS_TO_LIMIT, growth.secondsToLimit())
                .with(SIZE_BYTES, sizes.size())
                .with(GROWTH_RATE, estimate.bytesPerSecond())
                .chart(new Chart.Series(
                        "Document size",
                        BYTES,
                        sizes.points(),
                        OptionalDouble.of(DocumentId.LIMIT_BYTES),
                        full ? OptionalDouble.empty() : OptionalDouble.of(estimate.bytesPerSecond())));
        if (growth.estimated()) {
            finding.with(EvidenceKeys.ESTIMATED, true);
        }
        if (full || growth.paused()) {
            finding.with(IDLE, Math.rint((now - sizes.lastRiseMillis()) / 1000.0));
        }
        if (!full && estimate.isUncertain()) {
            finding.with(SOONEST, estimate.soonest()).with(LATEST, estimate.latest());
        }
        return finding;
    }
}
