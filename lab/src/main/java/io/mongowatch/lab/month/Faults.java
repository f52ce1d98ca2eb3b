package io.mongowatch.lab.month;

import static io.mongowatch.lab.month.Days.DAY;
import static io.mongowatch.lab.month.Days.HOUR;
import static io.mongowatch.lab.month.Days.MINUTE;
import static io.mongowatch.lab.month.Days.SECOND;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.Unit.PER_SECOND;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Key;
import java.util.List;
import java.util.Set;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/** The faults that the feed of writes shows. Every month has a slow document. */
final class Faults {
    private static final Set<String> GROWTH = Set.of("document_growth", "large_document");
    private static final Set<String> FLOOD_EFFECTS = Set.of("oplog_window", "replication_lag", "history_store_growth");

    private final Plan plan;
    private final World world;
    private final Schedule schedule;
    private final Routine routine;

    Faults(Plan plan) {
        this.plan = plan;
        world = plan.world;
        schedule = plan.schedule;
        routine = plan.routine;
    }

    void plantOthers() {
        plan.plantMost(List.of(
                this::oversizeJob,
                this::fastDocument,
                this::fanOut,
                this::hotShard,
                this::arrayRewrite,
                this::stalledSecondary));
        routine.nightly.forEach(job -> job.addTo(schedule, world));
    }

    private Fault record(
            String description,
            Set<String> kinds,
            CollectionState collection,
            long from,
            long until,
            Set<String> effects) {
        Fault fault = Fault.of(description, kinds, collection, new Plan.Span(from, until), effects);
        plan.faults.add(fault);
        return fault;
    }

    /** It takes from under three weeks to two months to fill, and no day adds quite as much as another. */
    Plan.SlowDocument slowDocument() {
        boolean office = plan.random.nextBoolean();
        double firstBytes = plan.scale(2e5, 3e6);
        double perSecond = (DocumentId.LIMIT_BYTES - firstBytes) / (plan.scale(18, 60) * 86_400);
        double[] byDay =
                DoubleStream.generate(() -> plan.scale(0.8, 1.25)).limit(64).toArray();
        long start = plan.start + plan.between(0, 6 * DAY);
        Pushes pushes = new Pushes(
                world,
                routine.reviews,
                Keys.of(-1),
                "replies",
                new Pushes.Shape((int) plan.scale(200, 2000), firstBytes, DocumentId.LIMIT_BYTES),
                start,
                at -> perSecond
                        * byDay[(int) (at / DAY % byDay.length)]
                        * (office ? Days.isOfficeTime(at) ? 168.0 / 40 : 0 : 1));
        long end = grow(pushes, start, pushes.lastMillis() + plan.between(HOUR, 12 * HOUR));
        String pace = BYTES.format(perSecond * 3600) + " an hour" + (office ? " on average, in office hours only" : "");
        Fault fault = record(
                "a document of " + BYTES.format(firstBytes) + " grows by " + pace,
                GROWTH,
                routine.reviews,
                start,
                end,
                Set.of());
        return new Plan.SlowDocument(fault, pushes.millisAt((double) MIB), pushes.lastMillis());
    }

    /** It fills within hours, unless someone empties it first. */
    private void fastDocument() {
        long fills = ((long) plan.scale(30 * 60, 5 * 3600)) * SECOND;
        long length = (long) ((double) fills * plan.scale(0.5, 1.5)) / SECOND * SECOND;
        long start = plan.reserve(length);
        double perSecond = DocumentId.LIMIT_BYTES / ((double) fills / 1000);
        Pushes pushes = new Pushes(
                world,
                routine.threads,
                Keys.of(-1),
                "messages",
                new Pushes.Shape((int) plan.scale(300, 4000), 20_000, DocumentId.LIMIT_BYTES),
                start,
                at -> perSecond);
        long end = grow(pushes, start, start + length);
        schedule.closely(start, end + 5 * MINUTE, 15 * SECOND);
        record(
                "a document grows by " + BYTES_PER_SECOND.format(perSecond),
                GROWTH,
                routine.threads,
                start,
                end,
                Set.of("history_store_growth"));
    }

    private long grow(Pushes pushes, long start, long emptied) {
        pushes.create();
        schedule.during(start, emptied, pushes);
        schedule.at(emptied, () -> pushes.empty(emptied));
        return emptied;
    }

    /** A rename reaches every copy of the name. */
    private void fanOut() {
        long documents = (long) plan.scale(80_000, 3e6);
        double perSecond = plan.scale(5000, 40_000);
        long start = plan.reserve((long) ((double) documents / perSecond * 1000));
        MultiWrite rename = new MultiWrite(
                routine.orders, Change.set("seller.name", 30), "back-office", start, documents, perSecond);
        rename.addTo(schedule, world);
        record(
                "an updateMany of " + COUNT.format((double) documents) + " documents",
                Set.of("fanout_storm"),
                routine.orders,
                start,
                rename.endMillis(),
                FLOOD_EFFECTS);
    }

