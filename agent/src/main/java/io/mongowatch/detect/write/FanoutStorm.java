package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_RATE;
import static io.mongowatch.finding.EvidenceKeys.FIELDS;
import static io.mongowatch.finding.EvidenceKeys.OPERATION;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.write.BulkWrites;
import io.mongowatch.ledger.write.Burst;
import io.mongowatch.ledger.write.Place;
import io.mongowatch.ledger.write.ServerCounts.Origin;
import io.mongowatch.ledger.write.UpdateSum;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads bursts of updates or deletes in the stream, the running operations, and the servers' counters.
 *
 * <p>Fires when a burst changes 45,000 documents, and a multi-document write is caught running with it. Failing that,
 * the counters must afterwards show 20 documents to an operation, and no expiry. It also fires when small updateMany,
 * of 5 documents or more each, change as many in five minutes.
 *
 * <p>Is critical from 2,000,000 updated documents.
 *
 * <p>Clears when five minutes have passed since the burst, or the sum of small ones has fallen to half. A large burst
 * that cannot be explained is unknown.
 */
public final class FanoutStorm extends Detector {
    private static final Threshold DOCUMENTS = new Threshold(
            "min_documents", COUNT, 45_000, "Documents changed by one storm, or by many small ones in five minutes.");
    private static final Threshold HUGE = new Threshold(
            "critical_documents", COUNT, 2_000_000, "An update of this many is critical. A delete never is.");
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 300, "How long a storm stays listed after it ends.");
    private static final Metric CHANGED =
            Metric.perCollection("fanout_documents", "Documents changed by the current or last listed storm.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "fanout_storm", "One write fanning out", DetectorSpec.Scope.COLLECTION)
            .sees("An updateMany or deleteMany that changes very many documents, with the fields and the"
                    + " application; and many small updateMany that add up to as much.")
            .cannotSee("A single storm slower than 10 documents a second, or one that ran while no agent was watching,"
                    + " unless a look back covers it. The application behind many small ones.")
            .remedy("If it is a mistake, stop it at once with killOp; nothing rolls back. If it is meant, let it"
                    + " finish: killing it leaves some copies changed and some not. Afterwards, keep a reference in"
                    + " place of the copied value, or run such changes in paced batches.")
            .needs(WriteBatch.class, Operations.class, Probe.ListOperations.class, CollectionStats.class)
            .uses(MemberStatus.class, CounterReset.class, CollectionWork.class)
            .judges(BulkWrites.SPEC)
            .warmup(ofSeconds(10))
            .window(FanoutStorm::summingSeconds, "its small updates have not been summed for five minutes yet")
            .window(FanoutStorm::recountingSeconds, "its storm may still be running")
            .relists(
                    FanoutStorm::relistedSeconds,
                    storm -> storm.withCourse(storm.course().withPause(true)))
            .thresholds(DOCUMENTS, HUGE, LISTED)
            .metrics(CHANGED)
            .sizedBy(DOCUMENT_COUNT)
            .blames(FanoutStorm::causes)
            .looksBack(DetectorSpec.Past.REPLAYED)
            .build();

    private static final Condition SUMMED = Condition.above(DOCUMENTS).releasedAt(0.5);
    private static final double SUMMED_PER_OPERATION = 5;

    /** Fewer are one storm each, or one that is still running and has not been counted. */
    private static final double SUMMED_OPERATIONS = 3;

    private static final double EXPLAINED_WITHIN_SECONDS = 60;
    private static final Verdict UNEXPLAINED = Verdict.warming("a burst of writes is not explained yet");

    /** A change stream does not mark single writes, but ordinary traffic seldom leaps to this rate in one field. */
    private static final double PAST_STREAM_PER_SECOND = 1500;

    private final SubjectMap<Burst, Burst> unexplained = memory.map(burst -> Burst.SIZE_BYTES);
    private final SubjectMap<Place, Burst> storms = memory.map(burst -> Burst.SIZE_BYTES);

    /** The start of the storm of deletes that {@link DataLoss} has reported, which must not alert a second time. */
    private final SubjectMap<Place, Long> leftToLoss = memory.cache(start -> 0);

    public FanoutStorm() {
        super(SPEC);
    }

    @Override
    public void assess(Assessment assessment) {
        if (!assessment.isPast()) {
            assessment.judge(Subject.CLUSTER, assessment.read(Operations.class).whetherKnown());
        }
        BulkWrites bulk = assessment.ledger(BulkWrites.SPEC);
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        for (Burst burst : bulk.bursts()) {
            if (!assessment.isPast()) {
                verdicts.merge(burst.subject(), follow(burst, assessment), Verdict::and);
            } else if (looksLikeAStorm(burst, assessment)) {
                list(burst, assessment);
            }
        }
        unexplained.keys().forEach(burst -> verdicts.merge(burst.subject(), explain(burst, assessment), Verdict::and));
        long streamed = assessment.streams().throughMillis();
        storms.removeIf((place, storm) -> storm.outlivedItsOperation()
                || streamed - storm.lastMillis() > 1000 * listedSeconds(place.subject(), assessment));
        storms.values().forEach(storm -> verdicts.merge(storm.subject(), report(storm, assessment), Verdict::and));
        bulk.updateSums().forEach((namespace, sum) -> {
            // A large burst, explained or not, has the first say.
            if (verdicts.getOrDefault(namespace, Verdict.CLEAR).equals(Verdict.CLEAR)) {
                verdicts.put(namespace, judgeSum(namespace, sum, streamed, assessment));
            }
        });
        Each.collection(assessment, verdicts.keySet(), namespace -> verdicts.getOrDefault(namespace, Verdict.CLEAR));
    }

    /** The past has no operations or counters, so a burst that has ended is judged by its size and its pace. */
    private static boolean looksLikeAStorm(Burst burst, Assessment assessment) {
        return burst.hasEnded()
                && burst.documents() >= assessment.limit(DOCUMENTS, burst.subject())
                && (burst.writer().isFromOplog() || burst.perSecond() >= PAST_STREAM_PER_SECOND);
    }

    private Verdict follow(Burst burst, Assessment assessment) {
        if (burst.state() == Burst.State.ABANDONED) {
            giveUp(burst, assessment);
            return Verdict.CLEAR;
        }
        if (!burst.hasEnded()
                && (burst.caught().isEmpty() || assessment.secondsSince(burst.startMillis()) < 10)
                && assessment.secondsSince(burst.lastMillis()) < 15) {
            assessment.askForDetail(new Probe.ListOperations());
        }
        if (burst.documents() < assessment.limit(DOCUMENTS, burst.subject())) {
            return Verdict.CLEAR;
        }
        if (burst.caught().isPresent()) {
            list(burst, assessment);
        } else if (burst.hasEnded()) {
            unexplained.put(burst, burst);
        } else {
            return UNEXPLAINED;
        }
        return Verdict.CLEAR;
    }

    private Verdict explain(Burst burst, Assessment assessment) {
        Origin origin = assessment.ledger(BulkWrites.SPEC).counts().originOf(burst);
        if (origin == Origin.FEW_OPERATIONS) {
            list(burst, assessment);
        } else if (origin == Origin.NOT_YET_KNOWN) {
            if (assessment.secondsSince(burst.lastMillis()) <= EXPLAINED_WITHIN_SECONDS) {
                return UNEXPLAINED;
            }
            giveUp(burst, assessment);
        }
        unexplained.remove(burst);
        return Verdict.CLEAR;
    }

    private static void giveUp(Burst burst, Assessment assessment) {
        if (assessment.covers(burst.subject())) {
            Duration lasting = ofSeconds((long) listedSeconds(burst.subject(), assessment));
            assessment.missed(burst.subject(), "a burst of writes could not be told from a storm", lasting);
        }
    }

    private void list(Burst storm, Assessment assessment) {
        storms.put(storm.place(), storm);
        assessment.ledger(BulkWrites.SPEC).restartSum(storm.subject());
    }

    private Verdict report(Burst storm, Assessment assessment) {
        Place place = storm.place();
        boolean mayBeALoss = place.delete() && !assessment.isPast();
        if (mayBeALoss && Emptying.isReported(place.subject(), assessment)) {
            leftToLoss.put(place, storm.startMillis());
        }
        boolean huge = !place.delete() && storm.documents() >= assessment.limit(HUGE, place.subject());
        Duration hold = mayBeALoss && Emptying.isAwaited(storm, 0, assessment) ? Emptying.UNTIL_JUDGED : Duration.ZERO;
        return assessment.when(id(place), true, hold, assessment.now(), () -> {
            assessment.metrics().put(CHANGED, storm.documents(), place.subject());
            Diagnosis.Builder finding = SPEC.diagnose(id(place), huge ? CRITICAL : WARNING);
            return StormWords.ofBurst(finding.alerts(alertRule(storm)), storm, assessment);
        });
    }

    private AlertRule alertRule(Burst storm) {
        if (!storm.place().delete()) {
            return AlertRule.AT_ONCE;
        }
        return leftToLoss.find(storm.place()).equals(Optional.of(storm.startMillis()))
                ? AlertRule.NEVER
                : AlertRule.WHEN_UNPRECEDENTED;
    }

    /** A sum keeps the id under which it was first reported, although the field of most updates may change. */
    private static Verdict judgeSum(Namespace namespace, UpdateSum sum, long streamed, Assessment assessment) {
        double updated = sum.documents(streamed);
        double limit = assessment.limit(DOCUMENTS, namespace);
        if (updated < limit * SUMMED.release() || !assessment.covers(namespace)) {
            return Verdict.CLEAR;
        }
        Optional<Diagnosis> open = assessment.findings().of(namespace).stream()
                .filter(FanoutStorm::isSum)
                .map(OpenFinding::diagnosis)
                .findFirst();
        double least = SUMMED.limit(threshold -> limit, open.isPresent());
        UpdateSum.Counted counted = sum.counted(streamed).orElse(null);
        if (updated >= least && counted == null) {
            return Verdict.partial("many documents were updated, and the operations behind them have not been counted");
        }
        if (updated < least
                || counted == null
                || counted.operations() < SUMMED_OPERATIONS
                || counted.documents() < Math.max(least, SUMMED_PER_OPERATION * counted.operations())) {
            return Verdict.CLEAR;
        }
        assessment.metrics().put(CHANGED, counted.documents(), namespace);
        Place place = new Place(namespace, false, counted.root());
        Diagnosis found = StormWords.ofSum(SPEC.diagnose(id(place), WARNING), namespace, counted, assessment);
        return Verdict.firing(found.withId(open.orElse(found).id()));
    }

    private static boolean isSum(OpenFinding finding) {
        return finding.diagnosis().has(StormWords.OPERATIONS);
    }

    private static double listedSeconds(@Nullable Namespace namespace, Assessment assessment) {
        return Math.max(5, assessment.limit(LISTED, namespace));
    }

    private static double summingSeconds(OpenFinding open, Assessment assessment) {
        return isSum(open) ? UpdateSum.WINDOW_SECONDS : 0;
    }

    /** After a restart a storm's count begins again, and a slow one can take any time to reach the threshold. */
    private static double recountingSeconds(OpenFinding open, Assessment assessment) {
        boolean running = assessment.ledger(BulkWrites.SPEC).bursts().stream()
                .filter(burst -> burst.hasRunSince(open.startedMillis()))
                .anyMatch(burst ->
                        id(burst.place()).text().equals(open.diagnosis().id()));
        return running ? Double.POSITIVE_INFINITY : 0;
    }

    private static double relistedSeconds(OpenFinding open, Assessment assessment) {
        Diagnosis storm = open.diagnosis();
        double lasted = storm.get(DOCUMENT_COUNT).orElse(0.0)
                / Math.max(1, storm.get(DOCUMENT_RATE).orElse(1.0));
        return isSum(open) ? 0 : lasted + listedSeconds(storm.namespace(), assessment);
    }

    /** What is caught after a storm has ended is something else. */
    private static boolean causes(Diagnosis storm, Shape shape) {
        if (shape.equality().contains("_id") || (storm.course().paused() && !storm.has(APP_NAME))) {
            return false;
        }
        return storm.get(OPERATION).equals(Optional.of("deleteMany"))
                ? shape.verb() == Shape.Verb.DELETE
                : storm.get(FIELDS).stream()
                        .flatMap(List::stream)
                        .anyMatch(path -> shape.mayUpdate(FieldPaths.root(path)));
    }

    private static FindingId id(Place place) {
        return SPEC.id(place.subject(), place.verb(), place.root());
    }
}
