package io.mongowatch.diagnose;

import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.ledger.load.Presence;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Plan;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds the usual work that has become slow. The server's counters give each traffic's exact mean time. The samples
 * say how much of that belongs to an intruder, which is only slow itself, and is left out.
 */
public final class Victims {
    private static final double LEAST_CATCHES = 3;

    /** The counters have only what has ended, so work that waits this long is measured by its age. */
    private static final double STALLED_SECONDS = 1;

    /** The sums since a server's start mix all hours of the day, so it takes more to stand out from them. */
    private static final double LEAST_ADDED_TO_LIFETIME_SECONDS = 0.02;

    private static final List<Wait> QUEUES = List.of(Wait.TICKETS, Wait.LOCK, Wait.WRITE_CONFLICT, Wait.FLOW_CONTROL);

    private final Situation situation;
    private final Traffic traffic;
    private final Baseline.Usual usual;
    private final List<Activity> victims;
    private final List<Activity> intruders;
    private final boolean saturated;

    private Victims(Situation situation, Traffic traffic, Baseline.Usual usual, Optional<Bottleneck> shortage) {
        this.situation = situation;
        this.traffic = traffic;
        this.usual = usual;
        saturated = shortage.isPresent();
        boolean anyMayIntrude = !traffic.isForDurability() && !shortage.equals(Optional.of(Bottleneck.DISK));
        List<Activity> all = situation.now().activities().keySet().stream()
                .filter(activity -> traffic.includes(activity) && seconds(situation.now(), activity) > 0)
                .toList();
        intruders = all.stream()
                .filter(activity -> anyMayIntrude && intrudes(activity))
                .toList();
        victims = all.stream().filter(activity -> !intruders.contains(activity)).toList();
    }

    /**
     * What is slow over the window and still in its last third, worst first.
     *
     * @param ease the part of each limit that is enough, which is under 1 for a slowdown that is under way
     */
    public static List<SlowedWork> of(Situation situation, double ease) {
        Optional<Bottleneck> shortage = new Resources(situation).shortage();
        List<SlowedWork> slowed = Stream.concat(
                        situation.usual().traffic().stream(), situation.now().traffic().stream())
                .distinct()
                .flatMap(traffic -> usualOf(situation, traffic).stream()
                        .flatMap(usual -> new Victims(situation, traffic, usual, shortage).harm(ease).stream()))
                .sorted(Comparator.comparingDouble(work -> -work.lostSeconds()))
                .toList();
        return slowed.stream()
                .filter(work -> !isCoveredByCollections(situation, work.traffic()))
                .toList();
    }

    /** The traffics whose mean time is far up, although no sample may have shown why. */
    public static Stream<Traffic> suspects(Situation situation) {
        return situation.now().traffic().stream()
                .filter(traffic -> usualOf(situation, traffic)
                        .filter(usual -> !traffic.isForDurability()
                                && isPast(
                                        situation,
                                        traffic,
                                        usual.latencySeconds(),
                                        situation.lastThird().timing(traffic).meanSeconds(),
                                        1))
                        .isPresent());
    }

    private static Optional<Baseline.Usual> usualOf(Situation situation, Traffic traffic) {
        Optional<Baseline.Usual> recent = situation.baseline().of(traffic);
        OptionalDouble kept = situation.context().keptSeconds(traffic);
        if (kept.isPresent()) {
            double perSecond = recent.map(Baseline.Usual::perSecond).orElse(Math.max(1, situation.perSecond(traffic)));
            return Optional.of(new Baseline.Usual(perSecond, kept.getAsDouble()));
        }
        return recent.map(usual -> new Baseline.Usual(
                usual.perSecond(),
                Math.max(
                        Baseline.LEAST_LATENCY_SECONDS,
                        situation.context().usualSeconds(traffic, usual.latencySeconds()))));
    }

    /** A whole member's reads or writes are judged only where most of them lie in no collection that is. */
    private static boolean isCoveredByCollections(Situation situation, Traffic whole) {
        if (whole.isOfOneCollection() || whole.isForDurability()) {
            return false;
        }
        LoadSpan usual = situation.usual();
        double covered = usual.traffic().stream()
                .filter(part -> part.isOfOneCollection()
                        && part.isRead() == whole.isRead()
                        && situation.baseline().of(part).isPresent())
                .mapToDouble(part -> usual.timing(part).count())
                .sum();
        return covered >= usual.timing(whole).count() / 2;
    }

    private static boolean isPast(Situation situation, Traffic traffic, double usual, double latency, double ease) {
        return latency >= usual * (1 + ease * (situation.context().leastFactor(traffic) - 1))
                && latency >= usual + ease * situation.context().leastAddedSeconds(traffic);
    }

    /** The sampled time of an activity that the traffic's counter includes. */
    private double seconds(LoadSpan span, Activity activity) {
        Presence seen = span.presence(activity);
        double durability = seen.seconds(Wait.WRITE_CONCERN);
        return traffic.isForDurability() ? durability : seen.seconds() - durability;
    }

    private double seconds(LoadSpan span, List<Activity> activities) {
        return activities.stream().mapToDouble(each -> seconds(span, each)).sum();
    }

