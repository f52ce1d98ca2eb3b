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
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Scoped;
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
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * After each burst of updates or deletes, asks the shards' logs whether a multi-document write failed; only the stream
 * knows how far it got. It fires on a failure that left documents unchanged. Where the log cuts or masks the command,
 * the failure must fit a write that was caught running, or the times of the burst. Writes to one field that fail
 * together are one finding. The data does not heal, so the finding stays, also across a restart. It clears when a later
 * burst on the same field ends without a failure and covers four fifths of what was left. Otherwise it ends as "no
 * repair seen" when its listing time is up. A collection is unknown if the log cannot tell how a burst ended.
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
            .sees(
                    "An updateMany or deleteMany that a time limit, killOp or an error stopped, leaving some documents changed.")
            .cannotSee("A failure faster than the server's slow-operation threshold, which leaves no line in the log."
                    + " A write that changes under 10 documents a second.")
            .remedy("Count what is left with the confirm command. Run an update again only on the documents that it has"
                    + " not changed: an $inc or $push would be applied twice. Before you repeat a delete, find out"
                    + " whether it was stopped to save the data.")
            .needs(WriteBatch.class, Probe.FindFailedWrite.class)
            .uses(Answer.LogSearch.class, Operations.class)
            .warmup(ofSeconds(10))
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

    /** A rerun may be a loop of single writes. */
    private final Bursts bursts = new Bursts(memory, true);

    private final SubjectMap<Probe.FindFailedWrite, List<Burst>> searches =
            memory.map(ended -> ended.stream().mapToInt(Burst::sizeBytes).sum());
    private final SubjectMap<Listing, Failure> failures =
            memory.map(failure -> failure.diagnosis().sizeBytes());

    /** Failures that were rerun or have had their time. They end even while later bursts keep their collection unknown. */
    private final SubjectMap<Listing, Boolean> over = memory.cache(unused -> 0);

    private boolean inherited;

    private record Listing(@Override Namespace subject, String id) implements Scoped {}

    /** One that is repaired fires a last time, to say how it ends. */
    private record Failure(Diagnosis diagnosis, long atMillis, boolean repaired) {}

    public FanoutInterrupted() {
        super(SPEC);
        on(WriteBatch.class, (batch, assessment) -> bursts.take(batch));
        on(Operations.class, (operations, assessment) -> bursts.take(operations));
        on(Answer.LogSearch.class, this::searched);
    }

    private void searched(Answer.LogSearch search, Assessment assessment) {
        List<Burst> ended = searches.find(search.probe()).orElse(List.of());
        searches.remove(search.probe());

        List<FailedWrite> taken = new ArrayList<>();
        for (Burst burst : ended.stream()
                .sorted(Comparator.comparingDouble(Burst::documents).reversed())
                .toList()) {
            BurstEnd end = BurstEnd.of(burst, search, taken);
            if (end instanceof BurstEnd.Stopped stopped) {
                taken.addAll(stopped.writes());
                over.remove(listing(burst));
                failures.put(listing(burst), new Failure(diagnose(burst, stopped.writes()), lastOf(stopped), false));
            } else if (end instanceof BurstEnd.Unknown unknown) {
                assessment.missed(burst.place.subject(), unknown.reason(), UNKNOWN_FOR);
            } else {
                failures.find(listing(burst))
                        .filter(failure -> isRerun(burst, failure, assessment))
                        .ifPresent(failure -> failures.put(
                                listing(burst),
                                new Failure(Repair.seen(failure.diagnosis()), failure.atMillis(), true)));
            }
        }
    }

    private static long lastOf(BurstEnd.Stopped stopped) {
        return stopped.writes().stream().mapToLong(FailedWrite::atMillis).max().orElseThrow();
    }

    private void end(Listing listing) {
        failures.remove(listing);
        over.put(listing, true);
    }

    /** Where what was left could not be counted, it takes a burst large enough to be reported itself. */
    private static boolean isRerun(Burst burst, Failure failure, Assessment assessment) {
        return failure.atMillis() < burst.hotMillis
                && burst.documents()
                        >= failure.diagnosis()
                                .get(REMAINING)
                                .map(left -> RERUN_SHARE * left)
                                .orElse(assessment.limit(DOCUMENTS, burst.place.subject()));
    }

    /** A write can scan for long after its last change, and is logged only when it ends. */
    private static boolean isStillRunning(Burst burst, Assessment assessment) {
        return burst.isOperationRunning()
                && assessment.read(Operations.class).ifKnown().stream()
                        .filter(list -> assessment.secondsSince(list.atMillis()) <= LIST_VALID_SECONDS)
                        .anyMatch(list -> list.running().stream()
                                .anyMatch(op -> burst.place.isReachedBy(op)
                                        && list.atMillis() - 1000 * op.seconds() <= burst.hotMillis));
    }

    @Override
    public void assess(Assessment assessment) {
        if (!inherited) {
            inherited = true;
            assessment
                    .openFindings()
                    .forEach(open -> failures.put(
                            listing(open), new Failure(Repair.notSeen(open.diagnosis()), open.startedMillis(), false)));
        }
        for (Burst burst : bursts.advance()) {
            if (burst.ended && isLargeEnough(burst, assessment)) {
                queueSearch(burst);
            } else if (burst.abandoned && assessment.covers(burst.place.subject())) {
                assessment.missed(
                        burst.place.subject(),
                        "a long burst of writes could not be followed without a list of operations",
                        UNKNOWN_FOR);
            }
        }
        searches.removeIf((probe, ended) ->
                assessment.secondsSince(probe.untilMillis()) > assessment.limit(LISTED, probe.subject()));
        failures.entries().forEach((listing, failure) -> {
            if (assessment.secondsSince(failure.atMillis()) > assessment.limit(LISTED, listing.subject())) {
                end(listing);
            }
        });
        assessment.openFindings().stream()
                .filter(open -> over.get(listing(open)) != null)
                .forEach(assessment::clear);
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        searches.entries().forEach((probe, ended) -> {
            if (ended.stream().noneMatch(burst -> isStillRunning(burst, assessment))) {
                assessment.ask(probe);
            }
            verdicts.put(probe.subject(), Verdict.warming("the log has not been searched since a burst of writes"));
        });
        failures.entries().forEach((listing, failure) -> {
            failure.diagnosis()
                    .get(DOCUMENT_COUNT)
                    .ifPresent(changed -> assessment.metrics().put(CHANGED, changed, listing.subject()));
            verdicts.merge(listing.subject(), Verdict.firing(failure.diagnosis()), Verdict::and);
            if (failure.repaired()) {
                end(listing);
            }
        });
        assessment.eachCollection(verdicts.keySet(), namespace -> verdicts.getOrDefault(namespace, Verdict.CLEAR));
    }

    /** A rerun can be smaller than the threshold. */
    private boolean isLargeEnough(Burst burst, Assessment assessment) {
        Namespace namespace = burst.place.subject();
        return assessment.covers(namespace)
                && (burst.documents() >= assessment.limit(DOCUMENTS, namespace)
                        || failures.get(listing(burst)) != null);
    }

    private void queueSearch(Burst burst) {
        Probe.FindFailedWrite probe =
                new Probe.FindFailedWrite(burst.place.subject(), burst.shard(), burst.startMillis, burst.hotMillis);
        searches.put(
                probe,
                Stream.concat(searches.find(probe).orElse(List.of()).stream(), Stream.of(burst))
                        .toList());
    }

    private static FindingId findingId(Burst burst) {
        return SPEC.id(burst.place.subject(), burst.place.verb(), burst.place.root());
    }

    private static Listing listing(OpenFinding open) {
        return new Listing(
                requireNonNull(open.subject().namespace()), open.diagnosis().id());
    }

    private static Listing listing(Burst burst) {
        return new Listing(burst.place.subject(), findingId(burst).text());
    }

    private static Diagnosis diagnose(Burst burst, List<FailedWrite> writes) {
        Namespace namespace = burst.place.subject();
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
        String howMany = several ? writes.size() + " " : burst.place.delete() ? "a " : "an ";
        return SPEC.diagnose(findingId(burst), WARNING)
                .in(namespace)
                .on(burst.shard())
                .alerts(AlertRule.AT_ONCE)
                .since(burst.startMillis)
                .endsAs(Outcome.NO_REPAIR_SEEN)
                .summary(String.join(" and ", errors) + " stopped " + howMany + burst.place.verb() + " on " + namespace
                        + " with " + (burst.estimated ? "about " : "") + COUNT.format(burst.documents()) + " changed"
                        + left + "; nothing rolls back.")
                .culprit(app.isEmpty() ? FieldPaths.sayable(burst.place.root()) : app)
                .headline(DOCUMENT_COUNT, burst.documents())
                .with(ERROR, String.join(", ", errors))
                .with(REMAINING, remaining)
                .with(FIELDS, List.copyOf(burst.fields))
                .with(APP_NAME, app)
                .with(NOTE, apps.size() > 1 ? "The writes came from " + String.join(", ", apps) + "." : "")
                .with(ESTIMATED, burst.estimated)
                .chart(new Chart.Series("Documents changed", PER_SECOND, burst.rates.points()))
                .confirmedBy(countWhatIsLeft(burst, writes.get(0)));
    }

    private static Confirm countWhatIsLeft(Burst burst, FailedWrite write) {
        Confirm confirm = Confirm.on(burst.place.subject()).code(".countDocuments({$and: [{");
        for (String field : write.filterFields()) {
            confirm = confirm.path("", field).code(": \"<as in the original filter>\", ");
        }
        confirm = confirm.code("}");
        if (!write.delete()) {
            confirm = confirm.code(", {$nor: [{");
            for (String field : write.fields().isEmpty() ? List.copyOf(burst.fields) : write.fields()) {
                confirm = confirm.path("", field).code(": \"<the new value>\", ");
            }
            confirm = confirm.code("}]}");
        }
        return confirm.code("]})");
    }
}
