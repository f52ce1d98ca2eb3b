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
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.RefusedWrites;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The stream gives no document's size, so it only points to suspects, and a probe measures those. One past {@code min_size} is followed, for weeks if need be. It fires while its sizes show a run of growth that reaches 16 MiB within the horizon, in one finding for its collection and field. It is critical when a pace that has been kept up reaches the limit
 * within the deadline, and stays so once the document is full. It clears when the document shrinks or the run has ended; one
 * that was written and could not be measured since is never clear. Inserts that keep getting larger are judged by the same rule.
 */
public final class DocumentGrowth extends Detector {
    private static final Threshold FLOOR = new Threshold("min_size", BYTES, MIB, "Smaller documents are not followed.");

    private static final Metric SIZE = Metric.perCollection("document_size_bytes", "The largest followed document.");
    private static final Metric GROWTH =
            Metric.perCollection("document_growth_bytes_per_second", "The fastest growth of a followed document.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "document_growth", "Document growing toward 16 MiB", DetectorSpec.Scope.DOCUMENT)
            .sees(
                    "Documents that keep growing, over seconds or weeks, in place or from one insert to the next; the field that holds the growth; and when writes will fail.")
            .cannotSee(
                    "A queue that fills for longer than 20 s looks like growth until it has drained once, and so does a bucket that fills past min_size until it has been closed for a while. Inserts that grow below the largest of the last six hours are missed.")
            .remedy(
                    "Send new elements to their own collection or to fixed-size buckets, then move the old ones out in batches. Capping the field with $slice stops the growth at once, but discards data.")
            .needs(WriteBatch.class, Probe.SizeDocument.class)
            .uses(
                    Answer.DocumentSize.class,
                    Probe.SizeFields.class,
                    Answer.FieldSizes.class,
                    Probe.FindCommonPath.class,
                    Answer.CommonPath.class,
                    TrackedDocument.class,
                    EstimatedGrowth.class,
                    RefusedWrites.class,
                    CollectionGone.class)
            .warmup(ofSeconds(30))
            .thresholds(FLOOR, Growth.DEADLINE, Growth.HORIZON)
            .metrics(SIZE, GROWTH)
            .sizedBy(SIZE_BYTES)
            .looksBack(DetectorSpec.Past.ESTIMATED)
            .blames((finding, shape) -> finding.has(EvidenceKeys.CAUSE)
                    ? shape.verb() == Shape.Verb.INSERT
                    : shape.mayUpdate(finding.culprit()))
            .build();

    private static final int PROBES_PER_ROUND = 4;
    /** After a restart under {@code --redact}, a finding's document can only be found again by its writes or the sweep. */
    private static final double MIN_REDISCOVERY_SECONDS = 600;

    private static final double MAX_REDISCOVERY_SECONDS = 4 * 86_400;

    private final GrowthSuspects suspects = new GrowthSuspects(memory);
    private final GrowingInserts inserts = new GrowingInserts(memory);
    private final Refusals refusals = new Refusals(memory);
    private final FieldNames names = new FieldNames(memory);
    private final SubjectMap<DocumentId, FollowedDocument> followed =
            memory.map(3 * MIB, document -> FollowedDocument.SIZE_BYTES);

    public DocumentGrowth() {
        super(SPEC);
        on(WriteBatch.class, this::take);
        on(RefusedWrites.class, (refused, assessment) -> refusals.take(refused));
        on(CollectionGone.class, (gone, assessment) -> suspects.dropped(gone.namespace()));
        on(Answer.DocumentSize.class, this::measured);
        on(EstimatedGrowth.class, this::recall);
        on(Answer.CommonPath.class, (answer, assessment) -> names.take(answer));
        on(Answer.FieldSizes.class, (answer, assessment) -> inserts.fieldsMeasured(answer));
        on(
                Answer.FieldSizes.class,
                (answer, assessment) -> followed.find(answer.document())
                        .ifPresent(document -> document.fieldsMeasured(answer.fields(), assessment.now())));
        on(
                TrackedDocument.class,
                (saved, assessment) ->
                        followed.touch(saved.id(), FollowedDocument::new).restore(saved, assessment.now()));
    }

    private void take(WriteBatch batch, Assessment assessment) {
        Namespace run = null;
        boolean covered = false;
        double floor = 0;
        for (Write write : batch.events()) {

            if (!write.namespace().equals(run)) {
                run = write.namespace();
                covered = assessment.covers(run);
                floor = assessment.limit(FLOOR, run);
            }
            if (write.op() == Write.Op.INSERT) {
                if (covered
                        && write.bytes() >= floor
                        && write.hasKey()
                        && !write.namespace().isGridFsChunks()) {
                    inserts.inserted(write, batch.shard(), assessment);
                }
                continue;
            }
            FollowedDocument document =
                    followed.isEmpty() ? null : followed.get(new DocumentId(write.namespace(), write.key()));
            if (document != null) {
                document.written(write, batch.shard(), assessment.now());
            } else if (covered && write.op() != Write.Op.DELETE) {
                suspect(write, floor, assessment);
            }
        }
    }

    private void suspect(Write write, double floor, Assessment assessment) {
        if (write.hasKey()) {
            suspects.written(write, floor, assessment.now());
        } else {
            assessment.missed(
                    write.namespace(),
                    "documents with keys over " + BYTES.format(Key.MAX_BYTES) + " are not followed",
                    ofMinutes(10));
        }
    }

    private void measured(Answer.DocumentSize answer, Assessment assessment) {
        DocumentId id = answer.document();
        if (answer.swept()
                && followed.find(id)
                        .filter(document -> !document.sizes.isEmpty())
                        .isPresent()) {
            return;
        }
        // A followed document is kept far below the floor, so that a queue is remembered between its fillings.
        double least = assessment.limit(FLOOR, id.namespace()) * (followed.get(id) != null ? 0.25 : 0.9);
        if (answer.sizeBytes() >= least || !assessment.openFindings(id).isEmpty()) {
            suspects.forget(id);
            FollowedDocument document = followed.touch(id, FollowedDocument::new);
            if (document.sizes.isEmpty()) {
                assessment.memos().find(memoName(id)).ifPresent(document::recall);
            }
            document.measured(answer.atMillis(), answer.sizeBytes());
        } else {
            followed.remove(id);
            suspects.measured(id, answer.sizeBytes(), assessment.now());
        }
    }

    private void recall(EstimatedGrowth estimated, Assessment assessment) {
        TrackedDocument past = estimated.document();
        if (past.lastBytes() >= assessment.limit(FLOOR, past.namespace()) / 4) {
            followed.touch(past.id(), FollowedDocument::new).precede(past, assessment.now());
        }
    }

    /** Under {@code --redact} no key is saved, so a long run is also kept under a hash of its key. */
    private static Memo.Name memoName(DocumentId id) {
        return new Memo.Name(id.namespace(), SPEC.id(id.namespace(), id.key()).text());
    }

    @Override
    public void assess(Assessment assessment) {
        Set<Namespace> waiting = measureSuspects(assessment);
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
        judgeDocuments(assessment);
        measureFollowed(assessment);
    }

    private void judgeDocuments(Assessment assessment) {
        // Documents with findings are the last to make room, and a forgotten one comes back before the others are
        // judged.
        for (OpenFinding open : assessment.openFindings()) {
            if (open.subject() instanceof DocumentId id) {
                followed.touch(id, FollowedDocument::new);
            }
        }
        GrowthGroups groups = new GrowthGroups(
                SPEC,
                assessment.openFindings().stream()
                        .filter(open -> !isOfInserts(open))
                        .toList());
        Map<DocumentId, Verdict> verdicts = new HashMap<>();
        followed.entries().forEach((id, document) -> {
            if (assessment.covers(id.namespace())) {
                verdicts.put(id, judge(id, document, groups, assessment));
            }
        });
        for (GrowthGroups.Group group : groups.all()) {
            verdicts.put(
                    group.worst().document(),
                    Verdict.firing(GrowthReport.inPlace(
                            SPEC, group, sayable(group.worst(), assessment), refusals, assessment.now())));
        }
        assessment.eachDocument(
                verdicts.keySet(), id -> verdicts.getOrDefault(id, Verdict.warming("not measured yet")));
    }

    /** Returns the collections in which suspects still wait their turn. */
    private Set<Namespace> measureSuspects(Assessment assessment) {
        Set<Namespace> waiting = new HashSet<>();
        int sent = 0;
        for (DocumentId id : suspects.due()) {
            if (sent < PROBES_PER_ROUND && assessment.ask(new Probe.SizeDocument(id))) {
                sent++;
            } else {
                waiting.add(id.namespace());
            }
        }
        return waiting;
    }

    private void measureFollowed(Assessment assessment) {
        List<Map.Entry<DocumentId, FollowedDocument>> due = followed.entries().entrySet().stream()
                .filter(entry -> entry.getValue().dueMillis() <= assessment.now()
                        && assessment.covers(entry.getKey().namespace()))
                .sorted(Comparator.comparingDouble(entry -> -entry.getValue().claim(assessment.now())))
                .toList();
        int sent = 0;
        for (Map.Entry<DocumentId, FollowedDocument> entry : due) {
            if (sent < PROBES_PER_ROUND && assessment.ask(new Probe.SizeDocument(entry.getKey()))) {
                sent++;
                if (entry.getValue().wantsFields(assessment.now())) {
                    assessment.askForDetail(new Probe.SizeFields(entry.getKey()));
                }
            }
        }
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
        return suspectsWait ? Verdict.partial("some updated documents have not been measured yet") : Verdict.CLEAR;
    }

    private static FindingId insertsId(Namespace namespace) {
        return SPEC.id(namespace, "inserts");
    }

    private static boolean isOfInserts(OpenFinding open) {
        return open.diagnosis().has(EvidenceKeys.CAUSE);
    }

    private Verdict report(Growth inserted, Assessment assessment) {
        Namespace namespace = inserted.document().namespace();
        export(namespace, inserted.sizes().size(), inserted.estimate().bytesPerSecond(), assessment);
        return Verdict.firing(GrowthReport.byInserts(
                SPEC, insertsId(namespace), inserted, sayable(inserted, assessment), assessment.now()));
    }

    /** Adds the document to its group if it is worth a finding. The group then speaks for it. */
    private Verdict judge(DocumentId id, FollowedDocument document, GrowthGroups groups, Assessment assessment) {
        SizeHistory sizes = document.sizes;
        if (sizes.isEmpty()) {
            return Verdict.warming("not measured yet");
        }
        if (sizes.size() == 0 && assessment.openFindings(id).isEmpty()) {
            followed.remove(id);
            return Verdict.CLEAR;
        }
        long knownMillis = document.knownUntilMillis(
                Math.min(assessment.now(), assessment.streams().throughMillis()));
        String field = document.field();
        Optional<Growth> growth =
                Growth.of(id, document.shard(), field, sizes, knownMillis, groups.standingOf(id, field), assessment);
        double rate = growth.map(found -> found.estimate().bytesPerSecond()).orElse(0.0);
        List<Point> saved = document.pointsToSave();
        if (!saved.isEmpty()) {
            assessment.track(new TrackedDocument(id.namespace(), id.key(), document.shard(), field, saved, rate));
        }
        export(id.namespace(), sizes.size(), rate, assessment);
        if (sizes.rises() > 0) {
            // Documents that have never grown are the first to make room.
            followed.touch(id, () -> document);
        }
        if (document.takeMemoTurn()) {
            assessment.memos().put(memoName(id), sizes.points());
        }
        boolean small = sizes.size() < assessment.limit(FLOOR, id.namespace());
        if (!small && growth.isPresent()) {
            groups.add(document.restsOnEstimates() ? growth.get().asEstimate() : growth.get());
            return Verdict.CLEAR;
        }
        if (document.isOverdue(assessment.now())) {
            return Verdict.partial("written, and not measured since");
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

    private String sayable(Growth growth, Assessment assessment) {
        return names.sayable(growth.document().namespace(), growth.field(), assessment);
    }
}
