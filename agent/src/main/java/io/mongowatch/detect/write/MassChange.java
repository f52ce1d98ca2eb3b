package io.mongowatch.detect.write;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_COUNT;
import static io.mongowatch.finding.EvidenceKeys.DOCUMENT_RATE;
import static io.mongowatch.finding.EvidenceKeys.FIELDS;
import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.OPERATION;
import static io.mongowatch.finding.EvidenceKeys.RUNNING;
import static io.mongowatch.finding.EvidenceKeys.SECONDS_REMAINING;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Reading;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.Expiry;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * Follows each {@link Pass} of deletes, or of updates to one field. It fires when one has reached its share of the
 * collection within about half an hour, at five times the pace that came before it, and has hardly written any document
 * twice. Ordinary traffic repeats documents or is slower, and what was inserted lately is taken off, so a queue or an
 * import does not count. Deletes that the log or the counters show to be the TTL monitor's are only context. One that
 * is already reported is left to {@link FanoutStorm} or {@link DataLoss}. It stays listed for some minutes after it ends.
 */
public final class MassChange extends Detector {
    private static final Threshold SHARE =
            new Threshold("min_share", RATIO, 0.3, "Reported from this share of a collection's documents.");
    private static final Threshold DOCUMENTS =
            new Threshold("min_documents", COUNT, 20_000, "Fewer changed documents are not reported.");
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 300, "How long it stays listed after it ends.");
    private static final Metric CHANGED =
            Metric.of("mass_changed_documents", "Documents changed by all the mass changes that are listed.");

    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "mass_change", "Much of a collection changed", DetectorSpec.Scope.COLLECTION)
            .sees(
                    "A migration or purge that rewrites or deletes a large share of a collection by any means, with its progress and its finish time.")
            .cannotSee(
                    "One that takes over about three hours for the whole collection, or whose field is being updated as fast by ordinary traffic. The finish time assumes that it will reach every document.")
            .remedy("If nobody meant this, stop the application and note when it began. Restore to that time in another"
                    + " deployment, never over live data. If it is meant, watch the replication lag, and announce the next"
                    + " with an expect rule.")
            .needs(WriteBatch.class, CollectionStats.class)
            .uses(Removals.Find.class, Removals.class, Expiry.class, MemberStatus.class, CounterReset.class)
            .warmup(ofSeconds(10))
            .thresholds(SHARE, DOCUMENTS, LISTED)
            .metrics(CHANGED)
            .sizedBy(DOCUMENT_COUNT)
            .blames((finding, shape) -> !finding.course().paused()
                    && !finding.has(CAUSE)
                    && (finding.get(OPERATION).equals(Optional.of("delete"))
                            ? shape.verb() == Shape.Verb.DELETE
                            : Blame.updatesCulprit(finding, shape)))
            .build();

    private static final String EXPIRY_REMEDY = "Nothing, if these documents were meant to expire. If the collection's"
            + " TTL index or its expireAfterSeconds is new, check that it is right.";

    /** Writes at random repeat twice this share by the time they number three tenths of the documents. */
    private static final double MAX_REPEATS = 0.07;

    /** Sampling keeps or drops a whole batch of inserts, so its count of an import can be far too low. */
    private static final double SAMPLED_INSERTS_MARGIN = 2;

    private static final double ORDINARY_REPEATS = 0.25;
    private static final double ABOVE_USUAL = 5;
    private static final int WINDOW_SECONDS = 1800;
    private static final long RESTING_MILLIS = 20_000;
    /** A storm can be explained only some seconds after its end, and has the first say. */
    private static final Duration HELD = ofSeconds(20);

    private static final double SEARCHED_EVERY_SECONDS = 8;

    /** A sampled count of deletes is this far from the server's own at most. */
    private static final double COUNT_MARGIN = 1.25;

    private final BurstOrigin origin = new BurstOrigin(memory);
    private final SubjectMap<Pass.Kind, Pass> passes = memory.map(pass -> Pass.SIZE_BYTES);
    private final SubjectMap<Namespace, RateWindow> inserts = memory.cache(window -> RateWindow.BYTES);

    public MassChange() {
        super(SPEC);
        on(WriteBatch.class, this::take);
        on(MemberStatus.class, (member, assessment) -> origin.take(member));
        on(CounterReset.class, (reset, assessment) -> origin.take(reset));
        on(
                Removals.class,
                (removals, assessment) -> passes.find(
                                new Pass.Kind(removals.probe().subject(), true, ""))
                        .filter(pass -> pass.startMillis == removals.probe().sinceMillis())
                        .ifPresent(pass -> {
                            pass.searchedMillis = assessment.now();
                            pass.expired = Math.max(pass.expired, removals.documents(Removals.Means.EXPIRY, 0));
                            pass.deletedByClients = removals.documents(Removals.Means.DELETE, 0);
                        }));
    }

    private void take(WriteBatch batch, Assessment assessment) {
        Write before = null;

        Pass pass = null;
        Write lastInsert = null;
        RateWindow inserted = null;
        for (Write write : batch.events()) {
            if (write.op() == Write.Op.INSERT) {
                if (inserted == null || !write.isLike(lastInsert)) {
                    inserted = inserts.touch(write.namespace(), () -> new RateWindow(WINDOW_SECONDS / 60));
                    lastInsert = write;
                }
                inserted.add(write.atMillis(), write.weight() == 1 ? 1 : SAMPLED_INSERTS_MARGIN * write.weight());
                continue;
            }
            if (before == null || !(write.isLike(before) || isOfSamePass(write, before))) {
                pass = isLargeEnough(write.namespace(), assessment)
                        ? passes.touch(
                                new Pass.Kind(
                                        write.namespace(),
                                        write.op() == Write.Op.DELETE,
                                        FieldPaths.root(write.largestPath())),
                                () -> new Pass(write.atMillis(), 0))
                        : null;
            }
            before = write;
            if (pass != null) {
                pass.take(write);
            }
        }
    }

    private static boolean isOfSamePass(Write write, Write before) {
        return before.op() == write.op()
                && before.namespace().equals(write.namespace())
                && before.largestPath().equals(write.largestPath());
    }

    /** A collection that is being emptied gets small, so the stream must still be followed when its statistics say so. */
    private boolean isLargeEnough(Namespace namespace, Assessment assessment) {
        return assessment.covers(namespace)
                && !namespace.isEncryptionState()
                && (passes.get(new Pass.Kind(namespace, true, "")) != null
                        || assessment
                                .read(CollectionStats.class, namespace)
                                .ifKnown()
                                .filter(stats -> stats.documents() < assessment.limit(DOCUMENTS, namespace))
                                .isEmpty());
    }

    @Override
    public void assess(Assessment assessment) {
        long streamed = assessment.streams().throughMillis();
        inserts.removeIf((namespace, window) -> window.isIdle(streamed));
        Map<Namespace, Verdict> verdicts = new HashMap<>();
        passes.entries()
                .forEach((kind, pass) ->
                        verdicts.merge(kind.subject(), follow(kind, pass, streamed, assessment), Verdict::and));
        assessment
                .metrics()
                .put(
                        CHANGED,
                        passes.values().stream()
                                .filter(pass -> pass.reported)
                                .mapToDouble(pass -> pass.documents)
                                .sum());
        assessment.eachCollection(verdicts.keySet(), namespace -> {
            Verdict verdict = verdicts.getOrDefault(namespace, Verdict.CLEAR);
            return verdict.firing().isEmpty()
                            && !assessment.openFindings(namespace).isEmpty()
                            && assessment.runningSeconds() < assessment.limit(LISTED, namespace)
                    ? Verdict.warming("its change may still be running")
                    : verdict;
        });
    }

    private Verdict follow(Pass.Kind kind, Pass pass, long streamed, Assessment assessment) {
        Namespace namespace = kind.subject();
        if (streamed - pass.lastMillis > 1000 * Math.max(HELD.toSeconds() * 2.0, assessment.limit(LISTED, namespace))) {
            passes.remove(kind);
            return Verdict.CLEAR;
        }
        pass.startAtSurge();
        double least = assessment.limit(DOCUMENTS, namespace);
        Reading<CollectionStats> stats = assessment.read(CollectionStats.class, namespace);
        stats.ifKnown()
                .ifPresent(known -> pass.outOf = Math.max(
                        pass.outOf,
                        known.documents()
                                + (kind.delete() && known.atMillis() >= pass.lastMillis ? pass.documents : 0)));
        boolean repeats = !kind.delete() && pass.documents >= least / 10 && pass.repeats() > ORDINARY_REPEATS;
        boolean promising = pass.documents >= pass.outOf * assessment.limit(SHARE, namespace) / 3;
        if (repeats
                || (!pass.reported && pass.seconds() > WINDOW_SECONDS * (promising ? 2 : 1))
                || (pass.reported && pass.documents > 2 * pass.outOf)) {
            passes.put(kind, new Pass(pass.lastMillis, pass.perSecond()));
            return Verdict.CLEAR;
        }
        if (pass.documents < least && !assessment.isOpen(id(kind))) {
            return Verdict.CLEAR;
        }
        return stats.judge(known -> judge(kind, pass, known, streamed, assessment));
    }

    private Verdict judge(Pass.Kind kind, Pass pass, CollectionStats stats, long streamed, Assessment assessment) {
        Namespace namespace = kind.subject();
        double inserted = inserts.find(namespace)
                .map(window -> window.sum(streamed + 60_000, WINDOW_SECONDS))
                .orElse(0.0);
        double unusual = pass.documents - inserted - pass.usualPerSecond * pass.seconds();
        boolean mass = unusual
                        >= Math.max(
                                assessment.limit(DOCUMENTS, namespace), assessment.limit(SHARE, namespace) * pass.outOf)
                && pass.perSecond() >= ABOVE_USUAL * pass.usualPerSecond
                && (kind.delete() || pass.repeats() <= MAX_REPEATS);
        pass.leftToOther |= !pass.reported
                && (assessment.isReportedAs("fanout_storm", namespace)
                        || (kind.delete() && Emptying.isReported(namespace, assessment)));
        boolean found = pass.reported || (mass && !pass.leftToOther);
        if (found && kind.delete()) {
            seekExpiry(pass, stats, assessment);
        }
        Verdict verdict = assessment.when(id(kind), found, HELD, streamed, () -> diagnose(kind, pass, streamed));
        if (!verdict.firing().isEmpty()
                && kind.delete()
                && !assessment.isOpen(id(kind))
                && awaitsOthers(kind, pass, assessment)) {
            return Verdict.warming("its deletes may be emptying it");
        }
        pass.reported |= !verdict.firing().isEmpty();
        return verdict;
    }

    /** A storm that has waited for a loss gets a few seconds more to be listed. */
    private static boolean awaitsOthers(Pass.Kind kind, Pass pass, Assessment assessment) {
        return !pass.isExpiry()
                && Emptying.isAwaited(
                        kind.subject(), pass.documents, pass.seconds(), pass.lastMillis + 4000, assessment);
    }

    /**
     * The log names the collection of a slow expiry. The monitor's counter covers a whole shard, so it counts only if
     * the collection has a TTL index or the two figures agree.
     */
    private void seekExpiry(Pass pass, CollectionStats stats, Assessment assessment) {
        if (assessment.secondsSince(pass.searchedMillis) >= SEARCHED_EVERY_SECONDS * (pass.reported ? 8 : 1)
                && pass.searchedMillis < pass.lastMillis + RESTING_MILLIS) {
            assessment.askForDetail(new Removals.Find(stats.namespace(), pass.startMillis));
        }
        double counted = origin.expired(stats, pass.startMillis, pass.seconds());
        boolean expires = assessment
                .read(Expiry.class, stats.namespace())
                .ifKnown()
                .filter(expiry -> !expiry.indexes().isEmpty())
                .isPresent();
        if (counted >= pass.documents / COUNT_MARGIN && (expires || counted <= pass.documents * COUNT_MARGIN)) {
            pass.expired = pass.documents;
        }
    }

    private static FindingId id(Pass.Kind kind) {
        return SPEC.id(kind.subject(), kind.delete(), kind.root());
    }

    private static String whatWasDone(Pass.Kind kind, boolean expiry) {
        if (kind.delete()) {
            return expiry ? "had expired and were deleted by the TTL monitor" : "were deleted";
        }
        return kind.root().isEmpty() ? "were replaced" : "had " + FieldPaths.sayable(kind.root()) + " rewritten";
    }

    private static Diagnosis diagnose(Pass.Kind kind, Pass pass, long streamed) {
        double share = Math.min(1, pass.documents / Math.max(1, pass.outOf));
        boolean running = streamed - pass.lastMillis < RESTING_MILLIS;
        OptionalDouble left = running && share < 1 && !pass.isExpiry()
                ? OptionalDouble.of(Math.rint((pass.outOf - pass.documents) / pass.perSecond()))
                : OptionalDouble.empty();
        boolean expiry = kind.delete() && pass.isExpiry();
        String field = FieldPaths.sayable(kind.root());
        return SPEC.diagnose(id(kind), expiry ? INFO : WARNING)
                .in(kind.subject())
                .alerts(AlertRule.WHEN_UNPRECEDENTED)
                .since(pass.startMillis)
                .paused(!running)
                .endsAs(Outcome.FINISHED)
                .summary(COUNT.format(pass.documents) + " documents of " + kind.subject() + ", " + RATIO.format(share)
                        + " of them, "
                        + whatWasDone(kind, expiry)
                        + " in " + SECONDS.format(Math.rint(pass.seconds()))
                        + (left.isPresent()
                                ? "; at this pace the rest follow in about " + SECONDS.format(left.getAsDouble()) + "."
                                : "."))
                .culprit(expiry ? "TTL monitor" : field)
                .remedy(expiry ? EXPIRY_REMEDY : SPEC.remedy())
                .headline(DOCUMENT_COUNT, pass.documents)
                .with(MEASURED_SHARE, share)
                .with(FIELDS, kind.root().isEmpty() ? List.of() : List.of(kind.root()))
                .with(OPERATION, kind.delete() ? "delete" : "update")
                .with(CAUSE, expiry ? "ttl" : "")
                .with(NOTE, expiry ? "No application sent these deletes." : "")
                .with(DOCUMENT_RATE, pass.perSecond())
                .with(SECONDS_REMAINING, left)
                .with(RUNNING, running)
                .confirmedBy(Confirm.on(kind.subject()).code(".estimatedDocumentCount()"));
    }
}
