package io.mongowatch.diagnose;

import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Plan;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reasons from the counters where a slow log stands in for the samples. Such a log lacks all that is quick, so what is
 * new to it need not be new. Beside an agent's own samples there is no such work, and this changes nothing.
 */
record UnloggedWork(Situation situation) {
    private static final Duration ONSET_PRECISION = Duration.ofSeconds(15);

    /** What has changed about the work that the log lacks, which is a mix of everything. */
    Optional<Cause> changeIn(Activity unlogged) {
        if (unlogged.kind().writes() && Culprits.writesSurge(situation)) {
            return Optional.of(Cause.BULK_WRITE);
        }
        if (!Culprits.examinesMore(situation) || Culprits.expiriesSurge(situation)) {
            return Optional.empty();
        }
        if (situation.context().hasJustLostAnIndex()) {
            return Optional.of(Cause.INDEX_DROPPED);
        }
        if (situation.surges(Vital.PLANNING_TIME, 0.1, 5)) {
            return Optional.of(Cause.PLAN_CHANGE);
        }
        return Optional.of(Cause.NEW_QUERY).filter(cause -> scansSurge());
    }

    /** What has changed about a culprit that was not seen before. It may have run too quickly for the log. */
    Cause newcomer(Activity activity) {
        if (!mayHide(activity) || scansSurge() || cameWithTheOnset(activity)) {
            return Cause.NEW_QUERY;
        }
        if (Culprits.examinesMore(situation)) {
            // If the member runs as many operations as ever, this one was among them.
            return Math.abs(added(activity)) < situation.now().runsPerSecond(activity) / 2
                    ? Cause.PLAN_CHANGE
                    : whatCameOnTop(activity);
        }
        if (added(activity) >= usualPerSecond(activity)) {
            return Cause.MORE_TRAFFIC;
        }
        // With the CPU to spare it is slow by itself, and would have been logged before.
        return new Resources(situation).cpuIsFull() ? whatCameOnTop(activity) : Cause.NEW_QUERY;
    }

    /** What the member counts on top of its usual work, from a client that was at work before, runs more often. */
    private Cause whatCameOnTop(Activity activity) {
        return mayHaveComeOnTop(activity) && wasConnectedBefore(activity) ? Cause.MORE_TRAFFIC : Cause.UNEXPLAINED;
    }

    /** Whether a log shows that all connections that ran it are as new as the slowdown. */
    private boolean cameWithTheOnset(Activity activity) {
        return situation.context().connectedBeforeOnset(activity).isPresent() && !wasConnectedBefore(activity);
    }

    private boolean wasConnectedBefore(Activity activity) {
        return situation
                .context()
                .connectedBeforeOnset(activity)
                .filter(time -> time.compareTo(ONSET_PRECISION) > 0)
                .isPresent();
    }

    /** Whether an activity that was not seen before may as well have come on top of the usual work. */
    boolean mayHaveComeOnTop(Activity activity) {
        return mayHide(activity) && added(activity) >= situation.now().runsPerSecond(activity) / 2;
    }

    private boolean mayHide(Activity activity) {
        Activity rest = activity.kind().writes() ? Activity.UNLOGGED_WRITES : Activity.UNLOGGED_READS;
        return situation.usual().runsPerSecond(rest) >= 1 && usualPerSecond(activity) > 0;
    }

    private double usualPerSecond(Activity activity) {
        return activity.kind().writes()
                ? situation
                        .baseline()
                        .of(Traffic.WRITES)
                        .map(Baseline.Usual::perSecond)
                        .orElse(0.0)
                : situation.usualRate(Vital.QUERIES);
    }

    /** How many more operations of its sort the member runs each second. */
    private double added(Activity activity) {
        return (activity.kind().writes() ? situation.perSecond(Traffic.WRITES) : situation.rate(Vital.QUERIES))
                - usualPerSecond(activity);
    }

    /** Whoever runs most of a surge of scans answers for the running time that the other reads have added. */
    double addedBy(Stream<Activity> own) {
        double scans = own.filter(
                        activity -> situation.now().presence(activity).plan().kind() == Plan.Kind.COLLECTION_SCAN)
                .mapToDouble(situation.now()::runsPerSecond)
                .sum();
        double usual = situation
                .usual()
                .mean(situation.usual().presence(Activity.UNLOGGED_READS).seconds(Wait.RUNNING));
        return scansSurge() && scans >= situation.rate(Vital.COLLECTION_SCANS) / 2
                ? Math.max(0, situation.running(Activity.UNLOGGED_READS) - usual)
                : 0;
    }

    private boolean scansSurge() {
        return situation.surges(Vital.COLLECTION_SCANS, 1, 5);
    }
}
