package io.mongowatch.lab.month;

import static io.mongowatch.model.operation.Plan.UNKNOWN;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Timing;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.load.Wait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * What one run of the agent reads of the members' load. A primary's usual reads take twice as long at the day's peak,
 * stall for seconds now and then, and share their collection with a report each night. Secondaries are idle.
 */
final class LoadPolls {
    private static final Namespace ITEMS = new Namespace("shop", "items");
    private static final Traffic READS = new Traffic(ITEMS, Traffic.Kind.FIND);
    private static final Traffic RETRIES = new Traffic(new Namespace("shop", "receipts"), Traffic.Kind.INSERT);
    private static final Activity LOOK_UP = new Activity(ITEMS, "find {sku: ?}", "storefront", Activity.Kind.FIND);
    private static final Activity REPORT = new Activity(ITEMS, "find {sold: ?}", "reports", Activity.Kind.FIND);
    private static final Activity SCAN = new Activity(ITEMS, "find {note: ?}", "crm", Activity.Kind.FIND);

    private static final double CORES = 8;
    private static final double SCAN_SECONDS = 0.5;
    private static final double STALLS_PER_SECOND = 1 / 1800.0;

    private final World world;
    private final Consumer<Observation> out;
    private final SplittableRandom random;
    private final Searches searches;
    private final Map<MemberId, Last> readings = new HashMap<>();

    private record Last(long atMillis, int starts, boolean primary) {}

    LoadPolls(World world, Consumer<Observation> out) {
        this.world = world;
        this.out = out;
        random = new SplittableRandom(world.now);
        searches = new Searches(world);
    }

    void read() {
        for (ShardState shard : world.shards) {
            shard.members.forEach(member -> read(shard, member));
        }
    }

    private void read(ShardState shard, ShardState.Member member) {
        if (!member.up) {
            out.accept(new ReadFailure(MemberWork.class, member.id, "it cannot be reached"));
            return;
        }
        boolean primary = member.equals(shard.primary);
        Last last = readings.put(member.id, new Last(world.now, member.starts, primary));
        boolean follows = last != null && last.starts() == member.starts && last.primary() == primary;
        double seconds = follows ? (double) (world.now - requireNonNull(last).atMillis()) / 1000 : 1;
        List<LoadSample.Sighting> active = new ArrayList<>();
        Map<Traffic, Timing> traffic = new HashMap<>();
        double busyCores = primary ? work(shard, seconds, active, traffic) : 0.1;
        boolean searched = primary
                && shard.equals(requireNonNull(world.collections.get(Searches.CONTACTS))
                        .parts
                        .get(0)
                        .shard);
        double examined = searched ? searches.run(shard, seconds, traffic, out) : 0;
        double failures = primary ? shard.failuresPerSecond * seconds : 0;
        out.accept(new LoadSample(world.now, member.id, seconds, active, List.of()));
        out.accept(new MemberWork(
                world.now,
                member.id,
                primary,
                seconds,
                !follows,
                Map.of(
                        Vital.CORES,
                        CORES,
                        Vital.HOST_TIME,
                        CORES * seconds,
                        Vital.HOST_BUSY,
                        busyCores * seconds,
                        Vital.PROCESS_CPU,
                        busyCores * seconds,
                        Vital.DOCUMENTS_EXAMINED,
                        examined,
                        Vital.ERRORS,
                        failures + 0.5 * seconds,
                        Vital.INSERTS_TRIED,
                        failures,
                        Vital.IDLE_CURSORS,
                        Math.rint(300 * world.surge + (primary ? shard.leakedCursors : 0))),
                traffic));
    }

    /** Fills in what a primary has done, and returns the cores that this took. */
    private double work(
            ShardState shard, double seconds, List<LoadSample.Sighting> active, Map<Traffic, Timing> traffic) {
        double hour = (double) (world.now % Days.DAY) / Days.HOUR;
        double busyness = world.surge * (1.5 - Math.cos(2 * Math.PI * (hour - 3) / 24)) / 2.5;
        double perSecond = 400 * busyness;
        double running = 0.003 * (1 + busyness) * random.nextDouble(0.8, 1.25);
        double queued = 0.004 * shard.scanners;
        double stalled = random.nextDouble() < STALLS_PER_SECOND * seconds ? 3 * Math.min(perSecond, 50) : 0;
        double reporting = hour >= 2 && hour < 3 ? 1 : 0;
        see(active, LOOK_UP, Wait.RUNNING, perSecond * running, running + queued);
        see(active, LOOK_UP, Wait.TICKETS, perSecond * queued, running + queued);
        see(active, REPORT, Wait.RUNNING, reporting, 20);
        see(active, SCAN, Wait.RUNNING, shard.scanners, SCAN_SECONDS);
        traffic.put(
                READS,
                new Timing(
                        seconds * (perSecond + shard.scanners / SCAN_SECONDS),
                        seconds * (perSecond * (running + queued) + reporting + shard.scanners) + stalled));
        if (shard.failuresPerSecond > 0) {
            traffic.put(RETRIES, new Timing(shard.failuresPerSecond, 2e-4 * shard.failuresPerSecond).times(seconds));
        }
        return Math.min(CORES, perSecond * running + reporting + shard.scanners);
    }

    /** A sample sees a whole number of operations, around the mean. */
    private void see(List<LoadSample.Sighting> active, Activity activity, Wait wait, double mean, double runSeconds) {
        double count = mean == 0 ? 0 : Math.floor(mean + random.nextDouble());
        if (count > 0) {
            active.add(new LoadSample.Sighting(activity, wait, UNKNOWN, count, count * runSeconds / 2));
        }
    }
}
