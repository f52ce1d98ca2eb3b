package io.mongowatch.lab.month;

import static io.mongowatch.lab.month.CollectionState.Layout.BY_ID;
import static io.mongowatch.lab.month.CollectionState.Layout.BY_TENANT;
import static io.mongowatch.lab.month.CollectionState.Layout.HASHED;
import static io.mongowatch.lab.month.CollectionState.Layout.UNSHARDED;
import static io.mongowatch.lab.month.Days.DAY;
import static io.mongowatch.lab.month.Days.HOUR;
import static io.mongowatch.lab.month.Days.MINUTE;
import static io.mongowatch.lab.month.Days.SECOND;

import io.mongowatch.model.Expectation;
import io.mongowatch.model.Key;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Timetable;
import java.time.DayOfWeek;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.LongStream;

/**
 * The healthy life of a shop: its users' traffic, its jobs and its operators' chores. None of it should reach a person.
 */
final class Routine {
    final CollectionState orders;
    final CollectionState carts;
    final CollectionState reviews;
    final CollectionState threads;
    final CollectionState boards;
    /** The collection of the nightly job that no rule announces. */
    final CollectionState accounts;

    final TtlMonitor expiry;

    /** The runs of the nightly updates. A fault may replace one before they are scheduled. */
    final List<MultiWrite> nightly = new ArrayList<>();

    private final Plan plan;
    private final World world;
    private final Schedule schedule;

    Routine(Plan plan) {
        this.plan = plan;
        world = plan.world;
        schedule = plan.schedule;
        orders = world.create("shop.orders", HASHED, plan.scale(4e6, 2e7), 900);
        carts = world.create("shop.carts", BY_TENANT, plan.scale(3e6, 9e6), 600);
        reviews = world.create("shop.reviews", UNSHARDED, plan.scale(5e4, 5e5), 1500);
        threads = world.create("support.threads", UNSHARDED, plan.scale(5e3, 5e4), 4000);
        boards = world.create("support.boards", UNSHARDED, plan.scale(300, 3000), 3000);
        accounts = world.create("billing.accounts", UNSHARDED, plan.scale(2e6, 4e6), 500);
        CollectionState prices = world.create("shop.prices", BY_ID, plan.scale(3e6, 6e6), 250);

        users(orders, Change.insert(orders.documentBytes), plan.scale(5, 20));
        users(orders, Change.set("status", 14), plan.scale(20, 60));
        users(carts, Change.set("items.2", 90), plan.scale(15, 60));
        users(reviews, Change.set("votes", 4), plan.scale(0.2, 2));
        users(threads, Change.set("messages.7", 400), plan.scale(0.02, 0.1));
        users(accounts, Change.set("balance", 16), plan.scale(0.5, 5));
        for (CollectionState read : List.of(orders, carts, reviews, prices)) {
            double peak = plan.scale(30, 400);
            schedule.during(
                    plan.start,
                    plan.end,
                    (from, to) -> world.read(read, peak * demand(from) * (double) (to - from) / 1000));
        }
        expiry = addExpiringEvents();
        addNightlyJobs(prices);
        addImports(prices);
        addReports();
        addCache();
        addDeploys();
    }

    private double demand(long millis) {
        return Days.demand(millis) * world.surge;
    }

    private void users(CollectionState collection, Change change, double peakPerSecond) {
        schedule.during(
                plan.start, plan.end, new Traffic(world, collection, change, at -> peakPerSecond * demand(at), null));
    }

    private LongStream midnights() {
        return LongStream.iterate(Days.midnightBefore(plan.start) + DAY, day -> day + DAY < plan.end, day -> day + DAY);
    }

    /** Clicks that a TTL index removes after a week, a minute's worth at a time. */
    private TtlMonitor addExpiringEvents() {
        double peak = plan.scale(20, 70);
        CollectionState clicks = world.create("stats.clicks", HASHED, peak * 0.6 * 7 * 86_400, 300);
        users(clicks, Change.insert(clicks.documentBytes), peak);
        TtlMonitor monitor = new TtlMonitor(world, clicks);
        schedule.during(
                plan.start,
                plan.end,
                new Pulses(
                        MINUTE,
                        (from, to) -> monitor.pass(
                                from, to, Math.round(60 * peak * Days.demand(from) / clicks.parts.size()))));
        return monitor;
    }

    private void addNightlyJobs(CollectionState prices) {
        addNightly(prices, Change.set("amount", 16), "repricer", HOUR);
        plan.expectations.add(new Expectation(
                "fanout_storm",
                new NamespacePattern(prices.namespace.toString()),
                "",
                "",
                new Timetable(EnumSet.allOf(DayOfWeek.class), LocalTime.of(1, 0), LocalTime.of(2, 0), ZoneOffset.UTC),
                OptionalDouble.empty(),
                "the nightly repricing"));
        addNightly(accounts, Change.set("quota.used", 4), "quota-reset", 3 * HOUR);

        double perWeek = plan.scale(1e5, 6e5);
        CollectionState audit = world.create("billing.audit", HASHED, 5 * perWeek, 400);
        users(audit, Change.insert(audit.documentBytes), perWeek / (0.55 * 7 * 86_400));
        DayOfWeek day = DayOfWeek.of(plan.random.nextInt(1, 8));
        midnights()
                .filter(midnight -> Days.dayOf(midnight) == day)
                .forEach(midnight -> new MultiWrite(
                                audit,
                                Change.DELETE,
                                "retention",
                                midnight + 4 * HOUR + plan.between(0, MINUTE),
                                (long) (perWeek * plan.scale(0.8, 1.25)),
                                plan.scale(5000, 15_000))
                        .addTo(schedule, world));
    }

