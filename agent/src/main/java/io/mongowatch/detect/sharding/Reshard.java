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
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.signal.SubjectMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Reads each running reshard's phase and progress, and the changelog's record of how it ended.
 *
 * <p>Fires when a reshard runs, as context. It is a warning if the reshard is aborting, lacks disk, or has not moved
 * for two minutes. Index builds and the server's five-minute minimum wait are no stall, and nor is time in which the
 * agent was blind.
 *
 * <p>Is critical when writes stay blocked for over 10 seconds.
 *
 * <p>Clears when it commits. After an abort it clears in five minutes, or as soon as a retry begins.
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
            .sees("A reshard's phase and progress, and one that is stalled, aborted, short of disk or "
                    + "blocking writes; and whether it committed, with the new key.")
            .cannotSee("The outcome of one that ended while no agent ran, once 300 later entries have followed it "
                    + "in the changelog.")
            .remedy("Leave it running; it goes on even if its client has timed out. Until it commits, it can be "
                    + "aborted safely, which discards the copy.")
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

    private final SubjectMap<Namespace, ReshardProgress> watched = memory.map(progress -> 128);

    /** The time of the last commit that was reported for each collection. */
    private final SubjectMap<Namespace, Long> reportedMillis = memory.cache(at -> 16);

    public Reshard() {
        super(SPEC);
    }

    @Override
    public void assess(Assessment assessment) {
        Each.cluster(assessment, Reshards.class, reshards -> {
            Map<Namespace, Verdict> found = new HashMap<>();
            for (Reshards.Aborted aborted : reshards.aborted()) {
                afterAbort(aborted, reshards, assessment)
                        .ifPresent(listed -> found.put(aborted.namespace(), Verdict.firing(listed)));
            }
            for (Reshards.Committed commit : reshards.committed()) {
                afterCommit(commit, reshards, assessment)
                        .ifPresent(listed -> found.put(commit.namespace(), Verdict.firing(listed)));
            }
            watched.removeIf((namespace, progress) -> !isRunning(namespace, reshards));
            for (Reshards.Running running : reshards.running()) {
                ReshardProgress progress = watched.find(running.namespace())
                        .orElseGet(() -> first(running, reshards.atMillis(), assessment))
                        .next(running, reshards.atMillis());
                watched.put(running.namespace(), progress);
                assessment.metrics().put(COPIED, running.copiedRatio(), running.namespace());
                found.put(running.namespace(), Verdict.firing(running(progress, assessment)));
            }
            Each.collection(assessment, found.keySet(), namespace -> found.getOrDefault(namespace, Verdict.CLEAR));
            return Verdict.CLEAR;
        });
    }

    /** An aborted reshard stays listed. If a retry begins, its episode ends at once, so that the retry has its own. */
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
                .findings()
                .find(SPEC.id(namespace))
                .filter(open -> isAborted(open) ? retried : open.startedMillis() < aborted.atMillis())
                .ifPresent(open -> assessment.findings().conclude(aborted(namespace)));
        return Optional.empty();
    }

    private static boolean isRunning(Namespace namespace, Reshards reshards) {
        return reshards.running().stream()
                .anyMatch(running -> running.namespace().equals(namespace));
    }

    private static boolean isAborted(OpenFinding open) {
        return open.diagnosis().course().outcome() == Outcome.ABORTED;
    }

    /** Ends the episode of a committed reshard. One that came and went between two polls is first listed once. */
    private Optional<Diagnosis> afterCommit(Reshards.Committed commit, Reshards reshards, Assessment assessment) {
        Namespace namespace = commit.namespace();
        if (reportedMillis
                .find(namespace)
                .filter(reported -> reported >= commit.atMillis())
                .isPresent()) {
            return Optional.empty();
        }
        Optional<OpenFinding> open = assessment.findings().find(SPEC.id(namespace));
        boolean superseded = reshards.aborted().stream()
                .anyMatch(aborted -> aborted.namespace().equals(namespace) && aborted.atMillis() > commit.atMillis());
        boolean running = isRunning(namespace, reshards);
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
            assessment.findings().conclude(committed(commit));
            reportedMillis.put(namespace, commit.atMillis());
        }
        return Optional.empty();
    }

    private static boolean isListed(Reshards.Aborted aborted, Assessment assessment) {
        return assessment.secondsSince(aborted.atMillis()) < assessment.limit(LISTED, aborted.namespace())
                && !assessment.read(Catalog.class).shows(catalog -> catalog.rulesOut(aborted.namespace()));
    }

    /** One that an earlier run found stuck at the same place has been stuck all along. */
    private static ReshardProgress first(Reshards.Running running, long atMillis, Assessment assessment) {
        long stuckMillis = assessment
                .findings()
                .lastSaid(SPEC.id(running.namespace()))
                .filter(before -> before.severity() != INFO
                        && before.get(PHASE).equals(Optional.of(running.phase()))
                        && before.get(COPIED_RATIO).equals(Optional.of(running.copiedRatio())))
                .map(before -> assessment.limit(before.severity() == CRITICAL ? BLOCKED : STALL, running.namespace()))
                .map(limit -> atMillis - 1000 * (1 + limit.longValue()))
                .orElse(atMillis);
        return new ReshardProgress(running, atMillis, atMillis, stuckMillis, stuckMillis, 0);
    }

    private static Diagnosis running(ReshardProgress progress, Assessment assessment) {
        Reshards.Running reshard = progress.last();
        Namespace namespace = reshard.namespace();
        String phase = reshard.phase();
        double idle = progress.idleSeconds();
        double blocked = progress.blockedSeconds();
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
                && !progress.isInMinimumWait()
                && !reshard.buildingIndexes()) {
            stuck = reshard.slowestShards().stream().limit(MAX_SHARDS_NAMED).collect(joining(", "));
            state = "has made no progress in " + phase + " for " + SECONDS.format(idle)
                    + (stuck.isEmpty() ? "" : ", and is furthest behind on " + stuck);
        } else if (reshard.buildingIndexes()) {
            severity = INFO;
            state = "is building its indexes";
        } else if (progress.isInMinimumWait()) {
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
                .with(SECONDS_REMAINING, progress.secondsRemaining())
                .with(STUCK, stuck)
                .with(ABORTABLE, abortable)
                .chart(new Chart.Phases("Reshard", PHASES, phase, reshard.copiedRatio()));
        if (progress.blocksWrites()) {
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
                .remedy("Find the reason in the config server's log, and mend it before starting again. Nothing "
                        + "was changed.")
                .confirmedBy(lastTransitions(namespace));
    }
}
