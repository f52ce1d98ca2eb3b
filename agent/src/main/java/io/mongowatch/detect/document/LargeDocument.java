package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.collection.SizeLimits.LARGE;
import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.document.DocumentSizes;
import io.mongowatch.ledger.document.DocumentTurns;
import io.mongowatch.ledger.document.FollowedDocument;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.GridFs;
import io.mongowatch.model.collection.SizeLimits;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the sizes of documents that the sweep, a write or a probe has shown to be large.
 *
 * <p>Fires when a document has been over 8 MiB for 30 seconds, or a minute if it is growing, and a probe confirms that.
 * It gives way to {@link DocumentGrowth} while that reports the document as at least as severe.
 *
 * <p>Is critical from 15 MiB.
 *
 * <p>Clears when the document measures smaller or is gone. A collection is clear only once the sweep has been through
 * it, or if it is too small to hold such a document.
 */
public final class LargeDocument extends Detector {
    private static final Metric FOUND =
            Metric.perCollection("large_documents", "Documents known to be over the large_document size.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    SizeLimits.LARGE_KIND, "Document near the size limit", DetectorSpec.Scope.DOCUMENT)
            .sees("A document over half the limit that document_growth does not report, and its largest field.")
            .cannotSee("Documents that the sweep has not reached yet, unless the log gives the id of a refused write,"
                    + " which 8.3 does not, or a write to one is caught running; see its coverage. Up to 8.0 a write"
                    + " that overshoots the limit by under 16 KiB is not logged, and so not counted. The chunks of"
                    + " GridFS, known by their name and their index or fields, are not reported.")
            .remedy("Change the application to keep the largest field in its own collection, or in GridFS, and to"
                    + " read from both places. Then move what the field holds as the runbook shows, which removes only"
                    + " what it has copied. Do not $unset or $slice the field by hand: that discards data.")
            .needs(SweepPass.class, Probe.SizeDocument.class, CollectionStats.class, Catalog.class)
            .uses(
                    Answer.DocumentSize.class,
                    Probe.SizeFields.class,
                    Answer.FieldSizes.class,
                    TrackedDocument.class,
                    EstimatedGrowth.class,
                    RefusedWrites.class,
                    Probe.SampleOperations.class,
                    CollectionGone.class,
                    WriteBatch.class,
                    Gap.class)
            .judges(DocumentSizes.SPEC)
            .warmup(ofSeconds(35))
            .thresholds(LARGE, SizeLimits.CRITICAL)
            .metrics(FOUND)
            .causedBy(SizeLimits.GROWTH_KIND)
            .sizedBy(SIZE_BYTES)
            .build();

    private static final double HELD_SECONDS = 30;
    private static final double HELD_IF_RISING_SECONDS = 60;
    private static final double STREAM_BEHIND_SECONDS = 60;

    private final SubjectMap<Namespace, SweepPass> passes = memory.cache(pass -> 24);

    public LargeDocument() {
        super(SPEC);
        on(SweepPass.class, (pass, assessment) -> passes.put(pass.subject(), pass));
        on(WriteBatch.class, this::take);
    }

    private void take(WriteBatch batch, Assessment assessment) {
        batch.summary().collections().stream()
                .flatMap(writes -> writes.carrying(SweepPass.REPORTED_BYTES).stream())
                .forEach(write -> take(write, assessment));
    }

    private void take(Write write, Assessment assessment) {
        Namespace namespace = write.namespace();
        if (write.op() == Write.Op.UPDATE
                || !assessment.covers(namespace)
                || !isLarge(namespace, write.bytes(), assessment)) {
            return;
        }
        if (write.hasKey()) {
            assessment.ledger(DocumentSizes.SPEC).follow(new DocumentId(namespace, write.key()));
        } else {
            passes.put(namespace, new SweepPass(namespace, write.bytes()));
        }
    }

    private static boolean isLarge(Namespace namespace, double sizeBytes, Assessment assessment) {
        return sizeBytes >= assessment.limit(LARGE, namespace)
                && assessment
                        .read(CollectionStats.class, namespace)
                        .ifKnown()
                        .filter(CollectionStats::isGridFsChunks)
                        .isEmpty();
    }

    @Override
    public void assess(Assessment assessment) {
        DocumentSizes ledger = assessment.ledger(DocumentSizes.SPEC);
        List<FollowedDocument> large = judgeDocuments(ledger, assessment);
        large.stream()
                .collect(groupingBy(document -> document.id().namespace(), counting()))
                .forEach((namespace, count) -> assessment.metrics().put(FOUND, (double) count, namespace));
        // Where growth is judged, that detector answers for the updated documents that wait to be measured.
        Set<Namespace> waiting = ledger.withWaitingSuspects().stream()
                .filter(namespace -> !ledger.isJudgedBy(SizeLimits.GROWTH_KIND, namespace))
                .collect(toSet());
        Each.collection(
                assessment,
                namespace -> assessment
                        .read(CollectionStats.class, namespace)
                        .judge(stats -> SweepPass.isMadeOf(stats, assessment.limit(LARGE, namespace))
                                ? swept(namespace, assessment)
                                        .and(waiting.contains(namespace) ? SizeVerdicts.WAITING : Verdict.CLEAR)
                                : Verdict.CLEAR));
        // A standalone server has no stream, so this cannot need one. But one that has stopped hides new documents.
        if (assessment.streams().lastBatches().stream()
                .anyMatch(batch -> assessment.secondsSince(batch.throughMillis()) > STREAM_BEHIND_SECONDS)) {
            assessment.judge(Subject.CLUSTER, Verdict.partial("recent writes have not been read"));
        }
        ledger.refusals()
                .filter(run -> large.stream()
                        .allMatch(document -> ledger.refusalsOf(document).isEmpty()))
                .ifPresent(run -> seekFullDocument(new ShardId(run.shard()), assessment));
    }

    /** Returns those that are large. The largest of every collection are the first to be listed. */
    private static List<FollowedDocument> judgeDocuments(DocumentSizes ledger, Assessment assessment) {
        List<DocumentId> ordered = DocumentTurns.of(SizeVerdicts.beginRound(SPEC, assessment).stream()
                .sorted(Comparator.comparingDouble(document -> -document.sizes().size()))
                .map(FollowedDocument::id));
        List<FollowedDocument> large = new ArrayList<>();
        Each.document(assessment, new LinkedHashSet<>(ordered), id -> {
            FollowedDocument document = ledger.find(id).orElse(null);
            if (document == null || document.sizes().isEmpty()) {
                return SizeVerdicts.UNMEASURED;
            }
            if (!isLarge(id.namespace(), document.sizes().size(), assessment)
                    || GridFs.isChunk(
                            id.namespace(),
                            document.field().roots(),
                            document.field().largest())) {
                document.judgedForSize(false, false);
                return document.isOverdue(assessment.now()) ? SizeVerdicts.OVERDUE : Verdict.CLEAR;
            }
            large.add(document);
            return judge(document, ledger, assessment);
        });
        return large;
    }

    /** A sample that catches such a write has its document measured. */
    private static void seekFullDocument(ShardId shard, Assessment assessment) {
        assessment.wantSamples(shard);
        assessment.judge(
                shard, Verdict.partial("it refuses writes at the size limit, and their document has not been found"));
    }

    private Verdict swept(Namespace namespace, Assessment assessment) {
        return assessment
                .recall(SweepPass.class, namespace, passes.find(namespace))
                .judge(pass -> pass.unreportedBytes() < assessment.limit(LARGE, namespace)
                        ? Verdict.CLEAR
                        : Verdict.partial("it holds large documents that are too many to list, or have keys too long"));
    }

    private static Verdict judge(FollowedDocument document, DocumentSizes ledger, Assessment assessment) {
        long now = assessment.now();
        DocumentId id = document.id();
        FindingId finding = SPEC.id(id.namespace(), id.key());
        double held = assessment.heldSeconds(finding, now);
        Severity severity =
                document.sizes().size() >= assessment.limit(SizeLimits.CRITICAL, id.namespace()) ? CRITICAL : WARNING;
        Severity reported =
                assessment.findings().lastSaid(finding).map(Diagnosis::severity).orElse(null);
        document.judgedForSize(true, reported == CRITICAL);
        boolean judgedForGrowth = ledger.isJudgedBy(SizeLimits.GROWTH_KIND, id.namespace());
        if (!judgedForGrowth) {
            List<Point> last = document.sizes().curve.last().stream().toList();
            assessment.track(new TrackedDocument(
                    id.namespace(), id.key(), document.shard(), document.field().largest(), last, 0));
        } else if (givesWay(document.growthReport(), severity, reported)
                && assessment.findings().isReportedAs(SizeLimits.GROWTH_KIND, id.namespace())) {
            if (reported != null) {
                assessment
                        .findings()
                        .conclude(diagnose(finding, document, severity, assessment)
                                .endsAs(Outcome.SUPERSEDED)
                                .confirmedBy(Confirm.sizeOf(id)));
            }
            return Verdict.CLEAR;
        }
        if (reported == null && !assessment.isEnding()) {
            if (held < (judgedForGrowth && document.sizes().isRising(now) ? HELD_IF_RISING_SECONDS : HELD_SECONDS)) {
                return Verdict.warming("large, but not watched for long enough to tell whether it grows");
            }
            if (!document.confirm(now, now - Math.round((held - HELD_SECONDS) * 1000))) {
                return SizeVerdicts.UNCONFIRMED;
            }
        } else if (reported == WARNING && severity == CRITICAL && !document.confirm(now, now)) {
            severity = WARNING;
        }
        return Verdict.firing(diagnose(finding, document, severity, assessment).confirmedBy(Confirm.sizeOf(id)));
    }

    /**
     * Whether a report of growth stands in for this finding. It must be at least as severe. An open warning gives way
     * only to a report that will alert, and a page is never ended while its document is still large.
     */
    private static boolean givesWay(FollowedDocument.Report growth, Severity severity, @Nullable Severity reported) {
        return switch (growth) {
            case NONE -> false;
            case LISTED -> severity == WARNING && reported == null;
            case WARNING -> severity == WARNING && reported != CRITICAL;
            case CRITICAL -> reported != CRITICAL;
        };
    }

    private static Diagnosis.Builder diagnose(
            FindingId findingId, FollowedDocument document, Severity severity, Assessment assessment) {
        DocumentId id = document.id();
        double size = document.sizes().size();
        String field = document.field().largest();
        String name = GrowingDocument.nameOf(id, field, assessment);
        Diagnosis.Builder finding = SPEC.diagnose(findingId, severity);
        String failing = assessment
                .ledger(DocumentSizes.SPEC)
                .refusalsOf(document)
                .map(run -> RefusalReport.describe(run, assessment.now(), finding))
                .orElse("");
        if (!failing.isEmpty() && document.sizes().isBrimful()) {
            finding.with(SECONDS_TO_LIMIT, 0.0);
        }
        return finding.in(id.namespace())
                .summary("A document in " + id.namespace() + " takes " + BYTES.format(size) + " of the 16 MiB allowed"
                        + (name.isEmpty() ? "." : "; its largest field is " + name + ".") + failing)
                .culprit(name)
                .with(DOCUMENT_KEY, id.key())
                .with(FIELD, field)
                .headline(SIZE_BYTES, size)
                .chart(new Chart.Bars(
                        "Size against the limit", BYTES, Map.of("document", size), DocumentId.LIMIT_BYTES));
    }
}
