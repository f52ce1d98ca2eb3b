package io.mongowatch.lab.month;

import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Expectation;
import io.mongowatch.model.Tuning;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** All that a seed decides: the cluster, what happens to it and to the agent, and which of that is a fault. */
final class Plan {
    private static final long FIRST_MONDAY =
            Instant.parse("2026-03-02T00:00:00Z").toEpochMilli();

    final SplittableRandom random;
    final long start;
    final long end;
    final World world;
    final Schedule schedule = new Schedule();
    final List<Expectation> expectations = new ArrayList<>();
    final List<Fault> faults = new ArrayList<>();
    final List<Restart> restarts = new ArrayList<>();
    final Routine routine;
    final Upkeep upkeep;
    final SlowDocument slowDocument;

    private final List<Span> reserved = new ArrayList<>();

    /** A time for which the agent does not run. */
    record Restart(long stopMillis, long startMillis, boolean killed) {}

    /**
     * The truth about the document that grows for weeks.
     *
     * @param largeMillis when it passes 1 MiB, from which it should be noticed
     */
    record SlowDocument(Fault fault, long largeMillis, long fullMillis) {}

    /** A stretch of time, without its end. */
    record Span(long from, long until) {}

    Plan(long seed) {
        random = new SplittableRandom(seed);
        start = FIRST_MONDAY + random.nextInt(7) * Days.DAY + between(9 * Days.HOUR, 17 * Days.HOUR);
        end = start + 30 * Days.DAY;
        world = new World(random.split(), start);
        planDowntime();
        routine = new Routine(this);
        Faults planted = new Faults(this);
        slowDocument = planted.slowDocument();
        planted.plantOthers();
        routine.addFailovers();
        planRestarts(faults);
        int planned = faults.size();
        upkeep = new Upkeep(this);
        Stream.of(
                        new WorkloadFaults(this).all(),
                        new PlacementFaults(this).all(),
                        new ShardFaults(this).all(),
                        new DataFaults(this).all())
                .forEach(this::plantMost);
        upkeep.addChores();
        planRestarts(faults.subList(planned, faults.size()));
        new LoadFaults(this).plant();
        restarts.sort(Comparator.comparingLong(Restart::stopMillis));
    }

    /** A time or a duration, in whole seconds. */
    long between(long least, long most) {
        return random.nextLong(least / 1000, most / 1000) * 1000;
    }

    /** A size or a rate, as likely to be in one doubling as in the next. */
    double scale(double least, double most) {
        return least * Math.pow(most / least, random.nextDouble());
    }

    /** Finds and reserves a time for something that must meet no downtime, failover or other short fault. */
    long reserve(long lengthMillis) {
        while (true) {
            long from = between(start + Days.HOUR, end - lengthMillis - 6 * Days.HOUR);
            if (tryReserve(from, from + lengthMillis)) {
                return from;
            }
        }
    }

    Span reserveSpan(long leastMillis, long mostMillis) {
        long length = between(leastMillis, mostMillis);
        long from = reserve(length);
        return new Span(from, from + length);
    }

    /** For an event that alerts only because a week of watching has shown nothing like it. */
    Span reserveOnceHabitsAreKnown(long lengthMillis) {
        while (true) {
            long from = between(start + 8 * Days.DAY, end - lengthMillis - 6 * Days.HOUR);
            if (tryReserve(from, from + lengthMillis)) {
                return new Span(from, from + lengthMillis);
            }
        }
    }

    /**
     * A time for a state that lasts for hours. Other things may happen meanwhile, but the agent is not away for long.
     */
    Span whileWatched(long leastMillis, long mostMillis) {
        long length = between(leastMillis, mostMillis);
        while (true) {
            long from = between(start + Days.DAY, end - length - 6 * Days.HOUR);
            if (restarts.stream()
                    .filter(restart -> restart.startMillis() - restart.stopMillis() >= Days.HOUR)
                    .allMatch(restart -> restart.startMillis() + Days.HOUR < from
                            || from + length + Days.HOUR < restart.stopMillis())) {
                return new Span(from, from + length);
            }
        }
    }

    ShardState anyShard() {
        return world.shards.get(random.nextInt(world.shards.size()));
    }

    /** Each fault is in three months of four. */
    void plantMost(List<Runnable> planters) {
        for (Runnable planter : planters) {
            if (random.nextInt(4) > 0) {
                planter.run();
            }
        }
    }

    void record(String description, String kind, CollectionState collection, Span span, String... effects) {
        faults.add(Fault.of(description, Set.of(kind), collection, span, Set.of(effects)));
    }

    boolean tryReserve(long from, long until) {
        long margin = 20 * Days.MINUTE;
        return reserved.stream().allMatch(span -> span.until() + margin < from || until + margin < span.from())
                && reserved.add(new Span(from, until));
    }

    private void planDowntime() {
        for (int i = 0; i < 2; i++) {
            long length = between(Days.HOUR, 9 * Days.HOUR);
            long from = reserve(length);
            restarts.add(new Restart(from, from + length, random.nextBoolean()));
        }
    }

    /** Two of the quick restarts fall in the middle of a fault, where they can do most harm. */
    private void planRestarts(List<Fault> among) {
        for (int i = 0; i < 4; i++) {
            Fault fault = among.get(random.nextInt(among.size()));
            long from = i < 2 && fault.endMillis() - fault.startMillis() > 10 * Days.MINUTE
                    ? between(
                            fault.startMillis() + Days.MINUTE,
                            Math.min(end - Days.HOUR, fault.endMillis() - 5 * Days.MINUTE) + Days.MINUTE)
                    : reserve(2 * Days.MINUTE);
            if (restarts.stream()
                    .allMatch(
                            other -> from > other.startMillis() + Days.HOUR || from + Days.HOUR < other.stopMillis())) {
                restarts.add(new Restart(from, from + between(3 * Days.SECOND, 90 * Days.SECOND), i % 2 == 0));
            }
        }
    }

    /** The default settings, with the jobs that this cluster's owners have announced. */
    Tuning tuning() {
        Tuning usual = Tuning.DEFAULT;
        return new Tuning(
                usual.include(),
                usual.exclude(),
                usual.rules(),
                usual.mutes(),
                new AlertSettings(
                        usual.alerts().afterSeconds(),
                        List.copyOf(expectations),
                        usual.alerts().routes()),
                usual.allowance(),
                usual.feed());
    }
}
