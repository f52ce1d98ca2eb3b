package io.mongowatch.diagnose;

import io.mongowatch.ledger.load.Presence;
import io.mongowatch.model.Unit;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sorts slowed work by what it waits for, and finds the cause of each wait. */
public final class Explanations {
    /** A wait that has this much of the victims' time is what holds them up. */
    private static final double MAIN_WAIT_SHARE = 1 / 3.0;

    /** A shortage of CPU or cache delays replication too, but hardly by this much. */
    private static final double OWN_COMMIT_WAIT_SECONDS = 0.25;

    private static final double SHORTEST_TIMEOUT_SECONDS = 1;
    private static final double LEAST_HELD_SHARE = 0.1;
    private static final double LEAST_FLOOD_RUNNING = 0.1;

    private static final Set<LoadSample.Hold> BLOCKING =
            EnumSet.range(LoadSample.Hold.EXCLUSIVE_LOCK, LoadSample.Hold.PLACE_IN_QUEUE);

    private static final Blame EXPIRY = new Blame(Cause.BULK_WRITE, Optional.of(Activity.TTL_MONITOR), 0);

    private final Situation situation;
    private final Resources resources;
    private final List<SlowedWork> slowed;

    private Explanations(Situation situation, List<SlowedWork> slowed) {
        this.situation = situation;
        this.slowed = slowed;
        resources = new Resources(situation);
    }

    /** The one that accounts for most lost time comes first. */
    public static List<Explanation> of(Situation situation, List<SlowedWork> slowed) {
        return new Explanations(situation, slowed).all();
    }

    /** Whose work makes this member fill its host's CPU. Other members there may suffer though this one does not. */
    public static Optional<Blame> ofAFullHost(Situation situation) {
        return new Explanations(situation, List.of()).senders().findFirst();
    }

    private List<Explanation> all() {
        Map<Optional<Bottleneck>, List<SlowedWork>> groups = slowed.stream()
                .collect(Collectors.groupingBy(this::bottleneckOf, LinkedHashMap::new, Collectors.toList()));
        List<Explanation> found = new ArrayList<>();
        groups.forEach((bottleneck, work) -> {
            List<Blame> blames = bottleneck.map(known -> blame(known, work)).orElseGet(() -> byWork(work, false));
            double lost = work.stream().mapToDouble(SlowedWork::lostSeconds).sum();
            for (int i = 0; i < blames.size(); i++) {
                found.add(new Explanation(bottleneck, blames.get(i), work, lost / (i + 1)));
            }
        });
        found.sort(Comparator.comparingDouble(explanation -> -explanation.weight()));
        crowdingBeside(found).ifPresent(found::add);
        return found;
    }

    /**
     * No counter has the time that a request waits for a core before it starts. So work that crowds the CPU raises no
     * slowdown by itself unless the counters show harm, but it is named beside whatever else does.
     */
    private Optional<Explanation> crowdingBeside(List<Explanation> found) {
        if (found.size() != 1 || found.get(0).blame().share() > 0 || !resources.hasAQueueForItsCores()) {
            return Optional.empty();
        }
        Explanation first = found.get(0);
        return senders()
                .findFirst()
                .map(blame -> new Explanation(Optional.of(Bottleneck.CPU), blame, first.slowed(), first.weight() / 4));
    }

    private Optional<Bottleneck> bottleneckOf(SlowedWork work) {
        if (work.traffic().isForDurability()) {
            return ofDurability(work);
        }
        for (Wait wait : List.of(Wait.LOCK, Wait.FLOW_CONTROL, Wait.WRITE_CONFLICT)) {
            if (share(work, wait) >= MAIN_WAIT_SHARE) {
                return Optional.of(Bottleneck.valueOf(wait.name()));
            }
        }
        // Those that wait for a lock keep their tickets.
        if (share(work, Wait.TICKETS) >= MAIN_WAIT_SHARE
                && situation.now().active(Wait.LOCK) > situation.now().active(Wait.RUNNING)) {
            return Optional.of(Bottleneck.LOCK);
        }
        return resources
                .shortage()
                .or(() ->
                        Optional.of(Bottleneck.TICKETS).filter(tickets -> share(work, Wait.TICKETS) >= MAIN_WAIT_SHARE))
                .or(() -> Optional.of(Bottleneck.CPU).filter(cpu -> resources.computesFor(work.lostSeconds())));
    }

    private double share(SlowedWork work, Wait wait) {
        List<Presence> seen =
                work.victims().stream().map(situation.now()::presence).toList();
        double all = seen.stream()
                .mapToDouble(each -> each.seconds() - each.seconds(Wait.WRITE_CONCERN))
                .sum();
        return all > 0 ? seen.stream().mapToDouble(each -> each.seconds(wait)).sum() / all : 0;
    }

