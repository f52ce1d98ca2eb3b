package io.mongowatch.lab.month;

import static io.mongowatch.lab.month.Days.MINUTE;
import static io.mongowatch.lab.month.Days.SECOND;

import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.Waits;
import io.mongowatch.model.sharding.Reshards;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/** The shop's side services, and its operators' chores. Each resembles a fault, and none should reach a person. */
final class Upkeep {
    static final double FULL_BUCKET = 600;

    final CollectionState contacts;
    final CollectionState scans;
    final CollectionState readings;

    double measurementsPerBucket = FULL_BUCKET;

    private final Plan plan;
    private final World world;
    private final Schedule schedule;

    Upkeep(Plan plan) {
        this.plan = plan;
        world = plan.world;
        schedule = plan.schedule;
        contacts = world.create("crm.contacts", CollectionState.Layout.UNSHARDED, plan.scale(1e5, 4e5), 700);
        scans = world.create("files.scans", CollectionState.Layout.BY_ID, plan.scale(5e4, 1e5), 20_000);
        readings = world.create("iot.readings", CollectionState.Layout.TIME_SERIES, 20_000, 4000);
        double readsPerSecond = plan.scale(1, 10);
        double measurementsPerSecond = plan.scale(20, 80);
        schedule.during(plan.start, plan.end, (from, to) -> {
            double seconds = (double) (to - from) / 1000;
            world.read(contacts, readsPerSecond * Days.demand(from) * seconds);
            readings.parts.get(0).measure(measurementsPerSecond * seconds, measurementsPerBucket);
        });
    }

    void addChores() {
        reshard(scans, plan.reserveSpan(20 * MINUTE, 40 * MINUTE), 0);
        for (int i = 0; i < 3; i++) {
            restartInTurn(plan.anyShard());
            block(plan.routine.accounts, plan.reserveSpan(3 * SECOND, 10 * SECOND));
            // An analyst's question, asked once.
            new Scan(contacts, Shape.Verb.FIND, "compass", plan.reserveSpan(SECOND, 2 * SECOND), 1)
                    .addTo(schedule, world);
        }
    }

    /** An upgrade: each member restarts, the primary last and after it has handed over. */
    private void restartInTurn(ShardState shard) {
        Plan.Span span = plan.reserveSpan(4 * MINUTE, 5 * MINUTE);
        for (int turn = 0; turn < shard.members.size(); turn++) {
            ShardState.Member member = shard.members.get(turn);
            long at = span.from() + turn * MINUTE;
            schedule.at(at, () -> {
                if (member.equals(shard.primary)) {
                    world.elect(shard, shard.secondary(), ShardState.HANDED_OVER);
                }
                member.up = false;
            });
            schedule.at(at + plan.between(10 * SECOND, 30 * SECOND), member::restart);
        }
        schedule.closely(span.from(), span.until(), 5 * SECOND);
    }

    /** An index build waits for a transaction to end, and the collection's traffic queues behind it. */
    void block(CollectionState collection, Plan.Span span) {
        ShardState shard = collection.parts.get(0).shard;
        schedule.during(span, (from, to) -> {
            double seconds = (double) (to - span.from()) / 1000;
            Waits.Holder transaction = new Waits.Holder(
                    Waits.Kind.IDLE_TRANSACTION,
                    shard.primary.id.host(),
                    "",
                    "billing",
                    "",
                    new Waits.Session("session", "user", 1),
                    seconds + 2,
                    "",
                    false);
            world.waits = Map.of(
                    shard.name,
                    new Waits.OnShard(
                            List.of(new Waits.Queue(collection.namespace, 12, 1, seconds)), List.of(transaction)));
        });
        schedule.at(span.until(), () -> world.waits = Map.of());
        schedule.closely(span.from(), span.until() + MINUTE, 5 * SECOND);
    }

    /** It copies at a steady pace, but for a stall in the middle. */
    void reshard(CollectionState collection, Plan.Span span, long stallMillis) {
        long copyingMillis = span.until() - span.from() - stallMillis;
        schedule.during(span, (from, to) -> {
            long elapsed = to - span.from();
            long stalled = Math.max(0, Math.min(stallMillis, elapsed - copyingMillis / 2));
            double copied = (double) (elapsed - stalled) / (double) copyingMillis;
            world.reshards = new Reshards(
                    to,
                    List.of(new Reshards.Running(
                            collection.namespace,
                            "cloning",
                            OptionalDouble.of((double) elapsed / 1000),
                            copied,
                            OptionalDouble.of((1 - copied) * (double) copyingMillis / 1000),
                            copied,
                            false,
                            false,
                            OptionalDouble.empty(),
                            OptionalDouble.of(0),
                            "abortReshardCollection",
                            List.of())),
                    List.of(),
                    List.of());
        });
        schedule.at(
                span.until(),
                () -> world.reshards = new Reshards(
                        span.until(),
                        List.of(),
                        List.of(),
                        List.of(new Reshards.Committed(collection.namespace, span.until(), "_id"))));
        schedule.closely(span.from(), span.until() + MINUTE, 20 * SECOND);
    }
}
