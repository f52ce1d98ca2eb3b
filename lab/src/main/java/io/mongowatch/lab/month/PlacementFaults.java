package io.mongowatch.lab.month;

import static io.mongowatch.lab.month.Days.HOUR;
import static io.mongowatch.lab.month.Days.MINUTE;
import static io.mongowatch.lab.month.Days.SECOND;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.PER_SECOND;

import io.mongowatch.model.sharding.ShardedCollection;
import java.util.List;
import java.util.Set;

/** The faults in where a sharded collection's data lies, and in how queries find it. */
final class PlacementFaults {
    private final Plan plan;
    private final World world;
    private final Schedule schedule;

    PlacementFaults(Plan plan) {
        this.plan = plan;
        world = plan.world;
        schedule = plan.schedule;
    }

    List<Runnable> all() {
        return List.of(
                this::largeTenant,
                this::balancerLeftOff,
                this::zoneWithoutShard,
                this::stalledReshard,
                this::keylessQueries);
    }

    private void largeTenant() {
        CollectionState carts = plan.routine.carts;
        Plan.Span span = plan.whileWatched(8 * HOUR, 20 * HOUR);
        double bytes = Balancer.CHUNK_BYTES * plan.scale(2.5, 6);
        schedule.at(span.from(), () -> carts.resizeLargestTenant(bytes));
        schedule.at(span.until(), () -> carts.resizeLargestTenant(0));
        plan.record("one tenant holds " + BYTES.format(bytes), "jumbo_chunk", carts, span);
    }

    /** Uploads on a rising key all go to the last shard, and stay there. */
    private void balancerLeftOff() {
        CollectionState scans = plan.upkeep.scans;
        Plan.Span span = plan.reserveSpan(3 * HOUR, 5 * HOUR);
        double perSecond = plan.scale(10, 20);
        schedule.at(span.from(), () -> world.balancer.enabled = false);
        schedule.at(span.until(), () -> world.balancer.enabled = true);
        Traffic.Target last = new Traffic.Target(
                scans.parts.size() - 1,
                () -> Keys.of(scans.parts.size() * CollectionState.IDS_PER_SHARD + world.now),
                10 * SECOND);
        schedule.during(span, new Traffic(world, scans, Change.insert(scans.documentBytes), at -> perSecond, last));
        plan.record("the balancer is left off", "balancer_stalled", scans, span);
        plan.record("one shard takes all uploads", "data_imbalance", scans, span);
    }

    private void zoneWithoutShard() {
        CollectionState scans = plan.upkeep.scans;
        Plan.Span span = plan.reserveSpan(HOUR, 3 * HOUR);
        schedule.at(
                span.from(),
                () -> scans.zones = List.of(new ShardedCollection.Zone("archive", Keys.of(0), Keys.of(1000))));
        schedule.at(span.until(), () -> scans.zones = List.of());
        plan.record("a zone has no shard", "zone_violation", scans, span);
    }

    private void stalledReshard() {
        Plan.Span span = plan.reserveSpan(40 * MINUTE, 90 * MINUTE);
        plan.upkeep.reshard(plan.routine.orders, span, plan.between(5 * MINUTE, 20 * MINUTE));
        plan.record("a reshard stalls half way", "reshard", plan.routine.orders, span);
    }

    private void keylessQueries() {
        Plan.Span span = plan.reserveSpan(20 * MINUTE, 30 * MINUTE);
        double perSecond = plan.scale(300, 1500);
        schedule.during(span, (from, to) -> world.scatteredQueries += perSecond * (double) (to - from) / 1000);
        schedule.watch(span, 5 * SECOND);
        plan.faults.add(new Fault(
                "queries without a shard key at " + PER_SECOND.format(perSecond),
                Set.of("scatter_gather"),
                null,
                Set.of(""),
                span.from(),
                span.until(),
                Set.of()));
    }
}
