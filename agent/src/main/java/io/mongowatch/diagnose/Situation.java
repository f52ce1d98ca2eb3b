package io.mongowatch.diagnose;

import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Plan;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Predicate;

/**
 * One member's last half minute, beside what is usual for it.
 *
 * @param now the whole window
 * @param thirds its parts, oldest first
 */
public record Situation(LoadSpan now, List<LoadSpan> thirds, Baseline baseline, Context context) {
    /** What is known from elsewhere. */
    public interface Context {
        /** How many times as long, and how many seconds longer, a traffic must take to be harmed. */
        double leastFactor(Traffic traffic);

        double leastAddedSeconds(Traffic traffic);

        /** The usual latency to judge by, given the baseline's. */
        double usualSeconds(Traffic traffic, double recentSeconds);

        /** The usual latency by which an open finding was judged, if that was about this traffic. */
        OptionalDouble keptSeconds(Traffic traffic);

        /** Whether an index of one of these collections was dropped at about the onset. */
        boolean lostAnIndex(Predicate<Namespace> collections);

        /** Whether any index was dropped in the minute before the onset. What runs often feels that at once. */
        boolean hasJustLostAnIndex();

        /** How long before the onset the oldest connection that ran an activity was opened, if a log shows that. */
        Optional<Duration> connectedBeforeOnset(Activity activity);

        boolean hasOtherMembers();

        /** What the open finding has said, if there is one. */
        Optional<Told> told();
    }

    /** A cause, and its application, which may be empty. */
    public record Told(Cause cause, String appName) {}

    public LoadSpan lastThird() {
        return thirds.get(thirds.size() - 1);
    }

    LoadSpan usual() {
        return baseline.span();
    }

    double rate(Vital vital) {
        return now.of(vital).orElse(0);
    }

    double usualRate(Vital vital) {
        return usual().of(vital).orElse(0);
    }

    /** Whether a counter rises by at least so much a second, and so many times as fast as usual. */
    boolean surges(Vital vital, double leastPerSecond, double factor) {
        return rate(vital) >= Math.max(leastPerSecond, factor * usualRate(vital));
    }

    double perSecond(Traffic traffic) {
        return now.timing(traffic).count() / now.seconds();
    }

    /** The mean number of an activity's operations that are at work. */
    double running(Activity activity) {
        return now.mean(now.presence(activity).seconds(Wait.RUNNING));
    }

    /** How many more operations are at work than usual. */
    double addedRunning() {
        return now.active(Wait.RUNNING) - usual().active(Wait.RUNNING);
    }

    /** The narrowest usual work that an activity is part of. */
    Optional<Traffic> trafficOf(Activity activity) {
        boolean byCollection = usual().traffic().stream().anyMatch(Traffic::isOfOneCollection);
        return usual().traffic().stream()
                .filter(traffic -> traffic.isOfOneCollection() == byCollection
                        && !traffic.isForDurability()
                        && traffic.includes(activity)
                        && baseline.of(traffic).isPresent())
                .findFirst();
    }

    /** Whether it makes up so many of a traffic's operations that it cannot be a rare one among them. */
    boolean isMostOf(Activity activity, Traffic traffic) {
        return now.runsPerSecond(activity) >= 0.3 * perSecond(traffic);
    }

    boolean hasAnotherPlan(Activity activity) {
        Plan before = usual().presence(activity).plan();
        Plan latest = now.presence(activity).plan();
        return !before.equals(Plan.UNKNOWN) && !latest.equals(Plan.UNKNOWN) && !before.equals(latest);
    }
}
