package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.finding.EvidenceKeys.FIELDS;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.write.BulkWrites;
import io.mongowatch.ledger.write.Burst;
import io.mongowatch.ledger.write.Place;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.FailedWrite;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * Reads bursts of updates or deletes in the stream, and after each asks the shards' logs how it ended.
 *
 * <p>Fires when a multi-document write failed after changing 1,000 documents, and left others unchanged. Where the log
 * cuts or masks the command, the failure must fit a write that was caught running, or the times of the burst. If the
 * log cannot tell, the collection is unknown.
 *
 * <p>Clears when a later burst on the same field ends without a failure, and covers four fifths of what was left.
 * Otherwise it ends after an hour as "no repair seen", since the data does not heal.
 */
public final class FanoutInterrupted extends Detector {
    private static final Threshold DOCUMENTS =
            new Threshold("min_documents", COUNT, 1000, "Documents changed before the failure.");
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 3600, "How long it stays listed if no rerun is seen.");
    private static final Metric CHANGED =
            Metric.perCollection("interrupted_documents", "Documents changed by a write that then failed.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "fanout_interrupted", "Multi-document write stopped half way", DetectorSpec.Scope.COLLECTION)
            .sees("An updateMany or deleteMany that a time limit, killOp or an error stopped, leaving some"
                    + " documents changed.")
            .cannotSee("A failure faster than the server's slow-operation threshold, which leaves no line in the log."
                    + " A write that changes under 10 documents a second.")
            .remedy("Count what is left with the confirm command. Run an update again only on the documents that it has"
                    + " not changed: an $inc or $push would be applied twice. Before you repeat a delete, find out"
                    + " whether it was stopped to save the data.")
            .needs(WriteBatch.class, Probe.FindFailedWrite.class)
            .uses(Answer.LogSearch.class, Operations.class)
            .judges(BulkWrites.SPEC)
            .warmup(ofSeconds(10))
            .relists(
                    (open, assessment) ->
                            assessment.limit(LISTED, open.subject().namespace()),
                    Repair::notSeen)
            .thresholds(DOCUMENTS, LISTED)
            .metrics(CHANGED)
            .causedBy("fanout_storm")
            .sizedBy(DOCUMENT_COUNT)
            .build();

    private static final EvidenceKey<String> ERROR = EvidenceKey.text("error");
    private static final EvidenceKey<Double> REMAINING = EvidenceKey.amount("remaining", COUNT);
    private static final double RERUN_SHARE = 0.8;
    private static final double LIST_VALID_SECONDS = 30;
    private static final Duration UNKNOWN_FOR = ofMinutes(10);

    private final SubjectMap<Probe.FindFailedWrite, List<Burst>> searches =
            memory.map(ended -> ended.size() * Burst.SIZE_BYTES);
    private final SubjectMap<Place, Failure> failures =
            memory.map(failure -> failure.diagnosis().sizeBytes());

    private record Failure(Diagnosis diagnosis, long atMillis) {}

    public FanoutInterrupted() {
        super(SPEC);
        on(Answer.LogSearch.class, this::searched);
    }

    private void searched(Answer.LogSearch search, Assessment assessment) {
        List<Burst> ended = new ArrayList<>(searches.find(search.probe()).orElse(List.of()));
        searches.remove(search.probe());
        ended.sort(Comparator.comparingDouble(Burst::documents).reversed());
        List<FailedWrite> taken = new ArrayList<>();
        for (Burst burst : ended) {
            BurstEnd end = BurstEnd.of(burst, search, taken);
            if (end instanceof BurstEnd.Stopped stopped) {
                taken.addAll(stopped.writes());
                Diagnosis diagnosis = diagnose(burst, stopped.writes(), assessment);
                failures.put(burst.place(), new Failure(diagnosis, stopped.atMillis()));
            } else if (end instanceof BurstEnd.Unknown unknown) {
                assessment.missed(burst.subject(), unknown.reason(), UNKNOWN_FOR);
            } else {
                noteRerun(burst, assessment);
            }
        }
    }

    /** Where what was left could not be counted, it takes a burst large enough to be reported itself. */
    private void noteRerun(Burst finished, Assessment assessment) {
        failureAt(finished.place(), assessment).ifPresent(failure -> {
            double needed = failure.diagnosis()
                    .get(REMAINING)
                    .map(left -> RERUN_SHARE * left)
                    .orElse(assessment.limit(DOCUMENTS, finished.subject()));
            if (failure.atMillis() < finished.lastMillis() && finished.documents() >= needed) {
                failures.put(finished.place(), new Failure(Repair.seen(failure.diagnosis()), failure.atMillis()));
            }
        });
    }

    /** One from before a restart is known only by its finding. */
    private Optional<Failure> failureAt(Place place, Assessment assessment) {
        return failures.find(place)
                .or(() -> assessment
                        .findings()
                        .find(id(place))
                        .filter(open -> !isOver(open, assessment))
                        .map(open -> new Failure(open.diagnosis(), open.startedMillis())));
    }

    private static boolean isOver(OpenFinding open, Assessment assessment) {
        return Repair.isSeen(open.diagnosis()) || hasHadItsTime(open.subject(), open.startedMillis(), assessment);
    }

    private static boolean hasHadItsTime(Subject subject, long sinceMillis, Assessment assessment) {
        return assessment.secondsSince(sinceMillis) > assessment.limit(LISTED, subject.namespace());
    }

    @Override
    public void assess(Assessment assessment) {
        BulkWrites bulk = assessment.ledger(BulkWrites.SPEC);
        bulk.bursts().stream()
                .filter(burst -> assessment.covers(burst.subject()))
                .forEach(burst -> follow(burst, assessment));
        // A single write cannot stop half way, but a loop of them can be the rerun.
        bulk.loops().stream().filter(Burst::hasEnded).forEach(loop -> noteRerun(loop, assessment));
        searches.removeIf((probe, ended) -> hasHadItsTime(probe.subject(), probe.untilMillis(), assessment));
        failures.removeIf((place, failure) -> hasHadItsTime(place.subject(), failure.atMillis(), assessment));
        for (OpenFinding open : assessment.findings().all()) {
            if (isOver(open, assessment)) {
                // It ends even while later bursts keep its collection unknown.
                assessment.findings().clear(open);
            } else {
                export(open.diagnosis(), assessment);
            }
        }
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        searches.entries().forEach((probe, ended) -> {
            if (ended.stream().noneMatch(burst -> isStillRunning(burst, assessment))) {
                assessment.ask(probe);
            }
            verdicts.put(probe.subject(), Verdict.warming("the log has not been searched since a burst of writes"));
        });
        failures.entries().forEach((place, failure) -> {
            export(failure.diagnosis(), assessment);
            verdicts.merge(place.subject(), Verdict.firing(failure.diagnosis()), Verdict::and);
        });
        // One that is repaired has now fired a last time, to say how it ends.
        failures.removeIf((place, failure) -> Repair.isSeen(failure.diagnosis()));
        Each.collection(assessment, verdicts.keySet(), namespace -> verdicts.getOrDefault(namespace, Verdict.CLEAR));
    }

    /** A rerun is looked up too, although it can be smaller than the threshold. */
    private void follow(Burst burst, Assessment assessment) {
        Namespace namespace = burst.subject();
        if (burst.state() == Burst.State.ABANDONED) {
            String reason = "a long burst of writes could not be followed without a list of operations";
            assessment.missed(namespace, reason, UNKNOWN_FOR);
        } else if (burst.hasEnded()
                && (burst.documents() >= assessment.limit(DOCUMENTS, namespace)
                        || failureAt(burst.place(), assessment).isPresent())) {
            Probe.FindFailedWrite probe =
                    new Probe.FindFailedWrite(namespace, burst.shard(), burst.startMillis(), burst.lastMillis());
            List<Burst> together = new ArrayList<>(searches.find(probe).orElse(List.of()));
            together.add(burst);
            searches.put(probe, together);
        }
    }

    /** A write can scan for long after its last change, and is logged only when it ends. */
    private static boolean isStillRunning(Burst burst, Assessment assessment) {
        return burst.isOperationRunning()
                && assessment.read(Operations.class).ifKnown().stream()
                        .filter(list -> assessment.secondsSince(list.atMillis()) <= LIST_VALID_SECONDS)
                        .anyMatch(list -> list.running().stream()
                                .anyMatch(op -> burst.place().isReachedBy(op)
                                        && list.atMillis() - 1000 * op.seconds() <= burst.lastMillis()));
    }

    private static void export(Diagnosis failure, Assessment assessment) {
        Namespace namespace = requireNonNull(failure.namespace());
        failure.get(DOCUMENT_COUNT).ifPresent(changed -> assessment.metrics().put(CHANGED, changed, namespace));
    }

    private static FindingId id(Place place) {
        return SPEC.id(place.subject(), place.verb(), place.root());
    }

    private static Diagnosis diagnose(Burst burst, List<FailedWrite> writes, Assessment assessment) {
        Namespace namespace = burst.subject();
        boolean several = writes.size() > 1;
        OptionalDouble remaining =
                writes.stream().allMatch(write -> write.remaining().isPresent())
                        ? OptionalDouble.of(writes.stream()
                                .mapToDouble(write -> write.remaining().orElseThrow())
                                .sum())
                        : OptionalDouble.empty();
        // The filters of several writes may overlap.
        String left = remaining.isPresent()
                ? " and " + (several ? "up to " : "") + COUNT.format(remaining.getAsDouble()) + " not"
                : "";
        List<String> errors = writes.stream().map(FailedWrite::error).distinct().toList();
        List<String> apps = writes.stream()
                .map(FailedWrite::appName)
                .filter(name -> !name.isEmpty())
                .distinct()
                .toList();
        String app = apps.isEmpty() ? "" : apps.get(0);
        String howMany = several ? writes.size() + " " : burst.place().delete() ? "a " : "an ";
        return SPEC.diagnose(id(burst.place()), WARNING)
                .in(namespace)
                .on(burst.shard())
                .alerts(AlertRule.AT_ONCE)
                .since(burst.startMillis())
                .endsAs(Outcome.NO_REPAIR_SEEN)
                .summary(String.join(" and ", errors) + " stopped " + howMany
                        + burst.place().verb() + " on " + namespace
                        + " with " + (burst.isEstimated() ? "about " : "") + COUNT.format(burst.documents())
                        + " changed"
                        + left + "; nothing rolls back.")
                .culprit(
                        app.isEmpty()
                                ? assessment.sayable(namespace, burst.place().root())
                                : app)
                .headline(DOCUMENT_COUNT, burst.documents())
                .with(ERROR, String.join(", ", errors))
                .with(REMAINING, remaining)
                .with(FIELDS, burst.fields())
                .with(APP_NAME, app)
                .with(NOTE, apps.size() > 1 ? "The writes came from " + String.join(", ", apps) + "." : "")
                .with(ESTIMATED, burst.isEstimated())
                .chart(new Chart.Series("Documents changed", PER_SECOND, burst.rates()))
                .confirmedBy(countWhatIsLeft(burst, writes.get(0)));
    }

    private static Confirm countWhatIsLeft(Burst burst, FailedWrite write) {
        Confirm confirm = Confirm.on(burst.subject()).code(".countDocuments({$and: [{");
        for (String field : write.filterFields()) {
            confirm = confirm.path("", field).code(": \"<as in the original filter>\", ");
        }
        confirm = confirm.code("}");
        if (!write.delete()) {
            confirm = confirm.code(", {$nor: [{");
            for (String field : write.fields().isEmpty() ? burst.fields() : write.fields()) {
                confirm = confirm.path("", field).code(": \"<the new value>\", ");
            }
            confirm = confirm.code("}]}");
        }
        return confirm.code("]})");
    }
}