    /** It does real work, is rare among the traffic's operations or came on top of them, and was not quicker before. */
    private boolean intrudes(Activity activity) {
        LoadSpan now = situation.now();
        double running = situation.running(activity);
        boolean works = running >= 0.5 || running >= 0.15 * now.mean(seconds(now, activity));
        double perSecond = situation.perSecond(traffic);
        boolean added = perSecond >= 1.3 * usual.perSecond()
                && perSecond - usual.perSecond() >= now.runsPerSecond(activity) / 2;
        return works && (added || !situation.isMostOf(activity, traffic)) && !wasQuicker(activity);
    }

    /** A write of one shape may take one document or a million, and a report has no usual length. */
    private boolean wasQuicker(Activity activity) {
        Presence before = situation.usual().presence(activity);
        Presence latest = situation.now().presence(activity);
        // The work that a log lacks comes from the counters, so even a little of it is measured well.
        boolean measured = before.catches() >= LEAST_CATCHES || (activity.isUnlogged() && before.catches() > 0);
        boolean longer =
                measured && before.runSeconds() < STALLED_SECONDS && latest.runSeconds() >= 2 * before.runSeconds();
        boolean unindexed = situation.context().lostAnIndex(activity.namespace()::equals)
                && latest.plan().kind() == Plan.Kind.COLLECTION_SCAN
                && before.plan().kind() != Plan.Kind.COLLECTION_SCAN;
        return (longer && (saturated || !activity.kind().writes())) || unindexed || situation.hasAnotherPlan(activity);
    }

    private double queuedShare() {
        LoadSpan now = situation.now();
        double queued = victims.stream()
                .map(now::presence)
                .mapToDouble(seen -> QUEUES.stream().mapToDouble(seen::seconds).sum())
                .sum();
        return catches() >= LEAST_CATCHES && !traffic.isForDurability() ? queued / seconds(now, victims) : 0;
    }

    private double catches() {
        return victims.stream()
                .mapToDouble(activity -> situation.now().presence(activity).catches())
                .sum();
    }

    private double count(LoadSpan span) {
        double count = span.timing(traffic).count();
        return intruders.isEmpty() ? count : Math.min(count, usual.perSecond() * span.seconds());
    }

    private double latency(LoadSpan span) {
        LoadSpan now = situation.now();
        double share = intruders.isEmpty()
                ? 1
                : 1 - seconds(now, intruders) / (seconds(now, intruders) + seconds(now, victims));
        double counted = count(span) > 0 ? share * span.timing(traffic).seconds() / count(span) : 0;
        // While the usual number of operations end, one that hangs is only slow itself.
        boolean collapsed =
                traffic.kind() != Traffic.Kind.SYNC && count(span) <= usual.perSecond() * span.seconds() / 2;
        List<Activity> stalled = victims.stream()
                .filter(activity -> collapsed
                        && span.presence(activity).runSeconds() >= STALLED_SECONDS
                        && span.presence(activity).seconds(Wait.RUNNING) < seconds(span, activity) / 2)
                .toList();
        double age = stalled.stream()
                .mapToDouble(activity -> span.presence(activity).runSeconds() / 2)
                .max()
                .orElse(0);
        double waited = span.mean(seconds(span, stalled)) * span.seconds() / Math.max(1, count(span));
        return Math.max(counted, Math.min(age, waited));
    }

    /** A mean alone may be the work of a rare, slow newcomer that no sample has caught. */
    private boolean isBorneOut() {
        if (traffic.kind() == Traffic.Kind.SYNC) {
            return situation.now().active(Wait.WRITE_CONCERN) >= 0.1;
        }
        if (traffic.kind() == Traffic.Kind.COMMIT || queuedShare() >= 0.5) {
            return true;
        }
        boolean known = situation.baseline().isLearnt()
                || situation.context().keptSeconds(traffic).isPresent();
        if (saturated && (intruders.isEmpty() || catches() >= LEAST_CATCHES)) {
            return true;
        }
        return known
                && catches() >= LEAST_CATCHES
                && victims.stream().anyMatch(activity -> situation.isMostOf(activity, traffic) || wasQuicker(activity));
    }

    private Optional<SlowedWork> harm(double ease) {
        double latency = latency(situation.now());
        boolean guessed = !situation.baseline().isLearnt()
                && situation.context().keptSeconds(traffic).isEmpty();
        // The sums since the start include the slowdown so far. What is left without the queues may be nearer.
        double usualSeconds = guessed && queuedShare() > 0
                ? Math.min(usual.latencySeconds(), Math.max(0.02, 1 - queuedShare()) * latency)
                : usual.latencySeconds();
        Predicate<LoadSpan> slow = span -> isPast(situation, traffic, usualSeconds, latency(span), ease);
        List<LoadSpan> thirds = situation.thirds();
        if (!slow.test(situation.now())
                || !slow.test(situation.lastThird())
                || !isBorneOut()
                || (guessed && latency < usualSeconds + LEAST_ADDED_TO_LIFETIME_SECONDS)) {
            return Optional.empty();
        }
        double sampled = situation.now().mean(seconds(situation.now(), victims));
        double counted = (latency - usualSeconds)
                * count(situation.now())
                / situation.now().seconds();
        double lost = traffic.kind() == Traffic.Kind.SYNC ? Math.min(sampled, counted) : counted;
        return Optional.of(new SlowedWork(
                traffic,
                latency,
                usualSeconds,
                latency >= STALLED_SECONDS ? Math.max(lost, sampled) : lost,
                victims,
                thirds.stream().allMatch(slow)));
    }
}
