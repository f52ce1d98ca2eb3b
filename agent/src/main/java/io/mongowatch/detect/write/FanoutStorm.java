package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_RATE;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.finding.EvidenceKeys.FIELDS;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.OPERATION;
import static io.mongowatch.finding.EvidenceKeys.OPID;
import static io.mongowatch.finding.EvidenceKeys.OPLOG_BYTES;
import static io.mongowatch.finding.EvidenceKeys.RUNNING;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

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
import io.mongowatch.model.BoundedMap;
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
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The stream counts a burst of updates or deletes, but cannot tell one updateMany from many updateOne. A large burst is
 * a storm once a multi-document write is caught running with it or, after it has ended, the collection's counters show
 * twenty documents or more to an operation and the TTL monitor does not explain it. It is over within seconds, so it
 * stays listed for some minutes, also across a restart. A large burst that could not be explained is unknown.
 * Many small fan-outs that add up to as many documents are a state, which lasts until they fall to half of that.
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
            .sees(
                    "An updateMany or deleteMany that changes very many documents, with the fields and the application; and many small updateMany that add up to as much.")
            .cannotSee("A single storm slower than 10 documents a second, or one that ran while no agent was watching,"
                    + " unless a look back covers it. The application behind many small ones.")
            .remedy(
                    "If it is a mistake, stop it at once with killOp; nothing rolls back. If it is meant, let it finish:"
                            + " killing it leaves some copies changed and some not. Afterwards, keep a reference in place of"
                            + " the copied value, or run such changes in paced batches.")
            .needs(WriteBatch.class, Operations.class, Probe.ListOperations.class, CollectionStats.class)
            .uses(MemberStatus.class, CounterReset.class, CollectionWork.class, Gap.class)
            .warmup(ofSeconds(10))
            .thresholds(DOCUMENTS, HUGE, LISTED)
            .metrics(CHANGED)
            .sizedBy(DOCUMENT_COUNT)
            .blames(FanoutStorm::causes)
            .looksBack(DetectorSpec.Past.REPLAYED)
            .build();

    private static final EvidenceKey<Double> OPERATIONS = EvidenceKey.amount("operations", COUNT);

    private static final double EXPLAINED_WITHIN_SECONDS = 60;

    /** In a replay nothing shows when an operation ended, so a burst is the new usual rate only after this long. */
    private static final long PAST_PATIENCE_MILLIS = 1_800_000;

    /** A change stream does not tell single writes from others, and ordinary traffic seldom leaps to this rate in one field. */
    private static final double PAST_STREAM_PER_SECOND = 1500;

    private final Bursts bursts = new Bursts(memory, false);
    private final SmallFanouts small = new SmallFanouts(memory);
    private final BurstOrigin origin = new BurstOrigin(memory);
    private final SubjectMap<Burst, Burst> unexplained = memory.map(Burst::sizeBytes);
    private final SubjectMap<Burst.Place, Burst> storms = memory.map(Burst::sizeBytes);
    private final Set<String> reported = Collections.newSetFromMap(new BoundedMap<>(500));

    private long gapMillis;

    public FanoutStorm() {
        super(SPEC);
        on(WriteBatch.class, (batch, assessment) -> {
            if (!assessment.isPast()) {
                small.take(batch);
            }
        });
        on(CollectionWork.class, (done, assessment) -> small.take(done));
        on(Gap.class, (gap, assessment) -> gapMillis = assessment.now());
        on(WriteBatch.class, (batch, assessment) -> bursts.take(batch));
        on(Operations.class, (operations, assessment) -> bursts.take(operations));
        on(CollectionStats.class, (stats, assessment) -> origin.take(stats));
        on(MemberStatus.class, (member, assessment) -> origin.take(member));
        on(CounterReset.class, (reset, assessment) -> origin.take(reset));
    }

    @Override
    public void assess(Assessment assessment) {
        if (!assessment.isPast()) {
            assessment.judge(Subject.CLUSTER, assessment.read(Operations.class).whetherKnown());
        }
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        for (Burst burst : assessment.isPast() ? bursts.advance(PAST_PATIENCE_MILLIS) : bursts.advance()) {
            verdicts.merge(
                    burst.place.subject(),
                    assessment.isPast() ? recall(burst, assessment) : follow(burst, assessment),
                    Verdict::and);
        }
        for (Burst burst : unexplained.keys()) {
            verdicts.merge(burst.place.subject(), explain(burst, assessment), Verdict::and);
        }
        long streamed = assessment.streams().throughMillis();
        storms.removeIf((place, storm) ->
                storm.outlivedItsOperation() || streamed - storm.hotMillis > listedMillis(place.subject(), assessment));
        for (Burst storm : storms.values()) {
            Namespace namespace = storm.place.subject();
            if (storm.place.delete() && !assessment.isPast()) {
                storm.leftToLoss |= Emptying.isReported(namespace, assessment);
                if (!assessment.isOpen(findingId(storm.place))
                        && Emptying.isAwaited(
                                namespace, storm.documents(), storm.seconds(), storm.hotMillis, assessment)) {
                    verdicts.merge(namespace, Verdict.warming("a deleteMany may be emptying it"), Verdict::and);
                    continue;
                }
            }
            Diagnosis diagnosis = diagnose(storm, assessment);
            reported.add(diagnosis.id());
            assessment.metrics().put(CHANGED, storm.documents(), storm.place.subject());
            verdicts.merge(storm.place.subject(), Verdict.firing(diagnosis), Verdict::and);
        }
        small.updated(streamed).forEach((namespace, documents) -> {
            // A large burst, explained or not, has the first say.
            if (verdicts.getOrDefault(namespace, Verdict.CLEAR).equals(Verdict.CLEAR)) {
                verdicts.put(namespace, judgeSum(namespace, documents, streamed, assessment));
            }
        });
        assessment.eachCollection(verdicts.keySet(), namespace -> {
            Verdict verdict = verdicts.getOrDefault(namespace, Verdict.CLEAR).and(inherited(namespace, assessment));
            return verdict.equals(Verdict.CLEAR) ? sumAwaited(namespace, assessment) : verdict;
        });
    }

    private Verdict judgeSum(Namespace namespace, double updated, long streamed, Assessment assessment) {
        Optional<Diagnosis> open = assessment.openFindings(namespace).stream()
                .map(OpenFinding::diagnosis)
                .filter(finding -> finding.has(OPERATIONS))
                .findFirst();
        double least = assessment.limit(DOCUMENTS, namespace) / (open.isPresent() ? 2 : 1);
        if (updated < least || !assessment.covers(namespace)) {
            return Verdict.CLEAR;
        }
        return small.sum(namespace, streamed)
                .map(sum -> {
                    if (sum.documents() < least || !sum.isFanout()) {
                        return Verdict.CLEAR;
                    }
                    Diagnosis found = diagnose(namespace, sum);
                    assessment.metrics().put(CHANGED, sum.documents(), namespace);
                    return Verdict.firing(found.withId(open.orElse(found).id()));
                })
                .orElse(Verdict.partial(
                        "many documents were updated, and the operations behind them have not been counted"));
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

    private void list(Burst storm) {
        storms.put(storm.place, storm);
        small.forget(storm.place.subject());
    }

    private static double listedMillis(Namespace namespace, Assessment assessment) {
        return 1000 * Math.max(5, assessment.limit(LISTED, namespace));
    }

    /** The past has no operations or counters, so a burst that has ended is judged by its size and its pace. */
    private Verdict recall(Burst burst, Assessment assessment) {
        if (burst.ended
                && burst.documents() >= assessment.limit(DOCUMENTS, burst.place.subject())
                && (burst.fromOplog || burst.documents() / burst.seconds() >= PAST_STREAM_PER_SECOND)) {
            list(burst);
        }
        return Verdict.CLEAR;
    }

    private Verdict follow(Burst burst, Assessment assessment) {
        if (burst.abandoned) {
            giveUp(burst, assessment);
            return Verdict.CLEAR;
        }
        if (!burst.ended
                && (burst.operation == null || assessment.secondsSince(burst.startMillis) < 10)
                && assessment.secondsSince(burst.hotMillis) < 15) {
            assessment.askForDetail(new Probe.ListOperations());
        }
        if (burst.documents() < assessment.limit(DOCUMENTS, burst.place.subject())) {
            FindingId id = findingId(burst.place);
            // After a restart the count begins again, and a slow storm can take longer than its listing time to reach
            // the threshold.
            return burst.isOperationRunning() && assessment.isOpen(id) && !reported.contains(id.text())
                    ? Verdict.warming("its storm may still be running")
                    : Verdict.CLEAR;
        }
        if (burst.operation != null) {
            list(burst);
        } else if (burst.ended) {
            unexplained.put(burst, burst);
        } else {
            return Verdict.warming("a burst of writes is not explained yet");
        }
        return Verdict.CLEAR;
    }

    private Verdict explain(Burst burst, Assessment assessment) {
        BurstOrigin.Origin found = origin.of(burst, assessment);
        if (found == BurstOrigin.Origin.FEW_OPERATIONS) {
            list(burst);
        } else if (found == BurstOrigin.Origin.NOT_YET_KNOWN) {
            if (assessment.secondsSince(burst.hotMillis) <= EXPLAINED_WITHIN_SECONDS) {
                return Verdict.warming("a burst of writes is not explained yet");
            }
            giveUp(burst, assessment);
        }
        unexplained.remove(burst);
        return Verdict.CLEAR;
    }

    private static void giveUp(Burst burst, Assessment assessment) {
        Namespace namespace = burst.place.subject();
        if (assessment.covers(namespace)) {
            assessment.missed(namespace, "a burst of writes could not be told from a storm", ofMillis((long)
                    listedMillis(namespace, assessment)));
        }
    }

    /** Storms that an earlier run saw stay listed for the rest of their time. */
    private Verdict inherited(Namespace namespace, Assessment assessment) {

        return Verdict.all(assessment.openFindings(namespace).stream()
                .filter(open -> !open.diagnosis().has(OPERATIONS)
                        && !reported.contains(open.diagnosis().id()))
                .filter(open -> assessment.now() - open.startedMillis()
                        < 1000 * lastedSeconds(open.diagnosis()) + listedMillis(namespace, assessment))
                .map(open -> Verdict.firing(
                        open.diagnosis().withCourse(open.diagnosis().course().withPause(true)))));
    }

    /** After a restart or a gap, a sum is over only once a whole window has been counted. */
    private Verdict sumAwaited(Namespace namespace, Assessment assessment) {
        return Math.min(assessment.runningSeconds(), assessment.secondsSince(gapMillis)) < SmallFanouts.WINDOW_SECONDS
                        && assessment.openFindings(namespace).stream()
                                .anyMatch(open -> open.diagnosis().has(OPERATIONS))
                ? Verdict.warming("its small updates have not been summed for five minutes yet")
                : Verdict.CLEAR;
    }

    private static double lastedSeconds(Diagnosis storm) {
        return storm.get(DOCUMENT_COUNT).orElse(0.0)
                / Math.max(1, storm.get(DOCUMENT_RATE).orElse(1.0));
    }

    private static FindingId findingId(Burst.Place place) {
        return SPEC.id(place.subject(), place.verb(), place.root());
    }

    private static Diagnosis diagnose(Burst storm, Assessment assessment) {
        Burst.Place place = storm.place;
        Namespace namespace = place.subject();
        Optional<Operations.Operation> operation = Optional.ofNullable(storm.operation);
        String app = operation.map(Operations.Operation::appName).orElse("");
        String count = (storm.estimated ? "about " : "") + COUNT.format(storm.documents()) + " documents";
        String field = FieldPaths.sayable(place.root());
        String action = place.delete() ? "deleted " : field.isEmpty() ? "rewrote " : "rewrote " + field + " in ";
        return SPEC.diagnose(
                        findingId(place),
                        !place.delete() && storm.documents() >= assessment.limit(HUGE, namespace) ? CRITICAL : WARNING)
                .alerts(alertRule(storm))
                .since(storm.startMillis)
                .paused(storm.ended)
                .endsAs(Outcome.FINISHED)
                .in(namespace)
                .on(storm.shard())
                .summary(subject(storm, assessment) + (app.isEmpty() ? "" : " from " + app) + " "
                        + action + count + " of " + namespace + " in " + SECONDS.format(storm.seconds())
                        + (storm.ended ? "." : ", and is still running."))
                .culprit(app.isEmpty() ? field : app)
                .headline(DOCUMENT_COUNT, storm.documents())
                .with(DOCUMENT_RATE, storm.documents() / storm.seconds())
                .with(FIELDS, List.copyOf(storm.fields))
                .with(OPLOG_BYTES, storm.oplogBytes())
                .with(OPERATION, place.verb())
                .with(APP_NAME, app)
                .with(OPID, operation.map(Operations.Operation::opid).orElse(""))
                .with(NOTE, operation.isPresent() ? "" : assessment.isPast() ? whatElse(storm) : whyUncaught(storm))
                .with(RUNNING, !storm.ended)
                .with(ESTIMATED, storm.estimated)
                .chart(new Chart.Series("Documents changed", PER_SECOND, storm.rates.points()))
                .confirmedBy(confirm(storm));
    }

    private static AlertRule alertRule(Burst storm) {
        if (!storm.place.delete()) {
            return AlertRule.AT_ONCE;
        }
        return storm.leftToLoss ? AlertRule.NEVER : AlertRule.WHEN_UNPRECEDENTED;
    }

    private static Diagnosis diagnose(Namespace namespace, SmallFanouts.Sum sum) {
        return SPEC.diagnose(findingId(new Burst.Place(namespace, false, sum.root())), WARNING)
                .in(namespace)
                .summary("About " + COUNT.format(Math.rint(sum.operations())) + " small updateMany rewrote "
                        + (sum.root().isEmpty() ? "" : FieldPaths.sayable(sum.root()) + " in ")
                        + COUNT.format(sum.documents())
                        + " documents of " + namespace + " in " + SECONDS.format(sum.seconds()) + ".")
                .culprit(FieldPaths.sayable(sum.root()))
                .paused(sum.paused())
                .remedy(
                        "If these keep copies of a value in step, keep a reference in place of the copies. If they are a paced migration, let it finish, or announce it with an expect rule.")
                .headline(DOCUMENT_COUNT, sum.documents())
                .with(OPERATIONS, Math.rint(sum.operations()))
                .with(DOCUMENT_RATE, sum.documents() / sum.seconds())
                .with(FIELDS, sum.root().isEmpty() ? List.of() : List.of(sum.root()))
                .with(OPLOG_BYTES, Math.rint(sum.oplogBytes()))
                .with(OPERATION, "updateMany")
                .with(
                        NOTE,
                        "The application is not known: each write is over too soon to be caught running. The profiler names it.")
                .with(ESTIMATED, sum.estimated())
                .confirmedBy(
                        Confirm.on(namespace)
                                .code(
                                        ".aggregate([{$collStats: {latencyStats: {}}}, {$project: {shard: 1, writes: \"$latencyStats.writes.ops\"}}])"));
    }

    private static String subject(Burst storm, Assessment assessment) {
        if (assessment.isPast() && (storm.place.delete() || !storm.fromOplog)) {
            return "A burst of writes";
        }
        return (storm.place.delete() ? "A " : "An ") + storm.place.verb();
    }

    private static String whatElse(Burst storm) {
        String alike = storm.fromOplog ? "a client with retryable writes off" : "a fast loop of single writes";
        return "In the past, " + (storm.place.delete() ? "the TTL monitor or " : "") + alike + " looks the same as "
                + (storm.place.delete() ? "a " : "an ") + storm.place.verb() + ".";
    }

    private static String whyUncaught(Burst storm) {
        return "The application is not known: "
                + (storm.crowdedOut
                        ? "more multi-document writes were running than the agent lists."
                        : "the write was not caught running.")
                + " The shard's slow-query log names it.";
    }

    private static Confirm confirm(Burst storm) {
        Namespace namespace = storm.place.subject();
        return storm.ended
                ? Confirm.on(namespace)
                        .code(
                                ".aggregate([{$collStats: {latencyStats: {histograms: true}}}, {$project: {shard: 1, slowestWrites: {$last: \"$latencyStats.writes.histogram\"}}}])")
                : Confirm.of("db.currentOp({ns: ")
                        .name(namespace)
                        .code(storm.place.delete() ? ", \"command.limit\": 0})" : ", \"command.multi\": true})");
    }
}
