package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.OPERATION;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.write.BulkWrites;
import io.mongowatch.ledger.write.LongRun;
import io.mongowatch.ledger.write.Place;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Expiry;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Reads each run of deletes, or of updates to one field, whatever operations make it.
 *
 * <p>Fires when a run has reached 20,000 documents and 30% of its collection within about half an hour, at five times
 * the pace before it, and has hardly written any document twice. Recent inserts are taken off, so a queue or an import
 * does not count. Deletes by the TTL monitor are only context. It waits 20 seconds, and leaves a run that
 * {@link FanoutStorm} or {@link DataLoss} reports to them.
 *
 * <p>Clears when five minutes have passed since the run ended. One that keeps returning to documents, or goes round the
 * collection twice, clears as ordinary traffic. After a restart, a run that goes on keeps its finding and its count.
 */
public final class MassChange extends Detector {
    private static final Threshold SHARE =
            new Threshold("min_share", RATIO, 0.3, "Reported from this share of a collection's documents.");
    private static final Threshold DOCUMENTS = BulkWrites.LONG_RUN_DOCUMENTS;
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 300, "How long it stays listed after it ends.");
    private static final Metric CHANGED =
            Metric.of("mass_changed_documents", "Documents changed by all the mass changes that are listed.");

    private static final DetectorSpec SPEC = DetectorSpec.of(
                    BulkWrites.LONG_RUN_JUDGE, "Much of a collection changed", DetectorSpec.Scope.COLLECTION)
            .sees("A migration or purge that rewrites or deletes a large share of a collection by any"
                    + " means, with its progress and its finish time.")
            .cannotSee("One that takes over about three hours for the whole collection, or whose field is being"
                    + " updated as fast by ordinary traffic. The finish time assumes that it will reach every"
                    + " document.")
            .remedy("If nobody meant this, stop the application and note when it began. Restore to that time in another"
                    + " deployment, never over live data. If it is meant, watch the replication lag, and announce the"
                    + " next with an expect rule.")
            .needs(WriteBatch.class, CollectionStats.class)
            .uses(Removals.Find.class, Removals.class, Expiry.class, MemberStatus.class, CounterReset.class)
            .judges(BulkWrites.SPEC)
            .warmup(ofSeconds(10))
            .window(
                    (open, assessment) ->
                            assessment.limit(LISTED, open.subject().namespace()),
                    "its change may still be running")
            .thresholds(SHARE, DOCUMENTS, LISTED)
            .metrics(CHANGED)
            .sizedBy(DOCUMENT_COUNT)
            .blames((finding, shape) -> !finding.course().paused()
                    && !finding.has(CAUSE)
                    && (finding.get(OPERATION).equals(Optional.of("delete"))
                            ? shape.verb() == Shape.Verb.DELETE
                            : Blame.updatesCulprit(finding, shape)))
            .build();

    /** Writes at random repeat twice this share by the time they number three tenths of the documents. */
    private static final double MAX_REPEATS = 0.07;

    private static final double ORDINARY_REPEATS = 0.25;
    private static final double ABOVE_USUAL = 5;

    /** A storm can be explained only some seconds after its end, and has the first say. */
    private static final Duration HELD = ofSeconds(20);

    /** A storm that has waited for a loss gets this much longer to be listed. */
    private static final double STORM_GRACE_SECONDS = 4;

    private final SubjectMap<Place, Change> changes = memory.map(change -> Change.SIZE_BYTES);

    public MassChange() {
        super(SPEC);
        on(
                Removals.class,
                (removals, assessment) -> changes.find(
                                Place.deletesOf(removals.probe().subject()))
                        .ifPresent(change -> change.logged(removals, assessment.now())));
    }

    @Override
    public void assess(Assessment assessment) {
        long streamed = assessment.streams().throughMillis();
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        BulkWrites bulk = assessment.ledger(BulkWrites.SPEC);
        bulk.longRuns().forEach(run -> verdicts.merge(run.subject(), follow(run, streamed, assessment), Verdict::and));
        changes.removeIf((place, change) -> !bulk.follows(change.run));
        double changed = changes.values().stream()
                .filter(change -> change.reported)
                .mapToDouble(change -> change.run.documents())
                .sum();
        assessment.metrics().put(CHANGED, changed);
        Each.collection(assessment, verdicts.keySet(), namespace -> verdicts.getOrDefault(namespace, Verdict.CLEAR));
    }

    private Verdict follow(LongRun run, long streamed, Assessment assessment) {
        Namespace namespace = run.subject();
        double keptSeconds = Math.max(HELD.toSeconds() * 2.0, assessment.limit(LISTED, namespace));
        if (streamed - run.lastMillis() > 1000 * keptSeconds) {
            assessment.ledger(BulkWrites.SPEC).forget(run);
            return Verdict.CLEAR;
        }
        if (!isReported(run)) {
            Optional<Change> resumed = assessment.findings().find(id(run)).flatMap(open -> Change.resumed(open, run));
            resumed.ifPresent(change -> changes.put(run.place(), change));
        }
        boolean reported = isReported(run);
        if (!reported) {
            run.startAtSurge();
        }
        if (isOrdinary(run, reported, assessment)) {
            assessment.ledger(BulkWrites.SPEC).takeForUsual(run);
            return Verdict.CLEAR;
        }
        if (!reported && run.documents() < assessment.limit(DOCUMENTS, namespace)) {
            return Verdict.CLEAR;
        }
        Change change = changeOf(run).orElseGet(() -> new Change(run));
        changes.put(run.place(), change);
        return assessment
                .read(CollectionStats.class, namespace)
                .judge(stats -> judge(change, stats, streamed, assessment));
    }

    private Optional<Change> changeOf(LongRun run) {
        return changes.find(run.place()).filter(change -> change.isOf(run));
    }

    private boolean isReported(LongRun run) {
        return changeOf(run).filter(change -> change.reported).isPresent();
    }

    /** Ordinary traffic comes back to documents, is too slow to reach the share in time, or goes round and round. */
    private static boolean isOrdinary(LongRun run, boolean reported, Assessment assessment) {
        if (run.documents() >= assessment.limit(DOCUMENTS, run.subject()) / 10 && run.repeats() > ORDINARY_REPEATS) {
            return true;
        }
        boolean promising = run.documents() >= run.outOf() * assessment.limit(SHARE, run.subject()) / 3;
        return reported
                ? run.documents() > 2 * run.outOf()
                : run.seconds() > BulkWrites.LONG_RUN_SECONDS * (promising ? 2 : 1);
    }

    private static boolean isMass(LongRun run, long streamed, Assessment assessment) {
        Namespace namespace = run.subject();
        double inserted = assessment.ledger(BulkWrites.SPEC).inserted(namespace, streamed);
        double unusual = run.documents() - inserted - run.usualPerSecond() * run.seconds();
        return unusual >= assessment.limit(DOCUMENTS, namespace)
                && unusual >= assessment.limit(SHARE, namespace) * run.outOf()
                && run.perSecond() >= ABOVE_USUAL * run.usualPerSecond()
                && run.repeats() <= MAX_REPEATS;
    }

    private static Verdict judge(Change change, CollectionStats stats, long streamed, Assessment assessment) {
        LongRun run = change.run;
        boolean delete = run.place().delete();
        change.leftToOther |= assessment.findings().isReportedAs("fanout_storm", run.subject())
                || (delete && Emptying.isReported(run.subject(), assessment));
        boolean found = change.reported || (!change.leftToOther && isMass(run, streamed, assessment));
        if (found && delete) {
            change.seekExpiry(stats, assessment);
        }
        FindingId id = id(run);
        boolean awaited = delete && !change.isExpiry() && Emptying.isAwaited(run, STORM_GRACE_SECONDS, assessment);
        return assessment.when(id, found, awaited ? Emptying.UNTIL_JUDGED : HELD, streamed, () -> {
            change.reported = true;
            return change.describe(SPEC.diagnose(id, change.isExpiry() ? INFO : WARNING), streamed, assessment);
        });
    }

    private static FindingId id(LongRun run) {
        return SPEC.id(run.subject(), run.place().delete(), run.place().root());
    }
}
