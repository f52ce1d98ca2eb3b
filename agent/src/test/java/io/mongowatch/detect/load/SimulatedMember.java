package io.mongowatch.detect.load;

import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.operation.Plan;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Turns a described workload into what the load source would emit for one member. Describe it anew each second. */
final class SimulatedMember {
    static final MemberId PRIMARY = new MemberId("a", "db1:1");
    static final MemberId SECONDARY = new MemberId("a", "db2:1");
    static final Plan INDEXED = Plan.along(List.of(new Index.Field("sku", "1")));

    private static final int READING_SECONDS = 5;
    private static final double CORES = 4;

    final MemberId id;

    /** Whether the server gives no {@code top} and no figures of its host. */
    boolean withholds;

    /** What its counters have summed since its start, and over how long. */
    final Map<Traffic, Timing> lifetime = new HashMap<>();

    double uptimeSeconds = 1;

    Roster roster = Facts.roster(PRIMARY, SECONDARY);

    private final Rig rig;
    private final List<LoadSample.Sighting> active = new ArrayList<>();
    private final List<LoadSample.Holder> holders = new ArrayList<>();
    private final Map<Traffic, Timing> traffic = new HashMap<>();
    private final Map<Vital, Double> counters = new EnumMap<>(Vital.class);
    private final Map<Vital, Double> gauges = new EnumMap<>(Map.of(Vital.CACHE_BYTES, 1e9, Vital.TICKETS_FREE, 4.0));
    private double unreadSeconds;
    private int lastSecond;
    private int readByStart;

    SimulatedMember(Rig rig, MemberId id) {
        this.rig = rig;
        this.id = id;
    }

    static Activity find(String collection, String field, String app) {
        return new Activity(new Namespace("shop", collection), "find {" + field + ": ?}", app, Activity.Kind.FIND);
    }

    static Activity write(Activity.Kind kind, String collection, String app) {
        return new Activity(new Namespace("shop", collection), kind.name().toLowerCase(Locale.ROOT), app, kind);
    }

    private double step() {
        return rig.second() - lastSecond;
    }

    SimulatedMember runs(Activity activity, Plan plan, double perSecond, double runningMillis) {
        return runs(activity, plan, perSecond, runningMillis, Wait.RUNNING, 0);
    }

    SimulatedMember runs(
            Activity activity, Plan plan, double perSecond, double runningMillis, Wait wait, double waitMillis) {
        double seconds = (runningMillis + waitMillis) / 1000;
        see(activity, Wait.RUNNING, plan, perSecond * runningMillis / 1000, seconds);
        see(activity, wait, plan, perSecond * waitMillis / 1000, seconds);
        boolean commits = wait == Wait.WRITE_CONCERN;
        Timing done = new Timing(perSecond, perSecond * (commits ? runningMillis / 1000 : seconds));
        if (commits) {
            counts(Traffic.COMMITS, perSecond, waitMillis);
        }
        Stream.of(Traffic.Kind.values())
                .filter(kind -> kind.compareTo(Traffic.Kind.COMMIT) < 0)
                .map(kind -> new Traffic(
                        kind.compareTo(Traffic.Kind.READ) < 0 ? activity.namespace() : Activity.NOWHERE, kind))
                .filter(which -> which.includes(activity) && !(withholds && which.isOfOneCollection()))
                .forEach(which -> traffic.merge(which, done.times(step()), Timing::plus));
        return this;
    }

    /** Operations that are there, and of which none ends. */
    SimulatedMember see(Activity activity, Wait wait, Plan plan, double mean, double runSeconds) {
        // What takes under a hundredth of a core is not caught.
        if (mean >= 0.01) {
            active.add(new LoadSample.Sighting(activity, wait, plan, mean, mean * runSeconds / 2));
        }
        return this;
    }

    SimulatedMember counts(Traffic which, double perSecond, double millis) {
        traffic.merge(which, new Timing(perSecond, perSecond * millis / 1000).times(step()), Timing::plus);
        return this;
    }

    SimulatedMember holds(Activity activity, LoadSample.Hold hold) {
        holders.add(new LoadSample.Holder(activity, hold));
        return this;
    }

    SimulatedMember has(Vital vital, double value) {
        if (vital.isCounter()) {
            counters.merge(vital, value * step(), Double::sum);
        } else {
            gauges.put(vital, value);
        }
        return this;
    }

    /** The cores that the server and other processes keep busy, of four. */
    SimulatedMember cpu(double own, double others) {
        has(Vital.PROCESS_CPU, own);
        return withholds
                ? this
                : has(Vital.CORES, CORES).has(Vital.HOST_TIME, CORES).has(Vital.HOST_BUSY, own + others);
    }

    void restart() {
        readByStart = 0;
        uptimeSeconds = 1;
        lifetime.clear();
    }

    void emit() {
        boolean primary = id.equals(PRIMARY);
        if (primary) {
            rig.emit(Facts.replicaSet("a"), roster);
        }
        if (readByStart != rig.starts()) {
            readByStart = rig.starts();
            rig.emit(new MemberWork(
                    rig.millis(), id, primary, uptimeSeconds, true, Map.copyOf(gauges), Map.copyOf(lifetime)));
        }
        rig.emit(new LoadSample(rig.millis(), id, step(), List.copyOf(active), List.copyOf(holders)));
        unreadSeconds += step();
        lastSecond = rig.second();
        active.clear();
        holders.clear();
        if (unreadSeconds >= READING_SECONDS) {
            Map<Vital, Double> vitals = new EnumMap<>(gauges);
            Stream.of(Vital.ERRORS, Vital.PAGE_READ_TIME).forEach(vital -> vitals.put(vital, 0.0));
            vitals.putAll(counters);
            rig.emit(new MemberWork(rig.millis(), id, primary, unreadSeconds, false, vitals, Map.copyOf(traffic)));
            traffic.forEach((which, done) -> lifetime.merge(which, done, Timing::plus));
            uptimeSeconds += unreadSeconds;
            counters.clear();
            traffic.clear();
            unreadSeconds = 0;
        }
    }
}
