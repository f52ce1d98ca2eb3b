package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.EvidenceKeys.SECONDS_REMAINING;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.signal.SubjectMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;

/**
 * Lists each running reshard as context. It is a warning when the reshard is aborting, lacks disk, or has made no
 * progress for the stall time; the server's five-minute minimum wait and index builds are no stall. It is critical when
 * writes stay blocked. Time is counted up to the last poll, so that a blind agent sees no stall. Its episode ends as committed
 * at once, or as aborted some minutes after an abort or as soon as a retry begins.
 */
public final class Reshard extends Detector {
    private static final Threshold STALL =
            new Threshold("stalled_after", SECONDS, 120, "Time without progress that counts as a stall.");
    private static final Threshold BLOCKED =
            new Threshold("blocked_after", SECONDS, 10, "Critical when writes stay blocked for longer.");
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 300, "How long an aborted reshard stays listed.");
    private static final Metric COPIED =
            Metric.perCollection("reshard_copied_ratio", "The share of documents that a running reshard has copied.");
    private static final DetectorSpec SPEC = DetectorSpec.of("reshard", "Reshard", DetectorSpec.Scope.COLLECTION)
            .sees(
                    "A reshard's phase and progress, and one that is stalled, aborted, short of disk or blocking writes; and whether it committed, with the new key.")
            .cannotSee(
                    "The outcome of one that ended while no agent ran, once 300 later entries have followed it in the changelog.")
            .remedy(
                    "Leave it running; it goes on even if its client has timed out. Until it commits, it can be aborted safely, which discards the copy.")
            .needs(Reshards.class)
            .uses(Catalog.class)
            .thresholds(STALL, BLOCKED, LISTED)
            .metrics(COPIED)
            .build();

    private static final EvidenceKey<String> PHASE = EvidenceKey.text("phase");
    private static final EvidenceKey<Double> BLOCKED_SECONDS = EvidenceKey.amount("blocked_seconds", SECONDS);
    private static final EvidenceKey<Double> COPIED_RATIO = EvidenceKey.amount("copied_ratio", RATIO);
    private static final EvidenceKey<String> NEW_KEY = EvidenceKey.text("shard_key");
    private static final EvidenceKey<Boolean> ABORTABLE = EvidenceKey.flag("abortable");
    private static final EvidenceKey<String> STUCK = EvidenceKey.text("stuck_shards");
    private static final int MAX_SHARDS_NAMED = 5;
    private static final List<String> PHASES =
            List.of("initializing", "preparing-to-donate", "cloning", "applying", "blocking-writes", "committing");
    /** The server's default for the shortest time that a reshard may take. */
    private static final double MINIMUM_SECONDS = 300;

    private static final double MINIMUM_WAIT_SECONDS = MINIMUM_SECONDS + 60;

    /** The server's estimate is the elapsed time scaled by the work left, so it only rises while nothing moves. */
    private static final double ESTIMATE_STANDS_SECONDS = 10;

    private final SubjectMap<Namespace, Progress> watched = memory.map(progress -> 128);

    /** The time of the last commit that was reported for each collection. */
    private final SubjectMap<Namespace, Long> reportedMillis = memory.cache(at -> 16);

    /** When a reshard was first seen, last moved, and last let writes through. */
    private record Progress(
            Reshards.Running last, long firstMillis, long movedMillis, long unblockedMillis, double diskShortBytes) {
        Progress next(Reshards.Running now, long atMillis) {
            boolean moved = !now.phase().equals(last.phase()) || now.progress() != last.progress();
            return new Progress(
                    now,
                    firstMillis,
                    moved ? atMillis : movedMillis,
                    blocksWrites(last) ? unblockedMillis : atMillis,
                    now.diskShortBytes().orElse(diskShortBytes));
        }
    }

    public Reshard() {
        super(SPEC);
    }

    private static boolean blocksWrites(Reshards.Running reshard) {
        return reshard.phase().equals("blocking-writes") || reshard.phase().equals("committing");
    }

    @Override
    public void assess(Assessment assessment) {
        assessment.judge(Subject.CLUSTER, assessment.read(Reshards.class).judge(reshards -> {
            Map<Namespace, Diagnosis> found = new HashMap<>();
            reshards.aborted()
                    .forEach(aborted -> afterAbort(aborted, reshards, assessment)
                            .ifPresent(listed -> found.put(aborted.namespace(), listed)));
            reshards.committed()
                    .forEach(commit -> afterCommit(commit, reshards, assessment)
                            .ifPresent(listed -> found.put(commit.namespace(), listed)));
            watched.removeIf((namespace, progress) -> reshards.running().stream()
                    .noneMatch(running -> running.namespace().equals(namespace)));
            for (Reshards.Running running : reshards.running()) {
                Progress progress = watched.find(running.namespace())
                        .orElseGet(() -> first(running, reshards.atMillis(), assessment))
                        .next(running, reshards.atMillis());
                watched.put(running.namespace(), progress);
                assessment.metrics().put(COPIED, running.copiedRatio(), running.namespace());
                found.put(running.namespace(), running(progress, reshards.atMillis(), assessment));
            }
            Each.collection(
                    assessment,
                    found.keySet(),
                    namespace -> Optional.ofNullable(found.get(namespace))
                            .map(Verdict::firing)
                            .orElse(Verdict.CLEAR));
            return Verdict.CLEAR;
        }));
    }

    /** An aborted reshard stays listed, unless a retry has begun. Its episode then ends at once, so that the retry has its own. */
    private static Optional<Diagnosis> afterAbort(Reshards.Aborted aborted, Reshards reshards, Assessment assessment) {
        Namespace namespace = aborted.namespace();
        boolean retried = reshards.running().stream()
                        .anyMatch(running -> running.namespace().equals(namespace)
                                && !running.phase().equals("aborting"))
                || reshards.committed().stream()
                        .anyMatch(commit ->
                                commit.namespace().equals(namespace) && commit.atMillis() > aborted.atMillis());
        if (!retried && isListed(aborted, assessment)) {
            return Optional.of(aborted(namespace));
        }
        assessment
                .openFinding(SPEC.id(namespace))
                .filter(open -> isAborted(open) ? retried : open.startedMillis() < aborted.atMillis())
                .ifPresent(open -> assessment.conclude(aborted(namespace)));
        return Optional.empty();
    }

    private static boolean isAborted(OpenFinding open) {
        return open.diagnosis().course().outcome() == Outcome.ABORTED;
    }

    /** Ends the episode of a reshard that has committed. One that came and went between two polls is listed for a round first. */
    private Optional<Diagnosis> afterCommit(Reshards.Committed commit, Reshards reshards, Assessment assessment) {
        Namespace namespace = commit.namespace();
        if (reportedMillis
                .find(namespace)
                .filter(reported -> reported >= commit.atMillis())
                .isPresent()) {
            return Optional.empty();
        }
        Optional<OpenFinding> open = assessment.openFinding(SPEC.id(namespace));
        boolean superseded = reshards.aborted().stream()
                .anyMatch(aborted -> aborted.namespace().equals(namespace) && aborted.atMillis() > commit.atMillis());
        boolean running =
                reshards.running().stream().anyMatch(each -> each.namespace().equals(namespace));
        if (open.isEmpty()) {
            return Optional.of(committed(commit))
                    .filter(unused -> !superseded
                            && !running
                            && assessment.secondsSince(commit.atMillis()) < assessment.runningSeconds());
        }
        boolean itsOwn = open.get().startedMillis() <= commit.atMillis()
                || (!running
                        && !superseded
                        && Set.of("committing", "committed")
                                .contains(open.get().diagnosis().culprit()));
        if (itsOwn && !isAborted(open.get())) {
            assessment.conclude(committed(commit));
            reportedMillis.put(namespace, commit.atMillis());
        }
        return Optional.empty();
    }

    private static boolean isListed(Reshards.Aborted aborted, Assessment assessment) {
        return assessment.secondsSince(aborted.atMillis()) < assessment.limit(LISTED, aborted.namespace())
                && assessment
                        .read(Catalog.class)
                        .ifKnown()
                        .filter(catalog -> catalog.rulesOut(aborted.namespace()))
                        .isEmpty();
    }

    /** One that an earlier run found stuck at the same place has been stuck all along. */
    private static Progress first(Reshards.Running running, long atMillis, Assessment assessment) {
        long stuckMillis = assessment
                .openFinding(SPEC.id(running.namespace()))
                .map(OpenFinding::diagnosis)
                .filter(before -> before.severity() != INFO
                        && before.get(PHASE).equals(Optional.of(running.phase()))
                        && before.get(COPIED_RATIO).equals(Optional.of(running.copiedRatio())))
                .map(before -> atMillis
                        - 1000
                                * (1
                                        + (long) assessment.limit(
                                                before.severity() == CRITICAL ? BLOCKED : STALL, running.namespace())))
                .orElse(atMillis);
        return new Progress(running, atMillis, stuckMillis, stuckMillis, 0);
    }

    /** The wait falls in applying or, on newer servers, at the end of cloning. */
    private static boolean isInMinimumWait(Progress progress, long atMillis) {
        Reshards.Running reshard = progress.last();
        boolean done = reshard.phase().equals("applying")
                ? reshard.caughtUp()
                : reshard.phase().equals("cloning") && reshard.copiedRatio() >= 0.99;
        return done && elapsedSeconds(progress, atMillis) < MINIMUM_WAIT_SECONDS;
    }

    private static double elapsedSeconds(Progress progress, long atMillis) {
        return progress.last().elapsedSeconds().orElse((atMillis - progress.firstMillis()) / 1000.0);
    }

    private static OptionalDouble secondsRemaining(Progress progress, long atMillis) {
        if (isInMinimumWait(progress, atMillis)) {
            double left = MINIMUM_SECONDS - elapsedSeconds(progress, atMillis);
            return left > 0 && progress.last().elapsedSeconds().isPresent()
                    ? OptionalDouble.of(left)
                    : OptionalDouble.empty();
        }
        boolean moving = (atMillis - progress.movedMillis()) / 1000.0 <= ESTIMATE_STANDS_SECONDS;
        return moving ? progress.last().secondsRemaining() : OptionalDouble.empty();
    }

    private static Diagnosis running(Progress progress, long atMillis, Assessment assessment) {
        Reshards.Running reshard = progress.last();
        Namespace namespace = reshard.namespace();
        String phase = reshard.phase();
        double idle = (atMillis - progress.movedMillis()) / 1000.0;
        double blocked = blocksWrites(reshard)
                ? Math.max(
                        (atMillis - progress.unblockedMillis()) / 1000.0,
                        reshard.blockedSeconds().orElse(0))
                : 0;
        Severity severity = WARNING;
        String stuck = "";
        String state;
        if (blocked > assessment.limit(BLOCKED, namespace)) {
            severity = CRITICAL;
            state = "has blocked writes for " + SECONDS.format(blocked);
        } else if (phase.equals("aborting")) {
            state = "is being aborted";
        } else if (progress.diskShortBytes() > 0) {
            state = "needs " + BYTES.format(progress.diskShortBytes()) + " more free disk on a recipient";
        } else if (idle > assessment.limit(STALL, namespace)
                && !isInMinimumWait(progress, atMillis)
                && !reshard.buildingIndexes()) {
            stuck = reshard.slowestShards().stream().limit(MAX_SHARDS_NAMED).collect(joining(", "));
            state = "has made no progress in " + phase + " for " + SECONDS.format(idle)
                    + (stuck.isEmpty() ? "" : ", and is furthest behind on " + stuck);
        } else if (reshard.buildingIndexes()) {
            severity = INFO;
            state = "is building its indexes";
        } else if (isInMinimumWait(progress, atMillis)) {
            severity = INFO;
            state = "has copied its documents, and waits out the server's minimum duration, five minutes by default";
        } else {
            severity = INFO;
            state = "is in " + phase + " with " + RATIO.format(reshard.copiedRatio()) + " copied";
        }
        boolean committing = phase.equals("committing");
        boolean abortable = !committing && !phase.equals("aborting");
        Diagnosis.Builder finding = SPEC.diagnose(SPEC.id(namespace), severity)
                .in(namespace)
                .summary("The reshard of " + namespace + " " + state
                        + (abortable
                                ? "; it can still be aborted."
                                : committing ? "; it is committing and can no longer be aborted." : "."))
                .culprit(phase)
                .endsAs(phase.equals("aborting") ? Outcome.ABORTED : committing ? Outcome.COMMITTED : Outcome.FINISHED)
                .with(PHASE, phase)
                .headline(COPIED_RATIO, reshard.copiedRatio())
                .with(SECONDS_REMAINING, secondsRemaining(progress, atMillis))
                .with(STUCK, stuck)
                .with(ABORTABLE, abortable)
                .chart(new Chart.Phases("Reshard", PHASES, phase, reshard.copiedRatio()));
        if (blocksWrites(reshard)) {
            finding.headline(BLOCKED_SECONDS, blocked);
        }
        if (severity != INFO && abortable) {
            finding.remedy((progress.diskShortBytes() > 0
                            ? "Add disk to the recipients."
                            : "Look for a lagging or unreachable shard, and read its primary's log.")
                    + (severity == CRITICAL ? " To let writes through now, abort it" : " If it cannot go on, abort it")
                    + ", which discards the copy: db.adminCommand({" + reshard.abortCommand() + ": "
                    + Confirm.quote(namespace.toString()) + "})");
        } else if (severity == CRITICAL) {
            finding.remedy(
                    "There is no way back. Bring back the shard or config server that the commit is waiting for.");
        }
        return finding.confirmedBy(Confirm.of("db.getSiblingDB(\"config\").reshardingOperations.find({ns: ")
                .name(namespace)
                .code("})"));
    }

    private static Diagnosis committed(Reshards.Committed commit) {
        Namespace namespace = commit.namespace();
        return SPEC.diagnose(SPEC.id(namespace), INFO)
                .in(namespace)
                .summary("The reshard of " + namespace + " committed"
                        + (commit.key().isEmpty() ? "." : "; its key is now " + commit.key() + "."))
                .culprit("committed")
                .endsAs(Outcome.COMMITTED)
                .with(PHASE, "committed")
                .with(NEW_KEY, commit.key())
                .headline(COPIED_RATIO, 1)
                .with(ABORTABLE, false)
                .remedy("Nothing is left to do. Queries that lack the new key now go to every shard.")
                .confirmedBy(lastTransitions(namespace));
    }

    private static Confirm lastTransitions(Namespace namespace) {
        return Confirm.of("db.getSiblingDB(\"config\").changelog.find({what: /^resharding/, ns: ")
                .name(namespace)
                .code("}).sort({time: -1}).limit(5)");
    }

    private static Diagnosis aborted(Namespace namespace) {
        return SPEC.diagnose(SPEC.id(namespace), WARNING)
                .in(namespace)
                .summary("The reshard of " + namespace + " was aborted; the collection keeps its old key.")
                .culprit("aborted")
                .alerts(AlertRule.AT_ONCE)
                .paused(true)
                .endsAs(Outcome.ABORTED)
                .with(PHASE, "aborted")
                .headline(COPIED_RATIO, 0)
                .with(ABORTABLE, false)
                .remedy(
                        "Find the reason in the config server's log, and mend it before starting again. Nothing was changed.")
                .confirmedBy(lastTransitions(namespace));
    }
}
