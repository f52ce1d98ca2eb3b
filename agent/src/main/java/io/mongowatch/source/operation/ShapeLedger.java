package io.mongowatch.source.operation;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.parse.operation.OperationRun;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.source.operation.QueryTally.Runner;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Sums what the samples and the logs show of each shape over two minutes, and keeps those that took the most time. */
public final class ShapeLedger {
    private static final int MAX_SHAPES = 200;
    private static final int MAX_PER_COLLECTION = 60;
    private static final int SLOT_SECONDS = 2;
    private static final long SLOT_MILLIS = SLOT_SECONDS * 1000L;

    /** Just after a start, one catch would otherwise pass for a whole core. */
    private static final double MIN_SPAN_SECONDS = 10;

    /** A shorter run cannot have walked much of an index, whatever its part of the time says. */
    public static final double LEAST_WALK_SECONDS = 0.002;

    public final Hints hints = new Hints();
    public final Examples examples = new Examples();

    private final QueryTally fresh = new QueryTally();

    private final Map<Runner, Tally> tallies = new HashMap<>();
    /** The time of the shapes that were pushed out, so that an application's total stays true. */
    private final Map<Row, Time> pushedOut = new BoundedMap<>(MAX_SHAPES);
    /** The time that the samples stand for. */
    private final RateWindow sampledSpan = new RateWindow(SLOT_SECONDS);

    private long sampledMillis;

    private record Row(Namespace namespace, String shape, String appName) {}

    /** One run may be sampled, logged and counted by the server, so the three are kept apart and do not add up. */
    private static final class Time {
        final RateWindow sampled = new RateWindow(SLOT_SECONDS);
        final RateWindow logged = new RateWindow(SLOT_SECONDS);
        final RateWindow counted = new RateWindow(SLOT_SECONDS);

        double seconds(long now) {
            return Math.max(sum(sampled, now), Math.max(sum(logged, now), sum(counted, now)));
        }

        void add(Time other, long now) {
            for (int slot = 0; slot < TopShapes.WINDOW_SECONDS / SLOT_SECONDS; slot++) {
                long at = Math.max(0, now - slot * SLOT_MILLIS);
                sampled.add(at, other.sampled.inSlotOf(at));
                logged.add(at, other.logged.inSlotOf(at));
                counted.add(at, other.counted.inSlotOf(at));
            }
        }
    }

    private static double sum(RateWindow window, long now) {
        return window.sum(now + SLOT_MILLIS, TopShapes.WINDOW_SECONDS);
    }

    /** What some runs examined and found. */
    private static final class Effort {
        final RateWindow runs = new RateWindow(SLOT_SECONDS);
        final RateWindow examined = new RateWindow(SLOT_SECONDS);
        final RateWindow found = new RateWindow(SLOT_SECONDS);

        void add(long atMillis, TopShapes.Logged done) {
            runs.add(atMillis, done.operations());
            examined.add(atMillis, done.examined());
            found.add(atMillis, done.found());
        }

        TopShapes.Logged at(long now) {
            return new TopShapes.Logged(sum(runs, now), sum(examined, now), sum(found, now));
        }
    }

    private static final class Tally {
        final Time time = new Time();
        final RateWindow catches = new RateWindow(SLOT_SECONDS);
        final RateWindow ages = new RateWindow(SLOT_SECONDS);
        final Effort logged = new Effort();
        final Effort inferred = new Effort();

        /**
         * A bit for each slot in which a run began, the newest lowest. A run that several shards or samples show
         * therefore counts once.
         */
        long starts;

        long newestStartSlot;
        long lastMillis;
        String user = "";

        void began(long atMillis) {
            long slot = atMillis / SLOT_MILLIS;
            long ahead = slot - newestStartSlot;
            if (ahead > 0) {
                starts = ahead >= Long.SIZE ? 0 : starts << ahead;
                newestStartSlot = slot;
            }
            starts |= newestStartSlot - slot < Long.SIZE ? 1L << (newestStartSlot - slot) : 0;
        }

        /** No counter has the runs that walk an index, so their number follows from their time. */
        TopShapes.Logged inferredAt(long now) {
            TopShapes.Logged done = inferred.at(now);
            double runSeconds = 2 * sum(ages, now) / Math.max(1, sum(catches, now));
            if (done.operations() > 0) {
                return done;
            }
            return runSeconds < LEAST_WALK_SECONDS || done.examined() == 0
                    ? TopShapes.Logged.NONE
                    : new TopShapes.Logged(sum(time.sampled, now) / runSeconds, done.examined(), done.found());
        }

        TopShapes.Use use(Runner runner, long now) {
            TopShapes.Logged estimated = inferredAt(now);
            return new TopShapes.Use(
                    runner.shape(),
                    runner.plan(),
                    runner.appName(),
                    user,
                    sum(catches, now),
                    time.seconds(now),
                    Long.bitCount(starts),
                    SLOT_SECONDS * Math.max(0.0, Long.SIZE - 1 - Long.numberOfLeadingZeros(starts)),
                    estimated.examined() > logged.at(now).examined() ? estimated : logged.at(now),
                    lastMillis);
        }
    }

    /** Returns the seconds that this sample stands for: those since the one before, up to a limit. */
    public double beginSample(long now, long maxMillis) {
        double seconds = (sampledMillis == 0 ? 1000 : Math.min(maxMillis, now - sampledMillis)) / 1000.0;
        sampledMillis = now;
        sampledSpan.add(now, seconds);
        fresh.watched(seconds);
        return seconds;
    }

