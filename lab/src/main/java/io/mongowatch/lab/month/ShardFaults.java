package io.mongowatch.lab.month;

import static io.mongowatch.lab.month.Days.HOUR;
import static io.mongowatch.lab.month.Days.MINUTE;
import static io.mongowatch.lab.month.Days.SECOND;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;

import java.util.List;
import java.util.Set;

/** The faults of a replica set or of one of its members. */
final class ShardFaults {
    private final Plan plan;
    private final World world;
    private final Schedule schedule;

    ShardFaults(Plan plan) {
        this.plan = plan;
        world = plan.world;
        schedule = plan.schedule;
    }

    List<Runnable> all() {
        return List.of(
                this::outage,
                this::flappingPrimary,
                this::connectionLeak,
                this::memoryLeak,
                this::collectionPerTenant,
                this::fillingDisk,
                this::forgottenTransaction);
    }

    private void record(String description, String kind, ShardState shard, Plan.Span span, String... effects) {
        plan.faults.add(new Fault(
                description, Set.of(kind), null, Set.of(shard.name), span.from(), span.until(), Set.of(effects)));
    }

    private void outage() {
        ShardState shard = plan.anyShard();
        Plan.Span span = plan.reserveSpan(3 * MINUTE, 25 * MINUTE);
        schedule.at(span.from(), () -> {
            List<ShardState.Member> lost = List.of(shard.primary, shard.secondary());
            lost.forEach(member -> member.up = false);
            shard.losePrimary(span.from());
            schedule.at(span.until(), () -> {
                lost.forEach(ShardState.Member::restart);
                world.elect(shard, shard.secondary(), ShardState.TIMED_OUT);
            });
        });
        schedule.watch(span, 10 * SECOND);
        record("a shard loses two members", "shard_unavailable", shard, span, "replication_lag");
    }

    private void flappingPrimary() {
        ShardState shard = plan.anyShard();
        Plan.Span span = plan.reserveSpan(4 * MINUTE, 15 * MINUTE);
        for (long at = span.from(); at < span.until(); at += plan.between(30 * SECOND, 70 * SECOND)) {
            long lost = at;
            schedule.at(lost, () -> shard.losePrimary(lost));
            schedule.at(
                    lost + plan.between(2 * SECOND, 8 * SECOND),
                    () -> world.elect(shard, shard.secondary(), ShardState.TIMED_OUT));
        }
        schedule.watch(span, 5 * SECOND);
        record("no primary lasts for much over a minute", "election_storm", shard, span);
    }

    private void connectionLeak() {
        ShardState shard = plan.anyShard();
        Plan.Span span = plan.reserveSpan(15 * MINUTE, HOUR);
        double perSecond = plan.scale(3, 30);
        schedule.during(span, (from, to) -> shard.primary.leakedConnections += perSecond * (double) (to - from) / 1000);
        schedule.at(span.until(), () -> shard.members.forEach(member -> member.leakedConnections = 0));
        schedule.watch(span, 20 * SECOND);
        record("a release leaks connections at " + PER_SECOND.format(perSecond), "connection_storm", shard, span);
    }

    private void memoryLeak() {
        ShardState shard = plan.anyShard();
        ShardState.Member member = shard.secondary();
        Plan.Span span = plan.reserveSpan(HOUR, 4 * HOUR);
        double bytes = ShardState.Member.MEMORY_BYTES * plan.scale(0.87, 0.98);
        schedule.at(span.from(), () -> member.residentBytes = bytes);
        schedule.at(span.until(), () -> member.residentBytes = ShardState.Member.MEMORY_BYTES / 2);
        record("a member takes " + BYTES.format(bytes), "memory_pressure", shard, span);
    }

    /** The tenants' databases are not watched, so only the members' own counts show them. */
    private void collectionPerTenant() {
        ShardState shard = plan.anyShard();
        Plan.Span span = plan.whileWatched(2 * HOUR, 12 * HOUR);
        double collections = Math.rint(plan.scale(1200, 8000));
        schedule.at(span.from(), () -> shard.unwatchedCollections = collections);
        schedule.at(span.until(), () -> shard.unwatchedCollections = 0);
        record("a shard gains " + COUNT.format(collections) + " collections", "collection_sprawl", shard, span);
    }

    /** A log that would fill the disk within two days. Nobody rotates it until it has taken half of the disk. */
    private void fillingDisk() {
        ShardState shard = plan.anyShard();
        Plan.Span span = plan.whileWatched(7 * HOUR, 20 * HOUR);
        double perSecond = World.DISK_BYTES / 2 / ((double) (span.until() - span.from()) / 1000);
        schedule.during(span, (from, to) -> shard.logBytes += perSecond * (double) (to - from) / 1000);
        schedule.at(span.until(), () -> shard.logBytes = 0);
        record("a log grows by " + BYTES_PER_SECOND.format(perSecond), "disk_space", shard, span);
    }

    /** An index build waits for it, and all else on the collection waits for the build. */
    private void forgottenTransaction() {
        CollectionState accounts = plan.routine.accounts;
        ShardState shard = accounts.parts.get(0).shard;
        Plan.Span span = plan.reserveSpan(2 * MINUTE, 20 * MINUTE);
        plan.upkeep.block(accounts, span);
        record("an idle transaction blocks " + accounts.namespace, "blocked_operations", shard, span);
    }
}
