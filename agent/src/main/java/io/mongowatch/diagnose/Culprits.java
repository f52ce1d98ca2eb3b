package io.mongowatch.diagnose;

import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.ledger.load.Presence;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Unit;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.operation.Plan;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds whose work has changed. What has slowed most is usually a victim, so an activity is blamed only if it is new,
 * runs more often, or has come to cost more by itself.
 */
final class Culprits {
    /** Of all the time that has been added, an application must have this much to be named. */
    private static final double LEAST_SHARE = 0.25;

    private static final double LEAST_CATCHES = 3;

    private final Situation situation;
    private final ToDoubleFunction<Presence> seconds;
    private final List<Activity> candidates;
    private final UnloggedWork unlogged;

    private record Suspect(Activity activity, Cause cause, double growth) {}

    /** Takes the sampled time by which an activity could be the cause, and those that could. */
    Culprits(Situation situation, ToDoubleFunction<Presence> seconds, Predicate<Activity> couldBe) {
        this.situation = situation;
        this.seconds = seconds;
        unlogged = new UnloggedWork(situation);
        candidates = situation.now().activities().keySet().stream()
                .filter(couldBe)
                .filter(activity -> growth(activity) > 0)
                .sorted(Comparator.comparingDouble(activity -> -growth(activity)))
                .toList();
    }

    private double mean(LoadSpan span, Activity activity) {
        return span.mean(seconds.applyAsDouble(span.presence(activity)));
    }

    private double growth(Activity activity) {
        return mean(situation.now(), activity) - mean(situation.usual(), activity);
    }

    /** One for each application or job that is to blame, the greatest first. */
    List<Blame> find() {
        List<Suspect> suspects = candidates.stream()
                .flatMap(activity ->
                        changeIn(activity).map(cause -> new Suspect(activity, cause, growth(activity))).stream())
                .toList();
        // The quicker runs of a culprit that was logged are among the work that was not.
        List<Blame> named = blame(suspects.stream()
                .filter(suspect -> !suspect.activity().isUnlogged())
                .toList());
        List<Blame> blamed = named.isEmpty() ? blame(suspects) : named;
        return blamed.isEmpty() ? blame(costlierByItself().stream().toList()) : blamed;
    }

    private List<Blame> blame(List<Suspect> suspects) {
        double added = added();
        Map<String, List<Suspect>> byOwner =
                suspects.stream().collect(Collectors.groupingBy(suspect -> ownerOf(suspect.activity())));
        return byOwner.values().stream()
                .filter(own ->
                        growthOf(own) + unlogged.addedBy(own.stream().map(Suspect::activity)) >= LEAST_SHARE * added
                                && catchesOf(own) >= LEAST_CATCHES)
                .sorted(Comparator.comparingDouble(own -> -growthOf(own)))
                .map(own -> new Blame(own.get(0).cause(), Optional.of(own.get(0).activity()), shareOf(own)))
                .toList();
    }

    /** Applications without a name are told apart from the server's own jobs. */
    private static String ownerOf(Activity activity) {
        return activity.kind().isTheServersOwn() || activity.isUnlogged()
                ? "\0" + activity.shape()
                : activity.appName();
    }

    private static double growthOf(List<Suspect> own) {
        return own.stream().mapToDouble(Suspect::growth).sum();
    }

    private double catchesOf(List<Suspect> own) {
        return own.stream()
                .mapToDouble(
                        suspect -> situation.now().presence(suspect.activity()).catches())
                .sum();
    }

    private double shareOf(List<Suspect> own) {
        double all = situation.now().active(Wait.RUNNING);
        return all > 0
                ? own.stream()
                                .mapToDouble(each -> situation.running(each.activity()))
                                .sum()
                        / all
                : 0;
    }

    /** What has changed about an activity itself. It is empty for one that merely takes longer. */
    private Optional<Cause> changeIn(Activity activity) {
        return switch (activity.kind()) {
            case INDEX_BUILD -> Optional.of(Cause.INDEX_BUILD);
            case UPKEEP -> Optional.of(Cause.BULK_WRITE).filter(cause -> writesSurge(situation));
            case COPY -> Optional.of(Cause.BULK_WRITE).filter(cause -> writesSurge(situation) || !isKnown(activity));
            case LOGIN ->
                Optional.of(Cause.MORE_TRAFFIC).filter(cause -> situation.surges(Vital.CONNECTIONS_MADE, 10, 5));
            default ->
                activity.isUnlogged()
                        ? unlogged.changeIn(activity)
                        : changeInQuery(activity)
                                .map(cause -> cause == Cause.NEW_QUERY ? unlogged.newcomer(activity) : cause);
        };
    }

    private Optional<Cause> changeInQuery(Activity activity) {
        Optional<Traffic> traffic = situation.trafficOf(activity);
        boolean scans = situation.now().presence(activity).plan().kind() == Plan.Kind.COLLECTION_SCAN;
        if (traffic.isPresent()
                && situation.context().lostAnIndex(activity.namespace()::equals)
                && (situation.hasAnotherPlan(activity) || (scans && !isKnown(activity)))) {
            return Optional.of(Cause.INDEX_DROPPED);
        }
        if (situation.hasAnotherPlan(activity) && examinesMore(situation)) {
            return Optional.of(Cause.PLAN_CHANGE);
        }
        return traffic.map(usual -> changeWithin(usual, activity)).orElseGet(() -> changeBySamples(activity));
    }

