package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.finding.EvidenceKeys.FIELDS;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.MIB;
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
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * After each burst of updates or deletes, asks the shards' logs whether a multi-document write failed; only the stream
 * knows how far it got. It fires on a failure that left documents unchanged. The data does not heal, so the finding
 * stays, also across a restart, until a later burst on the same field ends without a failure and covers four fifths of
 * what was left, or until its listing time is up. A collection whose log could not be searched is unknown.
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
            .cannotSee(
                    "A failure faster than the server's slow-operation threshold, or one that has left its last 1,024 log lines. Of a bulkWrite the log shows a failure only if it has one statement and asks only for errors; otherwise the verdict is unknown.")
            .remedy(
                    "Count what is left with the confirm command, then run the write again on those documents alone. Repeating an $inc or $push on all of them would apply it twice.")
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
    private static final Duration UNKNOWN_FOR = ofMinutes(10);

    /** A rerun may be a loop of single writes. */
    private final Bursts bursts = new Bursts(memory, true);

    private final SubjectMap<Probe.FindFailedWrite, List<Burst>> searches =
            memory.map(MIB, ended -> ended.stream().mapToInt(Burst::sizeBytes).sum());
    private final SubjectMap<Listing, Failure> failures =
            memory.map(MIB, failure -> failure.diagnosis().sizeBytes());

    /** Failures that were rerun or have had their time. They end even while later bursts keep their collection unknown. */
    private final SubjectMap<Listing, Boolean> over = memory.cache(MIB, unused -> 0);

    private boolean inherited;

    private record Listing(@Override Namespace subject, String id) implements Scoped {}

    private record Failure(Diagnosis diagnosis, long atMillis) {}

    public FanoutInterrupted() {
        super(SPEC);
        on(WriteBatch.class, (batch, assessment) -> bursts.take(batch));
        on(Operations.class, (operations, assessment) -> bursts.take(operations));
        on(Answer.LogSearch.class, this::searched);
    }

    private void searched(Answer.LogSearch search, Assessment assessment) {
        List<Burst> ended = searches.find(search.probe()).orElse(List.of());
        searches.remove(search.probe());

        List<Burst> finished = new ArrayList<>(ended);
        for (Answer.FailedWrite write : search.failures()) {
            ended.stream()
                    .filter(burst -> write.remaining().orElse(1) > 0 && wasStoppedBy(burst, write))
                    .max(Comparator.comparingDouble(Burst::documents))
                    .ifPresent(burst -> {
                        finished.remove(burst);
                        over.remove(listing(burst));
                        failures.put(listing(burst), new Failure(diagnose(burst, write), write.atMillis()));
                    });
        }
        if (search.complete()) {
            finished.stream().filter(burst -> isRerun(burst, assessment)).forEach(burst -> end(listing(burst)));
        } else if (!finished.isEmpty()) {
            assessment.missed(
                    search.probe().subject(), "the log no longer reached back to a burst of writes", UNKNOWN_FOR);
        }
    }

    private void end(Listing listing) {
        failures.remove(listing);
        over.put(listing, true);
    }

    private static boolean wasStoppedBy(Burst burst, Answer.FailedWrite write) {
        return burst.place.delete() == write.delete()
                && (write.setFields().isEmpty()
                        || write.setFields().stream()
                                .anyMatch(field -> FieldPaths.root(field).equals(burst.place.root())));
    }

    /** Where what was left could not be counted, it takes a burst large enough to be reported itself. */
    private boolean isRerun(Burst burst, Assessment assessment) {
        return failures.find(listing(burst))
                .filter(failure -> failure.atMillis() < burst.hotMillis
                        && burst.documents()
                                >= failure.diagnosis()
                                        .get(REMAINING)
                                        .map(left -> RERUN_SHARE * left)
                                        .orElse(assessment.limit(DOCUMENTS, burst.place.subject())))
                .isPresent();
    }

    @Override
    public void assess(Assessment assessment) {
        if (!inherited) {
            inherited = true;
            assessment
                    .openFindings()
                    .forEach(open -> failures.put(listing(open), new Failure(open.diagnosis(), open.startedMillis())));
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
        for (Probe.FindFailedWrite probe : searches.keys()) {
            assessment.ask(probe);
            verdicts.put(probe.subject(), Verdict.warming("the log has not been searched since a burst of writes"));
        }
        failures.entries().forEach((listing, failure) -> {
            failure.diagnosis()
                    .get(DOCUMENT_COUNT)
                    .ifPresent(changed -> assessment.metrics().put(CHANGED, changed, listing.subject()));
            verdicts.merge(listing.subject(), Verdict.firing(failure.diagnosis()), Verdict::and);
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

    private static Diagnosis diagnose(Burst burst, Answer.FailedWrite write) {
        Namespace namespace = burst.place.subject();
        String left = write.remaining().isPresent()
                ? " and " + COUNT.format(write.remaining().getAsDouble()) + " not"
                : "";
        return SPEC.diagnose(findingId(burst), WARNING)
                .in(namespace)
                .on(burst.shard())
                .alerts(AlertRule.AT_ONCE)
                .since(burst.startMillis)
                .summary(write.error() + " stopped " + (write.delete() ? "a " : "an ") + burst.place.verb() + " on "
                        + namespace + " with " + COUNT.format(burst.documents()) + " changed" + left
                        + "; nothing rolls back.")
                .culprit(write.appName().isEmpty() ? burst.place.root() : write.appName())
                .headline(DOCUMENT_COUNT, burst.documents())
                .with(ERROR, write.error())
                .with(REMAINING, write.remaining())
                .with(FIELDS, List.copyOf(burst.fields))
                .with(APP_NAME, write.appName())
                .with(ESTIMATED, burst.estimated)
                .chart(new Chart.Series("Documents changed", PER_SECOND, burst.rates.points()))
                .confirmedBy(countWhatIsLeft(burst, write));
    }

    private static Confirm countWhatIsLeft(Burst burst, Answer.FailedWrite write) {
        Confirm confirm = Confirm.on(burst.place.subject()).code(".countDocuments({$and: [{");
        for (String field : write.filterFields()) {
            confirm = confirm.path("", field).code(": \"<as in the original filter>\", ");
        }
        confirm = confirm.code("}");
        if (!write.delete()) {
            confirm = confirm.code(", {$nor: [{");
            for (String field : write.setFields().isEmpty() ? List.copyOf(burst.fields) : write.setFields()) {
                confirm = confirm.path("", field).code(": \"<the new value>\", ");
            }
            confirm = confirm.code("}]}");
        }
        return confirm.code("]})");
    }
}