    private void addNightly(CollectionState collection, Change change, String appName, long timeOfDay) {
        double usual = plan.scale(70_000, 200_000);
        double perSecond = plan.scale(4000, 9000);
        midnights()
                .forEach(midnight -> nightly.add(new MultiWrite(
                        collection,
                        change,
                        appName,
                        midnight + timeOfDay + plan.between(0, 5 * MINUTE),
                        (long) (usual * plan.scale(0.8, 1.25)),
                        perSecond * plan.scale(0.8, 1.25))));
    }

    /** About a minute of {@code insertMany} on a rising key, so all of it goes to the last shard. */
    private void addImports(CollectionState collection) {
        int last = collection.parts.size() - 1;
        for (int i = plan.random.nextInt(4, 10); i > 0; i--) {
            long length = plan.between(40 * SECOND, 90 * SECOND);
            long start = plan.reserve(length);
            double perSecond = plan.scale(500, 4000);
            schedule.aroundBurst(start, start + length);
            schedule.during(start, start + length, (from, to) -> {
                long documents = Math.round(perSecond * (double) (to - from) / 1000);
                world.writeMany(collection, last, Change.insert(collection.documentBytes), documents, from, to);
                world.countCommands(collection.parts.get(last), Math.ceil((double) documents / 1000));
            });
        }
    }

    /** Each weekday a job builds a report of about 3 MB in about 40 s, and leaves it. */
    private void addReports() {
        CollectionState reports = world.create("stats.reports", UNSHARDED, 40, 2000);
        midnights().filter(Days::isWeekday).forEach(midnight -> {
            long start = midnight + 6 * HOUR + plan.between(0, MINUTE);
            double bytes = plan.scale(2.5e6, 3.5e6);
            double rate = bytes / plan.scale(30, 50);
            Key key = Keys.of(midnight);
            Pushes rows =
                    new Pushes(world, reports, key, "rows", new Pushes.Shape(10_000, 0, bytes), start, at -> rate);
            schedule.at(start, () -> {
                world.write(reports, reports.parts.get(0), start, Change.insert(reports.documentBytes), key, 1);
                world.countCommands(reports.parts.get(0), 1);
            });
            schedule.during(start, rows.lastMillis() + MINUTE, rows);
            schedule.aroundBurst(start, rows.lastMillis());
        });
    }

    /** While people are at work, a service saves a serialised value of 2 MB every five seconds. */
    private void addCache() {
        CollectionState cache = world.create("shop.cache", UNSHARDED, 200, 5000);
        Key key = Keys.of(-1);
        cache.resize(key, new CollectionState.Outsize("value", 2e6, true));
        schedule.during(plan.start, plan.end, new Pulses(5 * SECOND, (from, to) -> {
            CollectionState.Part part = cache.parts.get(0);
            if (Days.isOfficeTime(from) && !part.shard.electing) {
                int bytes = world.random.nextInt(1_980_000, 2_020_000);
                cache.resize(key, new CollectionState.Outsize("value", bytes + 40, true));
                world.write(cache, part, from, Change.set("value", bytes), key, 1);
                world.countCommands(part, 1);
            }
        }));
    }

    /** A deploy stops most traffic for half a minute, and the queues then drain. */
    private void addDeploys() {
        midnights()
                .filter(midnight -> Days.isWeekday(midnight) && plan.random.nextInt(5) < 2)
                .forEach(midnight -> {
                    long at = midnight + plan.between(10 * HOUR, 16 * HOUR);
                    double surge = plan.scale(2, 5);
                    schedule.at(at, () -> world.surge = 0.1);
                    schedule.at(at + 30 * SECOND, () -> world.surge = surge);
                    schedule.at(at + 90 * SECOND, () -> world.surge = 1);
                    schedule.closely(at, at + 2 * MINUTE, 5 * SECOND);
                });
    }

    /**
     * A primary dies, another is elected within seconds, and the first is back within minutes. None meets a nightly
     * job.
     */
    void addFailovers() {
        nightly.forEach(job -> plan.tryReserve(job.startMillis(), job.endMillis()));
        for (int i = plan.random.nextInt(2, 5); i > 0; i--) {
            ShardState shard = plan.anyShard();
            long at = plan.reserve(5 * MINUTE);
            long elected = at + plan.between(2 * SECOND, 13 * SECOND);
            long back = at + plan.between(20 * SECOND, 4 * MINUTE);
            schedule.at(at, () -> {
                ShardState.Member lost = shard.primary;
                lost.up = false;
                shard.losePrimary(at);
                schedule.at(elected, () -> world.elect(shard, shard.secondary(), ShardState.TIMED_OUT));
                schedule.at(back, lost::restart);
            });
            schedule.closely(at, elected + 10 * SECOND, SECOND);
            schedule.closely(at, back + MINUTE, 5 * SECOND);
        }
    }
}
