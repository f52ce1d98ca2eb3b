package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.collection.SweepPass.LARGE;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.SamplingPace;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * Fires for a document that has been past half the limit for 30 seconds, once a probe has measured it again. The sweep,
 * a write or another detector's probe may show it. It is left to {@link DocumentGrowth} only while that reports it as at
 * least as severe, and one that grows quickly is given a minute to be reported there. A check does not wait past its own
 * end. It clears when it measures smaller or is gone. A collection is clear only once the sweep has been through it, or
 * if it is too small to hold such a document.
 */
public final class LargeDocument extends Detector {
    static final String KIND = "large_document";

    static final Threshold FULL = new Threshold("critical_size", BYTES, 15 * MIB, "Critical from this size.");

    private static final Metric FOUND =
            Metric.perCollection("large_documents", "Documents known to be over the large_document size.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    KIND, "Document near the size limit", DetectorSpec.Scope.DOCUMENT)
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
            .warmup(ofSeconds(35))
            .thresholds(LARGE, FULL)
            .metrics(FOUND)
            .causedBy(DocumentGrowth.KIND)
            .sizedBy(SIZE_BYTES)
            .build();

    private static final double HELD_SECONDS = 30;
    private static final double HELD_IF_RISING_SECONDS = 60;
    private static final double STREAM_BEHIND_SECONDS = 60;

    private final SubjectMap<Namespace, SweepPass> passes = memory.cache(pass -> 24);
    private final SamplingPace pace = new SamplingPace(memory);

    public LargeDocument() {
        super(SPEC);
        DocumentSizes.INPUTS.forEach(kind -> on(kind, DocumentSizes::observe));
        on(SweepPass.class, (pass, assessment) -> passes.put(pass.subject(), pass));
        on(WriteBatch.class, (batch, assessment) -> batch.events().forEach(write -> take(write, assessment)));
    }

    private void take(Write write, Assessment assessment) {
        Namespace namespace = write.namespace();
        if (write.op() == Write.Op.UPDATE
                || write.bytes() < SweepPass.REPORTED_BYTES
                || !assessment.covers(namespace)
                || !isLarge(namespace, write.bytes(), assessment)) {
            return;
        }
        if (write.hasKey()) {
            DocumentSizes.of(assessment).follow(new DocumentId(namespace, write.key()), assessment);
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

    /** GridFS can lack its index, as after a restore of the data alone. A chunk is then known by its fields. */
    private static boolean isFileChunk(DocumentId id, FollowedDocument document) {
        return id.namespace().collection().endsWith(".chunks")
                && document.field.largest().equals("data")
                && document.field.roots().equals(Set.of("_id", "files_id", "n", "data"));
    }

    @Override
    public void assess(Assessment assessment) {
        DocumentSizes ledger = DocumentSizes.of(assessment);
        Map<DocumentId, FollowedDocument> documents = ledger.toJudge(KIND, assessment);
        // The largest of every collection are the first to be listed.
        Set<DocumentId> ordered = new LinkedHashSet<>(DocumentSizes.inTurn(documents.entrySet().stream()
                .sorted(Comparator.comparingDouble(
                        entry -> -entry.getValue().sizes.size()))
                .map(Map.Entry::getKey)));
        Set<FollowedDocument> large = new HashSet<>();
        Map<Namespace, Integer> counts = new HashMap<>();
        assessment.eachDocument(ordered, id -> {
            FollowedDocument document = documents.get(id);
            if (document == null || document.sizes.isEmpty()) {
                return Verdict.warming("not measured yet");
            }
            if (!isLarge(id.namespace(), document.sizes.size(), assessment) || isFileChunk(id, document)) {
                return document.isOverdue(assessment.now()) ? FollowedDocument.OVERDUE : Verdict.CLEAR;
            }
            large.add(document);
            counts.merge(id.namespace(), 1, Integer::sum);
            return judge(id, document, ledger, assessment);
        });
        counts.forEach((namespace, count) -> assessment.metrics().put(FOUND, count, namespace));
        Set<Namespace> waiting = ledger.measure(
                namespace -> assessment.covers(namespace) && !ledger.isJudgedForGrowth(namespace, assessment),
                assessment);
        ledger.measureFields(document -> large.contains(document) && document.wantsLargestField(), assessment);
        assessment.eachCollection(namespace -> assessment
                .read(CollectionStats.class, namespace)
                .judge(stats -> SweepPass.isMadeOf(stats, assessment.limit(LARGE, namespace))
                        ? swept(namespace, assessment)
                                .and(waiting.contains(namespace) ? GrowthSuspects.WAITING : Verdict.CLEAR)
                        : Verdict.CLEAR));
        // A standalone server has no stream, so the detector cannot need one. But one that has stopped hides new
        // documents.
        if (assessment.streams().lastBatches().stream()
                .anyMatch(batch -> assessment.secondsSince(batch.throughMillis()) > STREAM_BEHIND_SECONDS)) {
            assessment.judge(Subject.CLUSTER, Verdict.partial("recent writes have not been read"));
        }
        ledger.refusals
                .on("", assessment.now())
                .filter(run -> large.stream()
                        .noneMatch(document ->
                                ledger.refusalsOf(document, assessment.now()).isPresent()))
                .ifPresent(run -> seekFullDocument(new ShardId(run.shard()), assessment));
    }

    /** A sample that catches such a write has its document measured. */
    private void seekFullDocument(ShardId shard, Assessment assessment) {
        pace.seek(shard, assessment);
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

    private static Verdict judge(
            DocumentId id, FollowedDocument document, DocumentSizes ledger, Assessment assessment) {
        long now = assessment.now();
        FindingId finding = SPEC.id(id.namespace(), id.key());
        double held = assessment.heldSeconds(finding, now);
        Severity severity = document.sizes.size() >= assessment.limit(FULL, id.namespace()) ? CRITICAL : WARNING;
        boolean open = assessment.isOpen(finding);
        boolean paging = assessment.isCritical(finding);
        document.pagedAsLarge = paging;
        boolean judgedForGrowth = ledger.isJudgedForGrowth(id.namespace(), assessment);
        if (!judgedForGrowth) {
            assessment.track(new TrackedDocument(
                    id.namespace(),
                    id.key(),
                    document.shard(),
                    document.field.largest(),
                    document.sizes.curve.last().stream().toList(),
                    0));
        }
        Growth growth = judgedForGrowth ? document.reportedGrowth : null;
        // An open finding gives way only to one that will alert, and a page is never ended while its document is full.
        if (growth != null
                && growth.severity().compareTo(severity) <= 0
                && (!open || (!paging && (growth.convincing() || growth.severity() == CRITICAL)))
                && assessment.isReportedAs(DocumentGrowth.KIND, id.namespace())) {
            if (open) {
                assessment.conclude(diagnose(finding, id, document, severity, ledger, now)
                        .endsAs(Outcome.SUPERSEDED)
                        .confirmedBy(Confirm.sizeOf(id)));
            }
            return Verdict.CLEAR;
        }
        if (!open && !assessment.isEnding()) {
            if (held < (judgedForGrowth && document.sizes.isRising(now) ? HELD_IF_RISING_SECONDS : HELD_SECONDS)) {
                return Verdict.warming("large, but not watched for long enough to tell whether it grows");
            }
            if (!document.confirm(now, now - Math.round((held - HELD_SECONDS) * 1000))) {
                return FollowedDocument.UNCONFIRMED;
            }
        } else if (open && severity == CRITICAL && !paging && !document.confirm(now, now)) {
            severity = WARNING;
        }
        return Verdict.firing(
                diagnose(finding, id, document, severity, ledger, now).confirmedBy(Confirm.sizeOf(id)));
    }

    private static Diagnosis.Builder diagnose(
            FindingId findingId,
            DocumentId id,
            FollowedDocument document,
            Severity severity,
            DocumentSizes ledger,
            long now) {
        double size = document.sizes.size();
        String field = document.field.largest();
        String name = GrowingField.said(field);
        Diagnosis.Builder finding = SPEC.diagnose(findingId, severity);
        String failing = ledger.refusalsOf(document, now)
                .map(run -> Refusals.describe(run, now, finding))
                .orElse("");
        if (!failing.isEmpty() && document.sizes.isBrimful()) {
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