    /** The counters say exactly how often the greater part of a traffic runs. */
    private Optional<Cause> changeWithin(Traffic traffic, Activity activity) {
        if (!situation.isMostOf(activity, traffic)) {
            return changeBySamples(activity);
        }
        Baseline.Usual usual = situation.baseline().of(traffic).orElseThrow();
        double perSecond = situation.perSecond(traffic);
        if (perSecond < 2 * usual.perSecond()) {
            return isKnown(activity) || !outweighs(activity, traffic)
                    ? Optional.empty()
                    : Optional.of(newWork(activity));
        }
        // A quick query may never have been caught. It is the usual one if each run costs about what those did.
        boolean usualWork = isKnown(activity) || situation.running(activity) / perSecond <= 8 * usual.latencySeconds();
        return Optional.of(usualWork ? Cause.MORE_TRAFFIC : newWork(activity));
    }

    /** Whether the traffic's usual operations are still there beside it, as others that were caught show. */
    private boolean outweighs(Activity activity, Traffic traffic) {
        return situation.now().activities().keySet().stream()
                .anyMatch(other -> traffic.includes(other)
                        && !other.shape().equals(activity.shape())
                        && situation.now().presence(other).catches() >= LEAST_CATCHES
                        && situation.running(other) < situation.running(activity) / 10);
    }

    /** A rate from samples is rough, so it takes a wide margin. */
    private Optional<Cause> changeBySamples(Activity activity) {
        if (!isKnown(activity)) {
            return Optional.of(newWork(activity)).filter(cause -> !isOneOfMany(activity));
        }
        LoadSpan usual = situation.usual();
        boolean oftener = usual.presence(activity).catches() == 0
                || situation.now().runsPerSecond(activity) >= 4 * usual.runsPerSecond(activity);
        if (oftener) {
            return Optional.of(Cause.MORE_TRAFFIC);
        }
        return Optional.of(Cause.BULK_WRITE)
                .filter(cause -> newWork(activity) == cause
                        && situation.running(activity) >= LEAST_SHARE * situation.addedRunning());
    }

    /**
     * With a collection for each tenant, or more shapes than are kept, much usual work has never been seen. A small
     * part of the added time is then no sign of anything new.
     */
    private boolean isOneOfMany(Activity activity) {
        boolean unseen = situation.usual().isFull()
                || situation.usual().activities().keySet().stream()
                        .anyMatch(before -> before.shape().equals(activity.shape())
                                && before.appName().equals(activity.appName()));
        return unseen && growth(activity) < LEAST_SHARE * added();
    }

    private double added() {
        return candidates.stream().mapToDouble(this::growth).sum();
    }

    private boolean isKnown(Activity activity) {
        return situation.usual().activities().keySet().stream()
                .anyMatch(before -> before.shape().equals(activity.shape())
                        && before.namespace().equals(activity.namespace()));
    }

    private Cause newWork(Activity activity) {
        return activity.changesDocuments() && writesSurge(situation) ? Cause.BULK_WRITE : Cause.NEW_QUERY;
    }

    /** Samples may never show the TTL monitor at work, but it has a counter of its own. */
    static boolean expiriesSurge(Situation situation) {
        return situation.surges(Vital.DOCUMENTS_EXPIRED, 1000, 5);
    }

    static boolean writesSurge(Situation situation) {
        return situation.surges(Vital.DOCUMENTS_CHANGED, 500, 3)
                || situation.surges(Vital.DOCUMENTS_INSERTED, 500, 3)
                || situation.surges(Vital.JOURNAL_BYTES, (double) Unit.MIB, 5);
    }

    /** What the losers of a race between plans examine is not counted, so their time stands in. */
    static boolean examinesMore(Situation situation) {
        double added = Stream.of(Vital.DOCUMENTS_EXAMINED, Vital.KEYS_EXAMINED)
                .mapToDouble(vital -> situation.rate(vital) - 1.5 * situation.usualRate(vital))
                .max()
                .orElseThrow();
        return added >= 1000 || situation.surges(Vital.PLANNING_TIME, 0.1, 5);
    }

    /**
     * With nobody else to blame, usual work that has come to examine far more has done this to itself. If it scans the
     * whole collection and was never seen before, a release may as well have replaced it. During a purge of
     * expired documents it may only be searching through what that leaves behind.
     */
    private Optional<Suspect> costlierByItself() {
        return candidates.stream()
                .findFirst()
                .filter(activity -> !expiriesSurge(situation) && !activity.isUnlogged())
                .filter(activity ->
                        examinesMore(situation) && situation.running(activity) >= situation.addedRunning() / 2)
                .map(activity -> {
                    boolean scans = situation.now().presence(activity).plan().kind() == Plan.Kind.COLLECTION_SCAN;
                    Cause cause = situation.context().lostAnIndex(namespace -> mayRead(activity, namespace))
                            ? Cause.INDEX_DROPPED
                            : scans && !isKnown(activity) ? Cause.NEW_QUERY : Cause.PLAN_CHANGE;
                    boolean open =
                            cause == Cause.PLAN_CHANGE && !isKnown(activity) && unlogged.mayHaveComeOnTop(activity);
                    return new Suspect(activity, open ? Cause.UNEXPLAINED : cause, growth(activity));
                });
    }

    /** A pipeline may join any collection of its database. */
    private static boolean mayRead(Activity activity, Namespace namespace) {
        return activity.shape().startsWith("aggregate")
                ? activity.namespace().database().equals(namespace.database())
                : activity.namespace().equals(namespace);
    }
}
