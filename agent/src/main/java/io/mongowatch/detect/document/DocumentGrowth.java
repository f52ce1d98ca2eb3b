package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The stream gives no document's size, so it only points to suspects, and a probe measures those. One past
 * {@code min_size} is followed, for weeks if need be. It fires while its sizes show a run of growth that reaches 16 MiB
 * within the horizon, in one finding for its collection and field. It is critical when a pace that has been kept up
 * reaches the limit within the deadline, or from large_document's critical size,
 * and stays so once the document is full. A finding opens or turns critical only
 * on a size that is still current. Past half the limit, a rest of up to three times the run (from 90 seconds to ten
 * minutes) changes nothing. It clears when the document shrinks or the run has ended; one that was written and could not
 * be measured since is never clear. Inserts that keep getting larger are judged by the same rule.
 */
public final class DocumentGrowth extends Detector {
    static final String KIND = "document_growth";
    static final Threshold FLOOR = new Threshold("min_size", BYTES, MIB, "Smaller documents are not followed.");

    private static final Metric SIZE = Metric.perCollection("document_size_bytes", "The largest followed document.");
    private static final Metric GROWTH =
            Metric.perCollection("document_growth_bytes_per_second", "The fastest growth of a followed document.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    KIND, "Document growing toward 16 MiB", DetectorSpec.Scope.DOCUMENT)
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
            .warmup(ofSeconds(30))
            .thresholds(FLOOR, Growth.DEADLINE, Growth.HORIZON)
            .metrics(SIZE, GROWTH)
            .sizedBy(SIZE_BYTES)
            .looksBack(DetectorSpec.Past.ESTIMATED)
            .blames((finding, shape) -> finding.has(EvidenceKeys.CAUSE)
                    ? shape.verb() == Shape.Verb.INSERT
                    : shape.mayUpdate(finding.culprit()))
            .build();

    /** After a restart under {@code --redact}, a finding's document can only be found again by its writes or the sweep. */
    private static final double MIN_REDISCOVERY_SECONDS = 600;

    private static final double MAX_REDISCOVERY_SECONDS = 4 * 86_400;

    private final GrowingInserts inserts = new GrowingInserts(memory);

    public DocumentGrowth() {
        super(SPEC);
        on(Answer.DocumentSize.class, DocumentGrowth::recall);
        DocumentSizes.INPUTS.forEach(kind -> on(kind, DocumentSizes::observe));
        on(WriteBatch.class, this::take);
        on(Answer.FieldSizes.class, (answer, assessment) -> inserts.fieldsMeasured(answer));
    }

    private void take(WriteBatch batch, Assessment assessment) {
        for (Write write : batch.events()) {
            if (write.op() == Write.Op.INSERT) {
                if (write.bytes() >= assessment.limit(FLOOR, write.namespace())
                        && write.hasKey()
                        && assessment.covers(write.namespace())) {
                    inserts.inserted(write, batch.shard(), assessment);
                }
            } else if (!write.hasKey() && write.op() != Write.Op.DELETE && assessment.covers(write.namespace())) {
                assessment.missed(
                        write.namespace(),
                        "documents with keys over " + BYTES.format(Key.MAX_BYTES) + " are not followed",
                        ofMinutes(10));
            }
        }
    }

    /** Puts the sizes in a memo before a document's first measurement. */
    private static void recall(Answer.DocumentSize answer, Assessment assessment) {
        DocumentSizes ledger = DocumentSizes.of(assessment);
        DocumentId id = answer.document();
        if (ledger.find(id).map(document -> document.sizes.isEmpty()).orElse(true)) {
            assessment
                    .memos()
                    .find(memoName(id))
                    .ifPresent(sizes -> ledger.follow(id, assessment).recall(sizes));
        }
    }

    /** Under {@code --redact} no key is saved, so a long run is also kept under a hash of its key. */
    private static Memo.Name memoName(DocumentId id) {
        return new Memo.Name(id.namespace(), SPEC.id(id.namespace(), id.key()).text());
    }

    @Override
    public void assess(Assessment assessment) {
        DocumentSizes ledger = DocumentSizes.of(assessment);
        judgeDocuments(ledger, assessment);
        Set<Namespace> waiting = ledger.measure(assessment::covers, assessment);
        ledger.measureFields(document -> document.wantsGrowingField(assessment.now()), assessment);
        Map<Namespace, Verdict> inserted =
                inserts.judge(DocumentGrowth::insertsId, growth -> report(growth, assessment), assessment);
        // Suspects that wait in a busy collection say nothing about its inserts.
        assessment.openFindings().stream()
                .filter(open -> isOfInserts(open)
                        && !inserted.containsKey(open.diagnosis().namespace()))
                .forEach(assessment::clear);
        Set<Namespace> judged = new HashSet<>(waiting);
        judged.addAll(inserted.keySet());
        assessment.eachCollection(
                judged,
                namespace -> inserted.getOrDefault(namespace, Verdict.CLEAR)
                        .and(judge(namespace, waiting.contains(namespace), assessment)));
    }

    private static void judgeDocuments(DocumentSizes ledger, Assessment assessment) {
        GrowthGroups groups = new GrowthGroups(
                SPEC,
                assessment.openFindings().stream()
                        .filter(open -> !isOfInserts(open))
                        .toList());
        Map<DocumentId, Verdict> verdicts = new HashMap<>();
        ledger.toJudge(KIND, assessment)
                .forEach((id, document) -> verdicts.put(id, judge(id, document, groups, assessment)));
        for (GrowthGroups.Group group : groups.all()) {
            DocumentId worst = group.worst().document();
            Optional<RefusedWrites> refused =
                    ledger.find(worst).flatMap(document -> ledger.refusalsOf(document, assessment.now()));
            verdicts.put(worst, Verdict.firing(GrowthReport.inPlace(SPEC, group, refused, assessment.now())));
        }
        assessment.eachDocument(
                verdicts.keySet(), id -> verdicts.getOrDefault(id, Verdict.warming("not measured yet")));
    }

    private static Verdict judge(Namespace namespace, boolean suspectsWait, Assessment assessment) {
        double running = assessment.runningSeconds();
        // The longer it had grown before the restart, the longer it may rest.
        boolean sought = assessment.openFindings(namespace).stream()
                .filter(open -> !isOfInserts(open))
                .anyMatch(open -> running
                        < Math.max(
                                MIN_REDISCOVERY_SECONDS,
                                Math.min(
                                        MAX_REDISCOVERY_SECONDS,
                                        assessment.secondsSince(open.startedMillis()) - running)));
        if (sought) {
            return Verdict.warming("the key of its growing document was not saved");
        }
        return suspectsWait ? GrowthSuspects.WAITING : Verdict.CLEAR;
    }

    private static FindingId insertsId(Namespace namespace) {
        return SPEC.id(namespace, "inserts");
    }

    private static boolean isOfInserts(OpenFinding open) {
        return open.diagnosis().has(EvidenceKeys.CAUSE);
    }

    private static Verdict report(Growth inserted, Assessment assessment) {
        Namespace namespace = inserted.document().namespace();
        export(namespace, inserted.sizes().size(), inserted.estimate().bytesPerSecond(), assessment);
        return Verdict.firing(GrowthReport.byInserts(SPEC, insertsId(namespace), inserted, assessment.now()));
    }

    /** Adds the document to its group if it is worth a finding. The group then speaks for it. */
    private static Verdict judge(DocumentId id, FollowedDocument document, GrowthGroups groups, Assessment assessment) {
        document.reportedGrowth = null;
        SizeHistory sizes = document.sizes;
        if (sizes.isEmpty()) {
            return Verdict.warming("not measured yet");
        }
        long knownMillis = document.knownUntilMillis(
                Math.min(assessment.now(), assessment.streams().throughMillis()));
        String field = document.field.path();
        Growth.Standing standing = groups.standingOf(id, field);
        boolean mayBeKey = standing == Growth.Standing.UNREPORTED
                && !assessment.isEnding()
                && document.awaitsFields(assessment.now());
        Optional<Growth> growth = Growth.of(id, document.shard(), field, sizes, knownMillis, standing, assessment);
        double rate = growth.map(found -> found.estimate().bytesPerSecond()).orElse(0.0);
        List<Point> saved = document.pointsToSave();
        if (!saved.isEmpty()) {
            assessment.track(new TrackedDocument(
                    id.namespace(), id.key(), document.shard(), mayBeKey ? "" : field, saved, rate));
        }
        export(id.namespace(), sizes.size(), rate, assessment);
        if (document.takeMemoTurn()) {
            assessment.memos().put(memoName(id), sizes.points());
        }
        boolean small = sizes.size() < assessment.limit(FLOOR, id.namespace());
        if (!small && growth.isPresent()) {
            Growth found = document.restsOnEstimates() ? growth.get().asEstimate() : growth.get();
            // It stands in for large_document, so it pages where that would, unless that has already.
            if (standing != Growth.Standing.UNREPORTED
                    && !found.estimated()
                    && !document.pagedAsLarge
                    && DocumentSizes.isCriticalSize(id.namespace(), sizes.size(), assessment)) {
                found = found.asPage();
            }
            boolean news = standing == Growth.Standing.UNREPORTED
                    || (standing == Growth.Standing.REPORTED && found.severity() == Severity.CRITICAL);
            if (news && !assessment.isEnding() && (!document.confirm(assessment.now(), 0) || mayBeKey)) {
                if (standing == Growth.Standing.UNREPORTED) {
                    return FollowedDocument.UNCONFIRMED;
                }
                found = found.asWarning();
            }
            groups.add(found);
            document.reportedGrowth = found;
            return Verdict.CLEAR;
        }
        if (document.isOverdue(assessment.now())) {
            return FollowedDocument.OVERDUE;
        }
        return small
                        || sizes.isPaused(knownMillis)
                        || sizes.isAtRest(knownMillis)
                        || sizes.isGrowing(assessment.now(), knownMillis)
                ? Verdict.CLEAR
                : Verdict.warming("not measured for long enough to tell whether it grows");
    }

    private static void export(Namespace namespace, double size, double rate, Assessment assessment) {
        assessment.metrics().put(SIZE, size, namespace);
        assessment.metrics().put(GROWTH, rate, namespace);
    }
}
