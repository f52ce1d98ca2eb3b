package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.ledger.document.FollowedDocument;
import io.mongowatch.ledger.document.SizeHistory;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Threshold;
import io.mongowatch.signal.Condition;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/**
 * One document, or one succession of inserted documents, that is on its way to the limit or has reached it.
 *
 * @param name what a summary may say of the field, which may be nothing
 * @param convincing whether it has grown for long enough, against the time left, to trouble someone
 */
record GrowingDocument(
        DocumentId document,
        String shard,
        String field,
        String name,
        SizeHistory sizes,
        GrowthForecast.Estimate estimate,
        Urgency urgency,
        boolean paused,
        boolean convincing,
        boolean estimated) {
    static final Threshold DEADLINE = new Threshold(
            "critical_within",
            SECONDS,
            6 * 3600,
            "Critical when the limit is nearer than this, at a pace kept up for as long as the time left, for ten"
                    + " minutes, or past half the limit.");
    static final Threshold HORIZON = new Threshold(
            "warn_within", SECONDS, 90 * 86_400, "Growth that takes longer to reach the limit is not reported.");

    static final Comparator<GrowingDocument> WORST_FIRST = Comparator.comparing(GrowingDocument::urgency)
            .thenComparingDouble(growth -> growth.estimate().seconds());

    /** A weekend's pause can stretch the forecast of a young run four times. */
    private static final Condition WITHIN_HORIZON = Condition.below(HORIZON).releasedAt(4);

    private static final Condition WITHIN_DEADLINE = Condition.below(DEADLINE).releasedAt(2);

    /** A forecast may reach this many times as far ahead as its run has lasted before it alerts. */
    private static final int FORESIGHT = 1000;

    /** Declared most urgent first. */
    enum Urgency {
        FULL,
        NEAR,
        FAR
    }

    /** What is already being reported of it. */
    enum Standing {
        UNREPORTED,
        REPORTED,
        CRITICAL;

        static Standing of(Diagnosis open) {
            return open.severity() == Severity.CRITICAL ? CRITICAL : REPORTED;
        }
    }

    /** Empty unless it is worth a finding. */
    static Optional<GrowingDocument> of(
            DocumentId document,
            String shard,
            String field,
            SizeHistory sizes,
            long knownMillis,
            Standing standing,
            Assessment assessment) {
        boolean full = sizes.isFull(assessment.now(), knownMillis);
        if (!full && !sizes.isGrowing(assessment.now(), knownMillis)) {
            return Optional.empty();
        }
        GrowthForecast forecast = new GrowthForecast(sizes, knownMillis);
        GrowthForecast.Estimate estimate = forecast.estimate();
        ToDoubleFunction<Threshold> settings = threshold -> assessment.limit(threshold, document.namespace());
        double runaway = forecast.runawaySeconds();
        // After weeks of next to nothing, only the latest hours show that it has taken off.
        boolean tookOff = runaway < 4 * settings.applyAsDouble(DEADLINE);
        double proven = tookOff ? Math.min(runaway, forecast.cautiousSeconds()) : forecast.cautiousSeconds();
        boolean open = standing != Standing.UNREPORTED;
        if (!full && (open ? estimate.seconds() : proven) > WITHIN_HORIZON.limit(settings, open)) {
            return Optional.empty();
        }
        boolean paused = sizes.isPaused(knownMillis);
        boolean stillPaging = standing == Standing.CRITICAL && (!paused || sizes.isBetweenBursts(knownMillis));
        boolean near = runaway < WITHIN_DEADLINE.limit(settings, false)
                || (stillPaging && estimate.soonest() < WITHIN_DEADLINE.limit(settings, true));
        return Optional.of(new GrowingDocument(
                document,
                shard,
                field,
                nameOf(document, field, assessment),
                sizes,
                estimate,
                full ? Urgency.FULL : near ? Urgency.NEAR : Urgency.FAR,
                paused && !full,
                sizes.isBeyondChance() && sizes.runMillis() / 1000.0 * FORESIGHT >= proven,
                false));
    }

    /**
     * The same growth, known only from the writes of the past. It troubles nobody until it has been measured to go on,
     * unless the document is full.
     */
    GrowingDocument asEstimate() {
        return with(urgency == Urgency.NEAR ? Urgency.FAR : urgency, false, true);
    }

    /** The same growth, while the size on which it would page is being measured again. */
    GrowingDocument asWarning() {
        return with(Urgency.FAR, convincing, estimated);
    }

    /** The same growth, in a document so large that it pages whatever the forecast. */
    GrowingDocument asPage() {
        return with(urgency == Urgency.FAR ? Urgency.NEAR : urgency, true, estimated);
    }

    private GrowingDocument with(Urgency newUrgency, boolean isConvincing, boolean isEstimated) {
        return new GrowingDocument(
                document, shard, field, name, sizes, estimate, newUrgency, paused, isConvincing, isEstimated);
    }

    /** What a summary or culprit may say of a path in a document, which may be nothing. */
    static String nameOf(DocumentId document, String path, Assessment assessment) {
        String name = assessment.sayable(document.namespace(), path);
        return name.equals(FieldPaths.HIDDEN) ? "" : name;
    }

    FollowedDocument.Report report() {
        if (severity() == Severity.CRITICAL) {
            return FollowedDocument.Report.CRITICAL;
        }
        return convincing ? FollowedDocument.Report.WARNING : FollowedDocument.Report.LISTED;
    }

    Severity severity() {
        return urgency == Urgency.FAR ? Severity.WARNING : Severity.CRITICAL;
    }

    double secondsToLimit() {
        return urgency == Urgency.FULL ? 0 : estimate.seconds();
    }

    /** The forecast as the end of a sentence about the document. */
    String outlook() {
        if (urgency == Urgency.FULL) {
            return "has no room left, so writes that add to it fail";
        }
        return "reaches 16 MiB in about " + SECONDS.format(Math.max(1, estimate.seconds()))
                + (estimate.isUncertain()
                        ? " (" + SECONDS.format(estimate.soonest()) + " to " + SECONDS.format(estimate.latest()) + ")"
                        : "");
    }
}
