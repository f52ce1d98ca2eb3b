package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Unit.BYTES;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.detect.document.GrowingDocument.Standing;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.document.DocumentSizes;
import io.mongowatch.ledger.document.FollowedDocument;
import io.mongowatch.ledger.document.SizeHistory;
import io.mongowatch.ledger.document.Succession;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.SizeLimits;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reads the sizes of updated documents, which a probe measures, and the sizes of inserts.
 *
 * <p>Fires when a document over 1 MiB has kept growing for 20 seconds and will reach 16 MiB within 90 days, or when
 * successive inserts will. Documents that grow in one field of one collection share a finding. After a week, the
 * forecast follows the document's weekly rhythm.
 *
 * <p>Is critical when a pace that has been kept up reaches the limit within 6 hours, and once the document is full. An
 * open finding is also critical from 15 MiB, unless {@link LargeDocument} has paged for that.
 *
 * <p>Clears when the document shrinks, or has stood still for long enough. After brief growth that takes 30 seconds or
 * five of its usual steps, or twenty after only a few small ones, and past 8 MiB from 90 seconds to ten minutes. After
 * ten minutes of growth it takes 100 times as long as it grew, up to four days. A full document clears only by
 * shrinking.
 */
public final class DocumentGrowth extends Detector {
    private static final Metric SIZE = Metric.perCollection("document_size_bytes", "The largest followed document.");
    private static final Metric GROWTH =
            Metric.perCollection("document_growth_bytes_per_second", "The fastest growth of a followed document.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    SizeLimits.GROWTH_KIND, "Document growing toward 16 MiB", DetectorSpec.Scope.DOCUMENT)
            .sees("Documents that keep growing, over seconds or weeks, in place or from one insert to the next; the"
                    + " field that holds the growth; and when writes will fail.")
            .cannotSee("Whether the application will stop: a queue past min_size that fills for longer than 20 s is"
                    + " reported until it has drained once, and a bucket until it has been closed for a while. Inserts"
                    + " that grow below the largest of the last six hours are left to large_document.")
            .remedy("Change the application to send new elements to their own collection or to fixed-size"
                    + " buckets, and to read from both places. Then move the old ones as the runbook shows, which"
                    + " removes only what it has copied. Do not cap the field with $slice: that discards data.")
            .needs(WriteBatch.class, Probe.SizeDocument.class)
            .uses(
                    Answer.DocumentSize.class,
                    Probe.SizeFields.class,
                    Answer.FieldSizes.class,
                    TrackedDocument.class,
                    EstimatedGrowth.class,
                    RefusedWrites.class,
                    CollectionGone.class,
                    Gap.class)
            .judges(DocumentSizes.SPEC)
            .warmup(ofSeconds(30))
            .window(DocumentGrowth::rediscoverySeconds, "the key of its growing document was not saved")
            .thresholds(SizeLimits.GROWING, GrowingDocument.DEADLINE, GrowingDocument.HORIZON)
            .metrics(SIZE, GROWTH)
            .sizedBy(SIZE_BYTES)
            .looksBack(DetectorSpec.Past.ESTIMATED)
            .blames((finding, shape) -> finding.has(EvidenceKeys.CAUSE)
                    ? shape.verb() == Shape.Verb.INSERT
                    : shape.mayUpdate(finding.culprit()))
            .build();

    private static final String INSERTS = "inserts";
    private static final double MIN_REDISCOVERY_SECONDS = 600;
    private static final double MAX_REDISCOVERY_SECONDS = 4 * 86_400;

    public DocumentGrowth() {
        super(SPEC);
        on(Answer.DocumentSize.class, DocumentGrowth::recall);
        on(WriteBatch.class, DocumentGrowth::doubtLongKeys);
    }

    private static void doubtLongKeys(WriteBatch batch, Assessment assessment) {
        for (CollectionWrites written : batch.summary().collections()) {
            if (written.hasKeylessUpdate() && assessment.covers(written.namespace())) {
                assessment.missed(
                        written.namespace(),
                        "documents with keys over " + BYTES.format(Key.MAX_BYTES) + " are not followed",
                        ofMinutes(10));
            }
        }
    }

    private static void recall(Answer.DocumentSize answer, Assessment assessment) {
        assessment
                .memos()
                .find(memoName(answer.document()))
                .ifPresent(sizes -> assessment.ledger(DocumentSizes.SPEC).recall(answer, sizes));
    }

    /** Under {@code --redact} no key is saved, so a long run is also kept under a hash of its key. */
    private static Memo.Name memoName(DocumentId id) {
        return new Memo.Name(id.namespace(), SPEC.id(id.namespace(), id.key()).text());
    }

    /**
     * Under {@code --redact} a saved finding names only its collection, and its document must be found again by its
     * writes or the sweep. The longer it had grown before the restart, the longer it may rest before the next write.
     */
    private static double rediscoverySeconds(OpenFinding open, Assessment assessment) {
        if (open.subject() instanceof DocumentId || isOfInserts(open)) {
            return 0;
        }
        double grownSeconds = assessment.secondsSince(open.startedMillis()) - assessment.runningSeconds();
        return Math.max(MIN_REDISCOVERY_SECONDS, Math.min(MAX_REDISCOVERY_SECONDS, grownSeconds));
    }

    @Override
    public void assess(Assessment assessment) {
        DocumentSizes ledger = assessment.ledger(DocumentSizes.SPEC);
        judgeDocuments(ledger, assessment);
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        successions(ledger, assessment.memos())
                .forEach((namespace, inserts) ->
                        judge(namespace, inserts, assessment).ifPresent(verdict -> verdicts.put(namespace, verdict)));
        // Suspects that wait in a busy collection say nothing about its inserts.
        assessment.findings().all().stream()
                .filter(open -> isOfInserts(open)
                        && !verdicts.containsKey(open.diagnosis().namespace()))
                .forEach(assessment.findings()::clear);
        ledger.withWaitingSuspects()
                .forEach(namespace -> verdicts.merge(namespace, SizeVerdicts.WAITING, Verdict::and));
        Each.collection(assessment, verdicts.keySet(), namespace -> verdicts.getOrDefault(namespace, Verdict.CLEAR));
    }

    private static void judgeDocuments(DocumentSizes ledger, Assessment assessment) {
        GrowthGroups groups = new GrowthGroups(
                SPEC,
                assessment.findings().all().stream()
                        .filter(open -> !isOfInserts(open))
                        .toList());
        Map<DocumentId, Verdict> verdicts = new HashMap<>();
        for (FollowedDocument document : SizeVerdicts.beginRound(SPEC, assessment)) {
            verdicts.put(document.id(), judge(document, groups, assessment));
        }
        for (GrowthGroups.Group group : groups.all()) {
            DocumentId worst = group.worst().document();
            Optional<RefusedWrites> refused = ledger.find(worst).flatMap(ledger::refusalsOf);
            verdicts.put(worst, Verdict.firing(GrowthReport.inPlace(SPEC, group, refused, assessment.now())));
        }
        Each.document(assessment, verdicts.keySet(), id -> verdicts.getOrDefault(id, SizeVerdicts.UNMEASURED));
    }

    private static boolean isOfInserts(OpenFinding open) {
        return open.diagnosis().has(EvidenceKeys.CAUSE);
    }

    /** The ledger's successions of inserts, whose sizes outlast a restart as memos. */
    private static Map<Namespace, Succession> successions(
            DocumentSizes ledger, SubjectMap<Memo.Name, List<Point>> memos) {
        memos.entries().forEach((name, saved) -> {
            if (name.namespace() != null && name.text().equals(INSERTS)) {
                ledger.recallInserts(name.namespace(), saved);
            }
        });
        Map<Namespace, Succession> all = ledger.successions();
        memos.removeIf((name, saved) -> name.text().equals(INSERTS) && !all.containsKey(name.namespace()));
        all.forEach((namespace, inserts) ->
                memos.put(new Memo.Name(namespace, INSERTS), inserts.sizes().points()));
        return all;
    }

    /** Empty if the inserts are clear. */
    private static Optional<Verdict> judge(Namespace namespace, Succession inserts, Assessment assessment) {
        FindingId id = SPEC.id(namespace, INSERTS);
        Optional<Diagnosis> said = assessment.findings().lastSaid(id);
        said.ifPresent(open -> open.get(EvidenceKeys.DOCUMENT_KEY)
                .ifPresent(key -> inserts.recallLatest(
                        new DocumentId(namespace, key), open.shard(), open.get(EvidenceKeys.FIELD))));
        long knownMillis = assessment.ledger(DocumentSizes.SPEC).streamedMillis();
        SizeHistory sizes = inserts.sizes();
        DocumentId latest = inserts.latest().orElse(null);
        if (latest == null) {
            return said.filter(open -> !sizes.isAtRest(knownMillis))
                    .map(open -> Verdict.warming("the key of its largest insert was not saved"));
        }
        Standing standing = said.map(Standing::of).orElse(Standing.UNREPORTED);
        return GrowingDocument.of(latest, inserts.shard(), inserts.field(), sizes, knownMillis, standing, assessment)
                .map(growth -> {
                    export(namespace, sizes.size(), growth.estimate().bytesPerSecond(), assessment);
                    return Verdict.firing(GrowthReport.byInserts(SPEC, id, growth, assessment.now()));
                });
    }

    /** Adds the document to its group if it is worth a finding. The group then speaks for it. */
    private static Verdict judge(FollowedDocument document, GrowthGroups groups, Assessment assessment) {
        document.reportGrowth(FollowedDocument.Report.NONE);
        SizeHistory sizes = document.sizes();
        if (sizes.isEmpty()) {
            return SizeVerdicts.UNMEASURED;
        }
        DocumentId id = document.id();
        long now = assessment.now();
        long knownMillis =
                document.knownUntilMillis(assessment.ledger(DocumentSizes.SPEC).streamedMillis());
        String field = document.field().path();
        Standing standing = groups.standingOf(id, GrowingDocument.nameOf(id, field, assessment));
        boolean mayBeKey = standing == Standing.UNREPORTED && !assessment.isEnding() && document.awaitsFields(now);
        Optional<GrowingDocument> growth =
                GrowingDocument.of(id, document.shard(), field, sizes, knownMillis, standing, assessment);
        double rate = growth.map(found -> found.estimate().bytesPerSecond()).orElse(0.0);
        publish(document, mayBeKey ? "" : field, rate, assessment);
        boolean small = sizes.size() < assessment.limit(SizeLimits.GROWING, id.namespace());
        if (!small && growth.isPresent()) {
            GrowingDocument found = graded(growth.get(), document, standing, assessment);
            // A finding opens or turns critical only on a size that is still current.
            boolean news = standing == Standing.UNREPORTED
                    || (standing == Standing.REPORTED && found.severity() == Severity.CRITICAL);
            if (news && !assessment.isEnding() && (!document.confirm(now, 0) || mayBeKey)) {
                if (standing == Standing.UNREPORTED) {
                    return SizeVerdicts.UNCONFIRMED;
                }
                found = found.asWarning();
            }
            groups.add(found);
            document.reportGrowth(found.report());
            return Verdict.CLEAR;
        }
        if (document.isOverdue(now)) {
            return SizeVerdicts.OVERDUE;
        }
        return small || sizes.isPaused(knownMillis) || sizes.isAtRest(knownMillis) || sizes.isGrowing(now, knownMillis)
                ? Verdict.CLEAR
                : Verdict.warming("not measured for long enough to tell whether it grows");
    }

    /** While this finding is open, large_document is silent. So this pages at that detector's critical size. */
    private static GrowingDocument graded(
            GrowingDocument growth, FollowedDocument document, Standing standing, Assessment assessment) {
        if (document.restsOnEstimates()) {
            return growth.asEstimate();
        }
        SizeLimits limits =
                assessment.ledger(DocumentSizes.SPEC).limits(document.id().namespace());
        return standing != Standing.UNREPORTED
                        && !document.hasPagedAsLarge()
                        && document.sizes().size() >= limits.criticalBytes()
                ? growth.asPage()
                : growth;
    }

    /** Gives a document's sizes to the page, the saved state and the metrics. */
    private static void publish(FollowedDocument document, String field, double rate, Assessment assessment) {
        DocumentId id = document.id();
        List<Point> saved = document.pointsToSave();
        if (!saved.isEmpty()) {
            assessment.track(new TrackedDocument(id.namespace(), id.key(), document.shard(), field, saved, rate));
        }
        export(id.namespace(), document.sizes().size(), rate, assessment);
        if (document.takeMemoTurn()) {
            assessment.memos().put(memoName(id), document.sizes().points());
        }
    }

    private static void export(Namespace namespace, double size, double rate, Assessment assessment) {
        assessment.metrics().put(SIZE, size, namespace);
        assessment.metrics().put(GROWTH, rate, namespace);
    }
}