    /** One of the nightly jobs, announced or not, after it has had five nights to show its usual size. */
    private void oversizeJob() {
        while (true) {
            int night = plan.random.nextInt(routine.nightly.size());
            MultiWrite usual = routine.nightly.get(night);
            MultiWrite large = new MultiWrite(
                    usual.collection(),
                    usual.change(),
                    usual.appName(),
                    usual.startMillis(),
                    8 * usual.documents(),
                    usual.perSecond());
            if (usual.startMillis() > plan.start + 6 * DAY && plan.tryReserve(large.startMillis(), large.endMillis())) {
                routine.nightly.set(night, large);
                record(
                        "the nightly " + usual.appName() + " at 8 times its size",
                        Set.of("fanout_storm"),
                        usual.collection(),
                        large.startMillis(),
                        large.endMillis(),
                        FLOOD_EFFECTS);
                return;
            }
        }
    }

    /** One tenant takes over its shard, or a job flushes its rows there every half minute or so. */
    private void hotShard() {
        CollectionState carts = routine.carts;
        int hot = plan.random.nextInt(carts.parts.size());
        long length = ((long) plan.scale(3600, 12 * 3600)) * SECOND;
        long start = plan.reserve(length);
        String description;
        if (plan.random.nextBoolean()) {
            double perSecond = plan.scale(200, 900);
            long tenant = hot * CollectionState.TENANTS_PER_SHARD + 17;
            schedule.during(
                    start,
                    start + length,
                    new Traffic(
                            world,
                            carts,
                            Change.set("total", 16),
                            at -> perSecond,
                            new Traffic.Target(hot, () -> Keys.of(tenant, world.random.nextLong(50_000)), SECOND)));
            description = "one tenant writes " + PER_SECOND.format(perSecond);
        } else {
            long period = plan.between(20 * SECOND, 45 * SECOND);
            long rows = (long) (plan.scale(150, 400) * (double) period / 1000);
            schedule.during(start, start + length, new Pulses(period, (from, to) -> {
                for (int part = 0; part < carts.parts.size(); part++) {
                    long share = part == hot ? rows * 19 / 20 : rows / 20 / (carts.parts.size() - 1);
                    world.writeMany(carts, part, Change.insert(carts.documentBytes), share, from, to);
                    world.countCommands(carts.parts.get(part), Math.ceil((double) share / 1000));
                }
            }));
            schedule.closely(start, start + length, 20 * SECOND);
            description = "a job flushes " + COUNT.format((double) rows) + " rows every " + period / SECOND + " s";
        }
        schedule.aroundEnds(start, start + length);
        record(
                description + " to " + carts.parts.get(hot).shard.name,
                Set.of("hot_shard"),
                carts,
                start,
                start + length,
                Set.of());
    }

    /** A release saves a few documents' whole array on each change, until it is rolled back. */
    private void arrayRewrite() {
        int bytes = (int) plan.scale(150_000, 900_000);
        double perSecond = plan.scale(6e5, 3e6) / bytes;
        long length = ((long) plan.scale(2400, 12 * 3600)) * SECOND;
        long start = plan.reserve(length);
        List<Key> keys = LongStream.rangeClosed(1, 5).mapToObj(i -> Keys.of(-i)).toList();
        keys.forEach(key -> routine.boards.resize(key, "cards", bytes + 200));
        schedule.during(
                start,
                start + length,
                new Traffic(
                        world,
                        routine.boards,
                        Change.set("cards", bytes),
                        at -> perSecond,
                        new Traffic.Target(0, () -> keys.get(world.random.nextInt(keys.size())), SECOND)));
        schedule.aroundEnds(start, start + length);
        record(
                "an array of " + BYTES.format(bytes) + " is rewritten " + PER_SECOND.format(perSecond),
                Set.of("array_rewrite"),
                routine.boards,
                start,
                start + length,
                FLOOD_EFFECTS);
    }

    /** It answers, and applies nothing. */
    private void stalledSecondary() {
        ShardState shard = plan.anyShard();
        long length = plan.between(15 * MINUTE, 90 * MINUTE);
        long start = plan.reserve(length);
        schedule.at(start, () -> {
            ShardState.Member member = shard.secondary();
            member.stalled = true;
            schedule.at(start + length, () -> member.stalled = false);
        });
        schedule.aroundEnds(start, start + length);
        plan.faults.add(new Fault(
                "a secondary stalls",
                Set.of("replication_lag"),
                null,
                Set.of(shard.name),
                start,
                start + length,
                Set.of("oplog_window")));
    }
}