    private Optional<Bottleneck> ofDurability(SlowedWork work) {
        double othersSeconds = slowed.stream()
                .filter(other -> !other.traffic().isForDurability())
                .mapToDouble(SlowedWork::latencySeconds)
                .max()
                .orElse(0);
        Optional<Bottleneck> shortage = resources.shortage().filter(found -> found != Bottleneck.TICKETS);
        boolean syncs = resources.syncsExplain(work.latencySeconds());
        double ownFrom = syncs ? OWN_COMMIT_WAIT_SECONDS / 4 : Math.max(OWN_COMMIT_WAIT_SECONDS, 2 * othersSeconds);
        if (shortage.isPresent() && work.latencySeconds() < ownFrom) {
            return shortage;
        }
        if (syncs || !situation.context().hasOtherMembers()) {
            return Optional.of(syncs ? Bottleneck.DISK : Bottleneck.WRITE_CONCERN);
        }
        // Flow control is the server's answer to the same lag.
        boolean throttled = slowed.stream()
                .anyMatch(other -> share(other, Wait.FLOW_CONTROL) >= MAIN_WAIT_SHARE
                        && !other.traffic().isForDurability());
        return Optional.of(throttled ? Bottleneck.FLOW_CONTROL : Bottleneck.WRITE_CONCERN);
    }

    private List<Blame> blame(Bottleneck bottleneck, List<SlowedWork> work) {
        return switch (bottleneck) {
            case LOCK -> List.of(holder(BLOCKING, work).orElse(Blame.on(Cause.UNEXPLAINED)));
            case WRITE_CONFLICT -> conflicts(work);
            case WRITE_CONCERN, FLOW_CONTROL ->
                writersOr(situation.context().hasOtherMembers() ? Cause.LAGGING_MEMBER : Cause.UNEXPLAINED);
            case DISK -> writersOr(Cause.SLOW_STORAGE);
            case CPU ->
                resources.anotherProcessHasTheCpu()
                        ? besideAnotherProcess(work)
                        : byWork(work, resources.cpuIsCrowded());
            case TICKETS, CACHE -> byWork(work, true);
        };
    }

    /**
     * A neighbour alone gives the server no more to compute. If it has more, whoever sent that is named too, and first:
     * the other process may be that very client, or its router. Logins cost a client more than they cost the server, so
     * a storm of them is named in any case, unless it may come from victims that time out and connect again.
     */
    private List<Blame> besideAnotherProcess(List<SlowedWork> work) {
        List<Blame> blames = new ArrayList<>(senders().toList());
        if (blames.isEmpty() && work.stream().allMatch(each -> each.latencySeconds() < SHORTEST_TIMEOUT_SECONDS)) {
            Logins.storm(situation).ifPresent(blames::add);
        }
        blames.add(Blame.on(Cause.OTHER_PROCESS));
        return blames;
    }

    /** Those who have given the server more to compute. */
    private Stream<Blame> senders() {
        return resources.computesMore()
                ? byWork(List.of(), true).stream()
                        .filter(blame -> blame.culprit().isPresent())
                : Stream.empty();
    }

    /** Unless something that all share is short, only work on the victims' own collections can be the cause. */
    private List<Blame> byWork(List<SlowedWork> work, boolean shared) {
        Optional<Situation.Told> told = situation.context().told();
        if (!situation.baseline().isLearnt()
                && told.filter(said -> said.cause() != Cause.UNEXPLAINED).isPresent()) {
            return List.of(asTold(told.get()));
        }
        List<Blame> blames = new Culprits(
                        situation, seen -> seen.seconds(Wait.RUNNING), activity -> shared || touches(activity, work))
                .find();
        if (!blames.isEmpty()) {
            return blames;
        }
        if (shared && Culprits.expiriesSurge(situation)) {
            return List.of(EXPIRY);
        }
        Optional<Blame> logins = Logins.storm(situation).filter(storm -> shared);
        if (logins.isPresent()) {
            return List.of(logins.get());
        }
        boolean busier = Stream.of(Traffic.READS, Traffic.WRITES)
                .anyMatch(whole -> situation
                        .baseline()
                        .of(whole)
                        .filter(usual -> situation.perSecond(whole) >= 2 * usual.perSecond())
                        .isPresent());
        return List.of(Blame.on(shared && busier ? Cause.MORE_TRAFFIC : Cause.UNEXPLAINED));
    }

