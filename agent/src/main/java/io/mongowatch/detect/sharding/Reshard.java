package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.INFO;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Held;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Severity;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.sharding.Reshards;
import java.util.List;

/** Follows each reshard through its phases, and notices when one stops moving or keeps writes blocked. */
public final class Reshard implements Detector {
    private static final Threshold STALL =
            new Threshold("stalled_after", SECONDS, 120, "Time without progress that counts as a stall.");
    private static final Threshold BLOCKED =
            new Threshold("blocked_after", SECONDS, 10, "Critical when writes stay blocked for longer.");
    private static final Threshold LISTED =
            new Threshold("listed_for", SECONDS, 300, "How long an aborted reshard stays listed, up to ten minutes.");
    private static final Metric COPIED =
            Metric.perCollection("reshard_copied_ratio", "The share of documents that a running reshard has copied.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "reshard",
            "Reshard",
            "A reshard's phase and progress, and one that is stalled, aborted, short of disk or blocking writes.",
            "One that starts and commits between two polls, three seconds apart.",
            "Leave it running; it goes on even if its client has timed out. Until it commits, abortReshardCollection ends it safely and discards the copy.",
            List.of(Source.RESHARD),
            ofSeconds(0),
            List.of(STALL, BLOCKED, LISTED),
            List.of(COPIED),
            List.of());
    private static final List<String> PHASES =
            List.of("initializing", "preparing-to-donate", "cloning", "applying", "blocking-writes", "committing");
    /** The server's default minimum duration, with time to spare. */
    private static final double MINIMUM_WAIT_SECONDS = 360;

    private final Held held = new Held();
    private Reshards latest = new Reshards(0, List.of(), List.of());

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof Reshards reshards) {
            latest = reshards;
        }
    }

    @Override
    public void assess(Assessment round) {
        held.nextRound();
        latest.running().forEach(reshard -> round.report(running(reshard, round)));
        for (Reshards.Aborted aborted : latest.aborted()) {
            Namespace namespace = aborted.namespace();
            if (round.secondsSince(aborted.atMillis()) < round.limit(LISTED, namespace)
                    && round.inventory.collections().containsKey(namespace)
                    && latest.running().stream()
                            .noneMatch(reshard -> reshard.namespace().equals(namespace))) {
                round.report(SPEC.diagnose(WARNING, namespace)
                        .in(namespace)
                        .summary("The reshard of " + namespace + " was aborted; the collection keeps its old key.")
                        .culprit("aborted")
                        .text("phase", "aborted")
                        .amount("copied_ratio", 0, RATIO)
                        .flag("abortable", false)
                        .remedy(
                                "Find the reason in the config server's log, and mend it before starting again. Nothing was changed.")
                        .confirmedBy(Confirm.of("db.getSiblingDB(\"config\").changelog.find({what: /^resharding/, ns: ")
                                .name(namespace)
                                .code("}).sort({time: -1}).limit(5)")));
            }
        }
    }

    private Diagnosis running(Reshards.Running reshard, Assessment round) {
        Namespace namespace = reshard.namespace();
        String phase = reshard.phase();
        round.metrics.put(COPIED, reshard.copiedRatio(), namespace);
        // Time is counted up to the last poll, so that a blind agent does not see a stall.
        double unseen = round.secondsSince(latest.atMillis());
        double age = held.seconds(round, namespace) - unseen;
        double idle = held.seconds(round, namespace, phase, reshard.progress()) - unseen;
        boolean committing = phase.equals("committing");
        double blocked = committing || phase.equals("blocking-writes")
                ? Math.max(
                        held.seconds(round, namespace, "blocked") - unseen,
                        Double.isNaN(reshard.blockedSeconds()) ? 0 : reshard.blockedSeconds())
                : Double.NaN;
        // The wait falls in applying or, on newer servers, at the end of cloning.
        boolean waiting = (phase.equals("applying")
                        ? reshard.caughtUp()
                        : phase.equals("cloning") && reshard.copiedRatio() >= 0.99)
                && (Double.isNaN(reshard.elapsedSeconds()) ? age : reshard.elapsedSeconds()) < MINIMUM_WAIT_SECONDS;
        Severity severity = WARNING;
        String state;
        if (blocked > round.limit(BLOCKED, namespace)) {
            severity = CRITICAL;
            state = "has blocked writes for " + SECONDS.format(blocked);
        } else if (phase.equals("aborting")) {
            state = "is being aborted";
        } else if (reshard.diskShortBytes() > 0) {
            state = "needs " + BYTES.format(reshard.diskShortBytes()) + " more free disk on a recipient";
        } else if (idle > round.limit(STALL, namespace) && !waiting && !reshard.buildingIndexes()) {
            state = "has made no progress in " + phase + " for " + SECONDS.format(idle);
        } else {
            severity = INFO;
            state = "is in " + phase + " with " + RATIO.format(reshard.copiedRatio()) + " copied";
        }
        boolean abortable = !committing && !phase.equals("aborting");
        Diagnosis.Builder finding = SPEC.diagnose(severity, namespace)
                .in(namespace)
                .summary("The reshard of " + namespace + " " + state
                        + (abortable
                                ? "; it can still be aborted."
                                : committing ? "; it is committing and can no longer be aborted." : "."))
                .culprit(phase)
                .text("phase", phase)
                .amount("blocked_seconds", blocked, SECONDS)
                .amount("copied_ratio", reshard.copiedRatio(), RATIO)
                .amount("seconds_remaining", reshard.secondsRemaining(), SECONDS)
                .flag("abortable", abortable)
                .chart(new Chart.Phases("Reshard", PHASES, phase, reshard.copiedRatio()));
        if (severity == CRITICAL) {
            finding.remedy(
                    abortable
                            ? "Run abortReshardCollection to let writes through; the copy is discarded. Then look for a lagging or unreachable shard."
                            : "There is no way back. Bring back the shard or config server that the commit is waiting for.");
        }
        return finding.confirmedBy(Confirm.of("db.getSiblingDB(\"config\").reshardingOperations.find({ns: ")
                .name(namespace)
                .code("})"));
    }
}
