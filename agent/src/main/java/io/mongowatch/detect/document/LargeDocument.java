package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.collection.SweepPass.LARGE;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNullElse;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.SamplingPace;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the documents past half the limit that the sweep, a write or another detector's probe has shown, and measures
 * each again after it is written. One fires when it has not grown for 30 seconds, since one that grows, however slowly, belongs to
 * {@link DocumentGrowth}. A check does not wait past its own end. It clears when it measures smaller or is gone. A collection is clear only once the sweep has
 * been through it, or if it is too small to hold such a document.
 */
public final class LargeDocument extends Detector {
    private static final Threshold FULL = new Threshold("critical_size", BYTES, 15 * MIB, "Critical from this size.");
    private static final Metric FOUND =
            Metric.perCollection("large_documents", "Documents known to be over the large_document size.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "large_document", "Document near the size limit", DetectorSpec.Scope.DOCUMENT)
            .sees("A document over half the limit that is not growing, and its largest field.")
            .cannotSee(
                    "Documents that the sweep has not reached yet, unless the log gives the id of a refused write, which 8.3 does not, or a write to one is caught running; see its coverage. Up to 8.0 a write that overshoots the limit by under 16 KiB is not logged, and so not counted. GridFS chunks are not swept.")
            .remedy(
                    "Move the largest field to its own collection, or to GridFS, before something adds to it. Copy first and $unset afterwards, since readers may still expect the field.")
            .needs(SweepPass.class, Probe.SizeDocument.class, CollectionStats.class, Catalog.class)
            .uses(
                    Answer.DocumentSize.class,
                    Probe.SizeFields.class,
                    Answer.FieldSizes.class,
                    TrackedDocument.class,
                    RefusedWrites.class,
                    Probe.SampleOperations.class,
                    WriteBatch.class)
            .warmup(ofSeconds(35))
            .thresholds(LARGE, FULL)
            .metrics(FOUND)
            .causedBy("document_growth")
            .sizedBy(SIZE_BYTES)
            .build();

    private static final double STEADY_SECONDS = 30;
    private static final double WRITTEN_REST_SECONDS = 10;
    private static final double IDLE_REST_SECONDS = 600;
    private static final double STREAM_BEHIND_SECONDS = 60;
    private static final int PROBES_PER_ROUND = 2;

    /** After a change of size by this share, another field may be the largest. */
    private static final double FIELD_DOUBT_SHARE = 0.1;

    private final SubjectMap<DocumentId, Known> known = memory.map(256 * KIB, document -> 512);
    private final SubjectMap<Namespace, SweepPass> passes = memory.cache(2 * MIB, pass -> 24);

    private final Refusals refusals = new Refusals(memory);
    private final SamplingPace pace = new SamplingPace(memory);

    private static final class Known {
        @Nullable
        Point size;
        /** When a measurement first showed it, or last showed it larger than ever. */
        long changedMillis;

        double peakBytes;
        boolean grew;
        boolean written;
        /** Null until the probe for it has answered. */
        @Nullable
        String field;
        /** Its size when the largest field was last in doubt. */
        double fieldBytes;
    }

    public LargeDocument() {
        super(SPEC);
        on(SweepPass.class, (pass, assessment) -> passes.put(pass.subject(), pass));
        on(WriteBatch.class, (batch, assessment) -> batch.events().forEach(write -> take(write, assessment)));
        on(
                Answer.DocumentSize.class,
                (answer, assessment) ->
                        measured(answer.document(), new Point(answer.atMillis(), answer.sizeBytes()), assessment));
        on(
                Answer.FieldSizes.class,
                (answer, assessment) ->
                        known.find(answer.document()).ifPresent(document -> document.field = answer.largestField()));
        on(TrackedDocument.class, this::restore);
        on(RefusedWrites.class, (refused, assessment) -> refusals.take(refused));
    }

    /** The saved field may be the one that was growing, so the largest is measured again. */
    private void restore(TrackedDocument saved, Assessment assessment) {
        saved.sizes().stream()
                .reduce((earlier, later) -> later)
                .ifPresent(size -> measured(saved.id(), size, assessment));
        known.find(saved.id()).ifPresent(document -> document.written = true);
    }

    private void take(Write write, Assessment assessment) {
        Known document = known.isEmpty() ? null : known.get(new DocumentId(write.namespace(), write.key()));
        if (document != null) {
            document.written = true;
        } else if (write.op() != Write.Op.UPDATE && write.bytes() >= SweepPass.REPORTED_BYTES) {
            if (write.hasKey()) {
                measured(
                        new DocumentId(write.namespace(), write.key()),
                        new Point(write.atMillis(), write.bytes()),
                        assessment);
            } else if (write.bytes() >= assessment.limit(LARGE, write.namespace())) {
                passes.put(write.namespace(), new SweepPass(write.namespace(), write.bytes()));
            }
        }
    }

    private void measured(DocumentId id, Point size, Assessment assessment) {
        boolean large = size.value() >= assessment.limit(LARGE, id.namespace())
                && !id.namespace().isGridFsChunks();
        if (!large && !assessment.isOpen(findingId(id))) {
            known.remove(id);
            return;
        }
        Known document = known.touch(id, Known::new);
        if (size.value() > document.peakBytes) {
            document.peakBytes = size.value();
            document.changedMillis = assessment.now();
            document.grew = document.size != null;
        }
        if (Math.abs(size.value() - document.fieldBytes) > document.fieldBytes * FIELD_DOUBT_SHARE) {
            document.field = null;
            document.fieldBytes = size.value();
        }
        document.size = size;
        document.written = false;
    }

    @Override
    public void assess(Assessment assessment) {
        assessment.eachCollection(namespace -> assessment
                .read(CollectionStats.class, namespace)
                .judge(stats -> SweepPass.isMadeOf(stats, assessment.limit(LARGE, namespace))
                        ? swept(namespace, assessment)
                        : Verdict.CLEAR));
        // A standalone server has no stream, so the detector cannot need one. But one that has stopped hides new
        // documents.
        if (assessment.streams().lastBatches().stream()
                .anyMatch(batch -> assessment.secondsSince(batch.throughMillis()) > STREAM_BEHIND_SECONDS)) {
            assessment.judge(Subject.CLUSTER, Verdict.partial("recent writes have not been read"));
        }
        refusals.on("", assessment.now()).ifPresent(run -> seekFullDocument(run, assessment));
        Map<Namespace, Integer> counts = new HashMap<>();
        // Forgotten documents with findings come back first, so that making room for them disturbs no verdict.
        for (OpenFinding open : assessment.openFindings()) {
            if (open.subject() instanceof DocumentId id) {
                known.touch(id, Known::new);
            }
        }
        Set<DocumentId> growing = known.isEmpty() ? Set.of() : assessment.growingDocuments();
        assessment.eachDocument(Set.copyOf(known.keys()), id -> judge(id, growing.contains(id), counts, assessment));
        counts.forEach((namespace, count) -> assessment.metrics().put(FOUND, count, namespace));
        int sent = 0;
        List<Map.Entry<DocumentId, Known>> unmeasuredFirst = known.entries().entrySet().stream()
                .sorted(Comparator.comparing(entry -> entry.getValue().size != null))
                .toList();
        for (Map.Entry<DocumentId, Known> entry : unmeasuredFirst) {
            if (sent < PROBES_PER_ROUND
                    && assessment.covers(entry.getKey().namespace())
                    && measureIfDue(entry.getKey(), entry.getValue(), assessment)) {
                sent++;
            }
        }
    }

    /** A sample that catches such a write has its document measured. */
    private void seekFullDocument(RefusedWrites run, Assessment assessment) {
        boolean explained = known.entries().entrySet().stream()
                .anyMatch(entry -> entry.getValue().size != null
                        && entry.getValue().size.value()
                                >= assessment.limit(FULL, entry.getKey().namespace()));
        if (!explained) {
            pace.seek(new ShardId(run.shard()), assessment);
            assessment.judge(
                    new ShardId(run.shard()),
                    Verdict.partial("it refuses writes at the size limit, and their document has not been found"));
        }
    }

    private Verdict swept(Namespace namespace, Assessment assessment) {
        return assessment
                .recall(SweepPass.class, namespace, passes.find(namespace))
                .judge(pass -> pass.unreportedBytes() < assessment.limit(LARGE, namespace)
                        ? Verdict.CLEAR
                        : Verdict.partial("it holds large documents that are too many to list, or have keys too long"));
    }

    private static boolean measureIfDue(DocumentId id, Known document, Assessment assessment) {
        Point size = document.size;
        boolean due = size == null
                || assessment.secondsSince(size.atMillis())
                        > (document.written ? WRITTEN_REST_SECONDS : IDLE_REST_SECONDS);
        return (due && assessment.ask(new Probe.SizeDocument(id)))
                || (document.field == null && assessment.askForDetail(new Probe.SizeFields(id)));
    }

    private Verdict judge(DocumentId id, boolean growing, Map<Namespace, Integer> counts, Assessment assessment) {
        Known document = known.find(id).orElseGet(Known::new);
        Point size = document.size;
        if (size == null) {
            return Verdict.warming("not measured yet");
        }
        if (size.value() < assessment.limit(LARGE, id.namespace())) {
            if (!assessment.isOpen(findingId(id))) {
                known.remove(id);
            }
            return Verdict.CLEAR;
        }
        counts.merge(id.namespace(), 1, Integer::sum);
        String field = requireNonNullElse(document.field, "");
        assessment.track(new TrackedDocument(id.namespace(), id.key(), "", field, List.of(size), 0));
        boolean settled = assessment.isEnding() || assessment.secondsSince(document.changedMillis) >= STEADY_SECONDS;
        if ((!growing && settled) || assessment.isOpen(findingId(id))) {
            return Verdict.firing(diagnose(id, size.value(), field, assessment));
        }
        return growing || document.grew
                ? Verdict.CLEAR
                : Verdict.warming("large, but not watched for long enough to tell whether it grows");
    }

    private static FindingId findingId(DocumentId id) {
        return SPEC.id(id.namespace(), id.key());
    }

    private Diagnosis diagnose(DocumentId id, double size, String field, Assessment assessment) {
        String root = FieldPaths.root(field);
        boolean full = size >= assessment.limit(FULL, id.namespace());
        Diagnosis.Builder finding = SPEC.diagnose(findingId(id), full ? CRITICAL : WARNING);
        String failing = refusals.on("", assessment.now())
                .filter(run -> full)
                .map(run -> Refusals.describe(run, assessment.now(), finding))
                .orElse("");
        return finding.in(id.namespace())
                .summary("A document in " + id.namespace() + " takes " + BYTES.format(size) + " of the 16 MiB allowed"
                        + (root.isEmpty() ? "." : "; its largest field is " + root + ".") + failing)
                .culprit(root)
                .with(DOCUMENT_KEY, id.key())
                .with(FIELD, field)
                .headline(SIZE_BYTES, size)
                .chart(new Chart.Bars(
                        "Size against the limit", BYTES, Map.of("document", size), DocumentId.LIMIT_BYTES))
                .confirmedBy(Confirm.sizeOf(id));
    }
}