    /** After a restart or a failover all work looks new, so nobody is blamed who was not before. */
    private Blame asTold(Situation.Told told) {
        return situation.now().activities().keySet().stream()
                .filter(activity ->
                        !told.appName().isEmpty() && activity.appName().equals(told.appName()))
                .max(Comparator.comparingDouble(situation::running))
                .map(activity -> new Blame(
                        told.cause(),
                        Optional.of(activity),
                        situation.running(activity)
                                / Math.max(1e-9, situation.now().active(Wait.RUNNING))))
                .orElse(Blame.on(Cause.UNEXPLAINED));
    }

    private static boolean touches(Activity activity, List<SlowedWork> work) {
        return work.stream()
                .map(SlowedWork::traffic)
                .anyMatch(traffic ->
                        !traffic.isOfOneCollection() || traffic.namespace().equals(activity.namespace()));
    }

    /** A flood of writes, or a copy, may be what the disk or the secondaries cannot keep up with. */
    private List<Blame> writersOr(Cause otherwise) {
        List<Blame> blames = new Culprits(situation, seen -> seen.seconds(Wait.RUNNING), this::floods).find();
        return blames.isEmpty() ? List.of(Culprits.expiriesSurge(situation) ? EXPIRY : Blame.on(otherwise)) : blames;
    }

    private boolean floods(Activity activity) {
        Activity.Kind kind = activity.kind();
        if (kind == Activity.Kind.INDEX_BUILD) {
            return situation.surges(Vital.PROCESS_CPU, 0.3, 2);
        }
        boolean copies = kind == Activity.Kind.COPY && situation.surges(Vital.CACHE_BYTES_READ, (double) Unit.MIB, 2);
        boolean writes = (activity.changesDocuments() || kind.isTheServersOwn()) && Culprits.writesSurge(situation);
        return (copies || writes) && situation.running(activity) >= LEAST_FLOOD_RUNNING;
    }

    private List<Blame> conflicts(List<SlowedWork> work) {
        return holder(EnumSet.of(LoadSample.Hold.TRANSACTION), work)
                .map(List::of)
                .orElseGet(() -> {
                    List<Blame> blames = new Culprits(
                                    situation,
                                    seen -> seen.seconds(Wait.RUNNING) + seen.seconds(Wait.WRITE_CONFLICT),
                                    activity -> activity.kind().writes() && touches(activity, work))
                            .find();
                    return blames.isEmpty() ? List.of(Blame.on(Cause.UNEXPLAINED)) : blames;
                });
    }

    /**
     * The server does not say what an idle transaction holds, and those are not listed while all is well. So an
     * application that was there before must have been seen on the victims' collections.
     */
    private boolean couldHoldUp(LoadSample.Holder holder, List<SlowedWork> work) {
        Activity held = holder.activity();
        if (holder.hold() != LoadSample.Hold.TRANSACTION || held.hasCollection()) {
            return holder.hold() != LoadSample.Hold.TRANSACTION || touches(held, work);
        }
        Predicate<Activity> own = activity -> activity.appName().equals(held.appName());
        return situation.usual().activities().keySet().stream().noneMatch(own)
                || Stream.of(situation.usual(), situation.now())
                        .flatMap(span -> span.activities().keySet().stream())
                        .anyMatch(own.and(activity -> touches(activity, work)));
    }

    /** The application that holds on for far longer than usual, if it is the only one that does so. */
    private Optional<Blame> holder(Set<LoadSample.Hold> holds, List<SlowedWork> work) {
        Map<LoadSample.Holder, Double> usual = situation.usual().holders();
        List<Map.Entry<LoadSample.Holder, Double>> grown = situation.now().holders().entrySet().stream()
                .filter(held -> holds.contains(held.getKey().hold())
                        && couldHoldUp(held.getKey(), work)
                        && held.getValue() >= Math.max(LEAST_HELD_SHARE, 2 * usual.getOrDefault(held.getKey(), 0.0)))
                .sorted(Comparator.<Map.Entry<LoadSample.Holder, Double>, LoadSample.Hold>comparing(
                                held -> held.getKey().hold())
                        .thenComparing(held -> !touches(held.getKey().activity(), work))
                        .thenComparing(held -> -held.getValue()))
                .toList();
        return grown.stream().findFirst().map(first -> {
            Activity activity = first.getKey().activity();
            boolean alone = grown.stream()
                    .noneMatch(other -> other.getKey().hold() == first.getKey().hold()
                            && !other.getKey().activity().appName().equals(activity.appName())
                            && other.getValue() >= first.getValue() / 2);
            return new Blame(Cause.BLOCKER, Optional.of(activity).filter(named -> alone), 0);
        });
    }
}