    /** A sample caught some runs, of which this is the longest. */
    public void caught(OperationRun run, long now, Cost.Sampled seen, String serverHash) {
        Runner runner = new Runner(run.shape(), run.plan(), run.appName());
        Tally tally = tally(runner, now);
        run.startMillis(now).ifPresent(tally::began);
        tally.catches.add(now, seen.catches());
        tally.ages.add(now, seen.ageSeconds());
        tally.time.sampled.add(now, seen.seconds());
        tally.user = run.user().isEmpty() ? tally.user : run.user();
        boolean began = !run.laterBatch() && seen.ageSeconds() <= seen.seconds();
        fresh.add(runner, new Cost(seen, Runs.NONE, Runs.NONE), began, serverHash);
    }

    /** A command that the log has cut may have lost its sort or its later stages, and so has no sure shape. */
    void logged(OperationRun run, long endMillis, Runs done, boolean whole) {
        Runner runner = new Runner(run.shape(), run.plan(), run.appName());
        Tally tally = tally(runner, endMillis);
        run.startMillis(endMillis).ifPresent(tally::began);
        tally.logged.add(endMillis, new TopShapes.Logged(done.executions(), done.examined(), done.returned()));
        tally.time.logged.add(endMillis, run.seconds());
        if (whole) {
            examples.note(run);
            boolean began = done.executions() > 0 && done.seconds() < SLOT_SECONDS;
            fresh.add(runner, new Cost(Cost.Sampled.NONE, done, Runs.NONE), began, "");
        }
    }

    /** What a member's counters show that it has examined. That stands in for the log where it is more. */
    public void inferred(OperationRun run, long now, TopShapes.Logged done) {
        tally(new Runner(run.shape(), run.plan(), run.appName()), now).inferred.add(now, done);
    }

    /**
     * The server counted these runs itself. It gives no plan, so they cannot show a scan.
     *
     * @param alike whether a sample of such a run would have the same shape
     */
    void counted(Shape shape, String appName, long now, Runs done, boolean alike) {
        Runner runner = new Runner(shape, Plan.UNKNOWN, appName);
        Tally tally = tally(runner, now);
        tally.catches.add(now, done.executions());
        tally.time.counted.add(now, done.seconds());
        if (alike) {
            fresh.add(runner, new Cost(Cost.Sampled.NONE, Runs.NONE, done), true, "");
        }
    }

    /** What has been seen since this last gave anything, every few seconds. */
    Optional<QueryWork> takeWork(long now) {
        return fresh.take(now);
    }

    private Tally tally(Runner runner, long atMillis) {
        if (!tallies.containsKey(runner)) {
            hints.note(runner.shape().namespace(), runner.shape().terms().hint());
            makeRoom(runner.shape().namespace(), atMillis);
        }
        Tally tally = tallies.computeIfAbsent(runner, unused -> new Tally());
        tally.lastMillis = Math.max(tally.lastMillis, atMillis);
        return tally;
    }

    /** Evicts the cheapest shape. A collection at its own limit loses one of its own, and spares the others. */
    private void makeRoom(Namespace namespace, long now) {
        List<Runner> own = tallies.keySet().stream()
                .filter(runner -> runner.shape().namespace().equals(namespace))
                .toList();
        Collection<Runner> rivals =
                own.size() >= MAX_PER_COLLECTION ? own : tallies.size() >= MAX_SHAPES ? tallies.keySet() : List.of();
        rivals.stream()
                .map(runner -> Map.entry(
                        runner, requireNonNull(tallies.get(runner)).time.seconds(now)))
                .min(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .ifPresent(least -> pushedOut
                        .computeIfAbsent(new Row(least.shape().namespace(), "", least.appName()), unused -> new Time())
                        .add(requireNonNull(tallies.remove(least)).time, now));
    }

    TopShapes top(long now) {
        tallies.values().removeIf(tally -> now - tally.lastMillis > TopShapes.WINDOW_SECONDS * 1000L);
        pushedOut.values().removeIf(time -> time.seconds(now) == 0);
        return new TopShapes(
                tallies.entrySet().stream()
                        .map(entry -> entry.getValue().use(entry.getKey(), now))
                        .sorted(Comparator.comparingDouble(TopShapes.Use::seconds)
                                .reversed())
                        .toList(),
                totals(now));
    }

    /**
     * One run may be sampled before it has a plan, and logged with one. So the times of a shape are summed over its
     * plans first, and only then is the greatest of the sampled, logged and counted times taken.
     */
    private List<TopShapes.Total> totals(long now) {
        Map<Row, List<Time>> rows = new HashMap<>();
        pushedOut.forEach((row, time) -> rows.put(row, List.of(time)));
        tallies.forEach((runner, tally) -> rows.computeIfAbsent(
                        new Row(runner.shape().namespace(), runner.shape().text(), runner.appName()),
                        unused -> new ArrayList<>())
                .add(tally.time));
        double span = Math.max(MIN_SPAN_SECONDS, sum(sampledSpan, now));
        List<TopShapes.Total> totals = new ArrayList<>();
        rows.forEach((row, times) -> {
            double sampled =
                    times.stream().mapToDouble(time -> sum(time.sampled, now)).sum();
            double logged =
                    times.stream().mapToDouble(time -> sum(time.logged, now)).sum();
            double counted =
                    times.stream().mapToDouble(time -> sum(time.counted, now)).sum();
            // The log and the server's counts also cover the time in which no samples were taken.
            double ratio = Math.max(sampled / span, Math.max(logged, counted) / TopShapes.WINDOW_SECONDS);
            totals.add(new TopShapes.Total(row.namespace(), row.shape(), row.appName(), ratio));
        });
        return totals;
    }
}
