package io.mongowatch.detect.document;

import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_KEY;
import static io.mongowatch.finding.EvidenceKeys.FIELD;
import static io.mongowatch.finding.EvidenceKeys.GROWTH_RATE;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;
import static io.mongowatch.finding.EvidenceKeys.SIZE_BYTES;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Key;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;

/**
 * The stream gives no document's size, so it only points to suspects, and a probe measures those. One past the floor is
 * followed: measured every few seconds while it is written. It fires while {@link SizeHistory} sees a run of growth,
 * and is critical when that pace reaches 16 MiB within the deadline. It clears when measurements show that the run has
 * ended; a document that was written and could not be measured since is never clear.
 */
public final class DocumentGrowth extends Detector {
    private static final Threshold FLOOR = new Threshold("min_size", BYTES, MIB, "Smaller documents are not followed.");
    private static final Threshold DEADLINE =
            new Threshold("critical_within", SECONDS, 6 * 3600, "Critical when the limit is nearer than this.");
    private static final Metric SIZE = Metric.perCollection("document_size_bytes", "The largest followed document.");
    private static final Metric GROWTH =
            Metric.perCollection("document_growth_bytes_per_second", "The fastest growth of a followed document.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "document_growth", "Document growing toward 16 MiB", DetectorSpec.Scope.DOCUMENT)
            .sees("A document that keeps growing, the field that holds the growth, and when writes to it will fail.")
            .cannotSee("A queue that fills for longer than 20 s looks like growth until it has drained once.")
            .remedy(
                    "Send new elements to their own collection or to fixed-size buckets, then move the old ones out in batches. Capping the field with $slice stops the growth at once, but discards data.")
            .needs(WriteBatch.class, Probe.SizeDocument.class)
            .uses(
                    Answer.DocumentSize.class,
                    Probe.SizeFields.class,
                    Answer.FieldSizes.class,
                    TrackedDocument.class,
                    CollectionGone.class)
            .warmup(ofSeconds(30))
            .thresholds(FLOOR, DEADLINE)
            .metrics(SIZE, GROWTH)
            .sizedBy(SIZE_BYTES)
            .build();

    private static final int PROBES_PER_ROUND = 4;
    /** After a restart under {@code --redact}, a finding's document can only be found again by its writes. */
    private static final double REDISCOVERY_SECONDS = 600;

    private final GrowthSuspects suspects = new GrowthSuspects(memory);
    private final SubjectMap<DocumentId, FollowedDocument> followed =
            memory.map(MIB, document -> FollowedDocument.SIZE_BYTES);

    public DocumentGrowth() {
        super(SPEC);
        on(WriteBatch.class, this::take);
        on(CollectionGone.class, (gone, assessment) -> suspects.dropped(gone.namespace()));
        on(Answer.DocumentSize.class, this::measured);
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
            if (write.op() == Write.Op.INSERT) {
                continue;
            }
            if (!write.namespace().equals(run)) {
                run = write.namespace();
                covered = assessment.covers(run);
                floor = assessment.limit(FLOOR, run);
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
        // A followed document is kept far below the floor, so that a queue is remembered between its fillings.
        double least = assessment.limit(FLOOR, id.namespace()) * (followed.get(id) != null ? 0.25 : 0.9);
        if (answer.sizeBytes() >= least || assessment.isOpen(findingId(id))) {
            suspects.forget(id);
            followed.touch(id, FollowedDocument::new).sizes.add(answer.atMillis(), answer.sizeBytes());
        } else {
            followed.remove(id);
            suspects.measured(id, answer.sizeBytes(), assessment.now());
        }
    }

    @Override
    public void assess(Assessment assessment) {
        Set<Namespace> waiting = measureSuspects(assessment);
        assessment.eachCollection(waiting, namespace -> judge(namespace, waiting.contains(namespace), assessment));
        // Documents with findings are the last to make room, and a forgotten one comes back before the others are
        // judged.
        for (OpenFinding open : assessment.openFindings()) {
            if (open.subject() instanceof DocumentId id) {
                followed.touch(id, FollowedDocument::new);
            }
        }
        assessment.eachDocument(Set.copyOf(followed.keys()), id -> judge(id, assessment));
        measureFollowed(assessment);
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
                .sorted(Comparator.comparingLong(entry -> entry.getValue().dueMillis()))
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
        if (assessment.runningSeconds() < REDISCOVERY_SECONDS
                && !assessment.openFindings(namespace).isEmpty()) {
            return Verdict.warming("the key of its growing document was not saved");
        }
        return suspectsWait ? Verdict.partial("some updated documents have not been measured yet") : Verdict.CLEAR;
    }

    private Verdict judge(DocumentId id, Assessment assessment) {
        FollowedDocument document = followed.find(id).orElseGet(FollowedDocument::new);
        SizeHistory sizes = document.sizes;
        if (sizes.isEmpty()) {
            return Verdict.warming("not measured yet");
        }
        long knownMillis = document.knownUntilMillis(
                Math.min(assessment.now(), assessment.streams().throughMillis()));
        double size = sizes.size();
        if (size == 0 && !assessment.isOpen(findingId(id))) {
            followed.remove(id);
            return Verdict.CLEAR;
        }
        double rate = sizes.isGrowing(assessment.now(), knownMillis) ? sizes.rate() : 0;
        assessment.track(new TrackedDocument(
                id.namespace(), id.key(), document.shard(), document.field(), sizes.points(), rate));
        assessment.metrics().put(SIZE, size, id.namespace());
        assessment.metrics().put(GROWTH, rate, id.namespace());
        boolean small = size < assessment.limit(FLOOR, id.namespace());
        if (!small && rate > 0) {
            // Documents that do not grow are the first to make room.
            followed.touch(id, () -> document);
            return Verdict.firing(diagnose(id, document, size, rate, assessment));
        }
        if (document.isOverdue(assessment.now())) {
            return Verdict.partial("written, and not measured since");
        }
        return small || sizes.isAtRest(knownMillis)
                ? Verdict.CLEAR
                : Verdict.warming("not measured for long enough to tell whether it grows");
    }

    private static FindingId findingId(DocumentId id) {
        return SPEC.id(id.namespace(), id.key());
    }

    private static Diagnosis diagnose(
            DocumentId id, FollowedDocument document, double size, double rate, Assessment assessment) {
        double seconds = Math.max(0, DocumentId.LIMIT_BYTES - size) / rate;
        String field = document.field();
        String growing = field.isEmpty() ? "" : "; the field " + FieldPaths.root(field) + " is growing";
        return SPEC.diagnose(findingId(id), seconds < assessment.limit(DEADLINE, id.namespace()) ? CRITICAL : WARNING)
                .in(id.namespace())
                .on(document.shard())
                .summary("A document of " + BYTES.format(size) + " in " + id.namespace() + " reaches 16 MiB in about "
                        + SECONDS.format(seconds) + growing + ".")
                .culprit(FieldPaths.root(field))
                .with(DOCUMENT_KEY, id.key())
                .with(FIELD, field)
                .headline(SECONDS_TO_LIMIT, seconds)
                .with(SIZE_BYTES, size)
                .with(GROWTH_RATE, rate)
                .chart(new Chart.Series(
                        "Document size",
                        BYTES,
                        document.sizes.points(),
                        OptionalDouble.of(DocumentId.LIMIT_BYTES),
                        OptionalDouble.of(rate)))
                .confirmedBy(Confirm.sizeOf(id));
    }
}
