package io.mongowatch.ledger.load;

import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One member's samples and counters, summed over some time. */
public final class LoadSpan {
    private static final int WHOLE_TRAFFICS = 4;
    private static final int ENTRY_BYTES = 160;

    private final Map<Activity, Presence> activities = new HashMap<>();
    private final Map<LoadSample.Holder, Double> holders = new HashMap<>();
    private final Map<Traffic, Timing> traffic = new HashMap<>();

    /** For each traffic, the time since it was first seen. */
    private final Map<Traffic, Double> trafficSeconds = new HashMap<>();

    /** A figure that some readings lack is averaged over the time of the others. */
    private final Map<Vital, Timing> vitals = new EnumMap<>(Vital.class);

    private final int detail;
    private double seconds;
    private double sampledSeconds;
    private long endMillis;

    /** It keeps this many activities, and as many collections' traffics. */
    LoadSpan(int detail) {
        this.detail = detail;
    }

    /** An empty one that keeps as much. */
    public LoadSpan emptyLike() {
        return new LoadSpan(detail);
    }

    /** Takes at least one part. */
    public static LoadSpan sum(List<LoadSpan> parts) {
        LoadSpan whole = parts.get(0).emptyLike();
        parts.forEach(whole::add);
        return whole;
    }

    void add(LoadSample sample) {
        sampledSeconds += sample.seconds();
        sample.active()
                .forEach(seen -> activities
                        .computeIfAbsent(seen.activity(), unused -> new Presence())
                        .add(seen, sample.seconds()));
        sample.holders().forEach(holder -> holders.merge(holder, sample.seconds(), Double::sum));
        trim();
    }

    void add(MemberWork work) {
        seconds += work.seconds();
        endMillis = work.atMillis();
        traffic.putAll(work.traffic());
        work.traffic().keySet().forEach(which -> trafficSeconds.put(which, seconds));
        work.vitals()
                .forEach((vital, value) ->
                        vitals.put(vital, new Timing(vital.isCounter() ? value : value * seconds, seconds)));
        trim();
    }

    public void add(LoadSpan later) {
        add(later, (which, timing) -> timing);
    }

    /** The same, with each traffic's timing passed through a function first. */
    public void add(LoadSpan later, BiFunction<Traffic, Timing, Timing> adjusted) {
        seconds += later.seconds;
        sampledSeconds += later.sampledSeconds;
        endMillis = later.endMillis;
        later.activities.forEach((activity, seen) ->
                activities.computeIfAbsent(activity, unused -> new Presence()).add(seen));
        later.holders.forEach((holder, held) -> holders.merge(holder, held, Double::sum));
        later.traffic.forEach((which, timing) -> {
            traffic.merge(which, adjusted.apply(which, timing), Timing::plus);
            trafficSeconds.putIfAbsent(which, 0.0);
        });
        trafficSeconds.replaceAll((which, known) -> known + later.seconds);
        later.vitals.forEach((vital, sum) -> vitals.merge(vital, sum, Timing::plus));
        trim();
    }

    /** Gives all that it holds less weight beside what is added next. */
    public void fade(double factor) {
        seconds *= factor;
        sampledSeconds *= factor;
        activities.values().forEach(seen -> seen.fade(factor));
        activities
                .entrySet()
                .removeIf(each ->
                        each.getValue().catches() < 0.1 && !each.getKey().isUnlogged());
        holders.replaceAll((holder, held) -> held * factor);
        traffic.replaceAll((which, timing) -> timing.times(factor));
        trafficSeconds.replaceAll((which, known) -> known * factor);
        vitals.replaceAll((vital, sum) -> sum.times(factor));
    }

    private void trim() {
        keepGreatest(
                activities,
                detail,
                each -> each.getKey().isUnlogged()
                        ? Double.MAX_VALUE
                        : each.getValue().seconds());
        keepGreatest(holders, detail / 2, Map.Entry::getValue);
        keepGreatest(
                traffic,
                detail + WHOLE_TRAFFICS,
                each -> each.getKey().isOfOneCollection() ? each.getValue().weight() : Double.MAX_VALUE);
        trafficSeconds.keySet().retainAll(traffic.keySet());
    }

    private static <K, V> void keepGreatest(Map<K, V> map, int most, ToDoubleFunction<Map.Entry<K, V>> weight) {
        if (map.size() > most) {
            map.entrySet().stream()
                    .sorted(Comparator.comparingDouble(weight))
                    .limit(map.size() - most)
                    .map(Map.Entry::getKey)
                    .toList()
                    .forEach(map::remove);
        }
    }

    public double seconds() {
        return seconds;
    }

    public long endMillis() {
        return endMillis;
    }

    public boolean isSampled() {
        return sampledSeconds > 0;
    }

    /** Whether it has had to leave activities out. */
    public boolean isFull() {
        return activities.size() >= detail;
    }

    public Map<Activity, Presence> activities() {
        return activities;
    }

    public Presence presence(Activity activity) {
        return activities.getOrDefault(activity, new Presence());
    }

    /** Turns sampled seconds into a mean number of operations. */
    public double mean(double activeSeconds) {
        return sampledSeconds > 0 ? activeSeconds / sampledSeconds : 0;
    }

    /** The mean number of operations in one state. */
    public double active(Wait wait) {
        return mean(activities.values().stream()
                .mapToDouble(seen -> seen.seconds(wait))
                .sum());
    }

    /** An estimate of how often an activity runs each second. */
    public double runsPerSecond(Activity activity) {
        Presence seen = presence(activity);
        return mean(seen.seconds()) / seen.runSeconds();
    }

    /** The share of the time for which each was in a position to keep others waiting. */
    public Map<LoadSample.Holder, Double> holders() {
        return holders.entrySet().stream().collect(Collectors.toMap(Map.Entry::getKey, held -> mean(held.getValue())));
    }

    public Set<Traffic> traffic() {
        return traffic.keySet();
    }

    public Timing timing(Traffic which) {
        return traffic.getOrDefault(which, Timing.NONE);
    }

    /** The time since a traffic was first seen. */
    public double secondsOf(Traffic which) {
        return trafficSeconds.getOrDefault(which, 0.0);
    }

    /** A counter's rise each second, or the mean of another figure. It is empty if the member does not report it. */
    public OptionalDouble of(Vital vital) {
        Timing sum = vitals.get(vital);
        return sum == null || sum.seconds() <= 0
                ? OptionalDouble.empty()
                : OptionalDouble.of(sum.count() / sum.seconds());
    }

    /** An estimate of the memory that keeping it costs. */
    public int sizeBytes() {
        return 2048
                + ENTRY_BYTES * traffic.size()
                + Stream.concat(
                                activities.keySet().stream(),
                                holders.keySet().stream().map(LoadSample.Holder::activity))
                        .mapToInt(activity -> activity.sizeBytes() + Presence.BYTES)
                        .sum();
    }
}
