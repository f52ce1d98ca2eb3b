package io.mongowatch.source.operation;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.signal.RateWindow;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** Sums what the samples and the logs show of each shape over two minutes, and keeps those that took the most time. */
public final class ShapeLedger {
    private static final int MAX_SHAPES = 200;
    private static final int MAX_PER_COLLECTION = 20;
    private static final int SLOT_SECONDS = 2;
    private static final long SLOT_MILLIS = SLOT_SECONDS * 1000L;

    private static final long SERIES_REST_MILLIS = 5000;
    /** Series lie this many times as far apart as one sample takes, so a slow server gets few. */
    private static final int SERIES_REST_SAMPLES = 500;

    private final Map<Runner, Tally> tallies = new HashMap<>();
    private long sampledMillis;
    private long seriesMillis;
    private long sampleTookMillis;

    /** What tells one entry from another. */
    record Runner(Shape shape, Plan plan, String appName) {}

    private static final class Tally {
        final RateWindow catches = new RateWindow(SLOT_SECONDS);
        final RateWindow sampledSeconds = new RateWindow(SLOT_SECONDS);
        final RateWindow loggedSeconds = new RateWindow(SLOT_SECONDS);
        final RateWindow logged = new RateWindow(SLOT_SECONDS);
        final RateWindow examined = new RateWindow(SLOT_SECONDS);
        final RateWindow found = new RateWindow(SLOT_SECONDS);
        /** A bit for each slot in which a run began, the newest lowest. So one run counts once, on however many shards and samples. */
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

        /** A slow run is both sampled and logged, so the two do not add up. */
        double seconds(long now) {
            return Math.max(sum(sampledSeconds, now), sum(loggedSeconds, now));
        }

        TopShapes.Use use(Runner runner, long now) {
            return new TopShapes.Use(
                    runner.shape(),
                    runner.plan(),
                    runner.appName(),
                    user,
                    sum(catches, now),
                    seconds(now),
                    Long.bitCount(starts),
                    SLOT_SECONDS * Math.max(0.0, Long.SIZE - 1 - Long.numberOfLeadingZeros(starts)),
                    new TopShapes.Logged(sum(logged, now), sum(examined, now), sum(found, now)),
                    lastMillis);
        }

        private static double sum(RateWindow window, long now) {
            return window.sum(now + SLOT_MILLIS, TopShapes.WINDOW_SECONDS);
        }
    }

    /** Returns the time since the sample before, which is what this one stands for. */
    long beginSample(long now) {
        long since = now - sampledMillis;
        sampledMillis = now;
        return since;
    }

    /** Notes the end of a sample. One that is slow by chance is soon forgotten. */
    void endSample(long now) {
        sampleTookMillis = Math.min(now - sampledMillis, 2 * sampleTookMillis + 1);
    }

    /** Whether a series of samples may begin. All detectors share one, since it shows every collection. */
    boolean beginSeries(long now) {
        boolean rested = now - seriesMillis >= Math.max(SERIES_REST_MILLIS, SERIES_REST_SAMPLES * sampleTookMillis);
        seriesMillis = rested ? now : seriesMillis;
        return rested;
    }

    /** A sample caught it running, and stands for this many seconds. A further batch of a cursor has no start. */
    void caught(Runner runner, String user, long now, OptionalLong startMillis, double seconds) {
        Tally tally = tally(runner, now, startMillis);
        tally.catches.add(now, 1);
        tally.sampledSeconds.add(now, seconds);
        tally.user = user.isEmpty() ? tally.user : user;
    }

    void logged(
            Runner runner, long endMillis, OptionalLong startMillis, double seconds, double examined, double found) {
        Tally tally = tally(runner, endMillis, startMillis);
        tally.logged.add(endMillis, startMillis.isPresent() ? 1 : 0);
        tally.loggedSeconds.add(endMillis, seconds);
        tally.examined.add(endMillis, examined);
        tally.found.add(endMillis, found);
    }

    /** The server counted these runs itself. It gives no plan, so they serve to name a shape and its application, and not to find scans. */
    void counted(Runner runner, long now, double runs, double seconds) {
        Tally tally = tally(runner, now, OptionalLong.empty());
        tally.catches.add(now, runs);
        tally.sampledSeconds.add(now, seconds);
    }

    private Tally tally(Runner runner, long atMillis, OptionalLong startMillis) {
        if (!tallies.containsKey(runner)) {
            makeRoom(runner.shape().namespace(), atMillis);
        }
        Tally tally = tallies.computeIfAbsent(runner, unused -> new Tally());
        tally.lastMillis = Math.max(tally.lastMillis, atMillis);
        startMillis.ifPresent(tally::began);
        return tally;
    }

    /** A collection with countless shapes pushes out only its own. */
    private void makeRoom(Namespace namespace, long now) {
        List<Runner> own = tallies.keySet().stream()
                .filter(runner -> runner.shape().namespace().equals(namespace))
                .toList();
        Collection<Runner> rivals =
                own.size() >= MAX_PER_COLLECTION ? own : tallies.size() >= MAX_SHAPES ? tallies.keySet() : List.of();
        rivals.stream()
                .map(runner ->
                        Map.entry(runner, requireNonNull(tallies.get(runner)).seconds(now)))
                .min(Map.Entry.comparingByValue())
                .ifPresent(least -> tallies.remove(least.getKey()));
    }

    TopShapes top(long now) {
        tallies.values().removeIf(tally -> now - tally.lastMillis > TopShapes.WINDOW_SECONDS * 1000L);
        return new TopShapes(tallies.entrySet().stream()
                .map(entry -> entry.getValue().use(entry.getKey(), now))
                .sorted(Comparator.comparingDouble(TopShapes.Use::seconds).reversed())
                .toList());
    }
}
