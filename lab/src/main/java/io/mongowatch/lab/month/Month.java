package io.mongowatch.lab.month;

import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Detector;
import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.lab.cluster.Await;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Runs the real engine and history over 30 days of a simulated cluster. A round for each second would be 2.6 million,
 * so it departs from the real agent in these ways:
 *
 * <ul>
 *   <li>A step is a minute while the cluster is calm, 1 to 5 s around bursts, failovers and restarts, and up to 20 s
 *       while they fade. Each step is one batch of each stream, at most one round of polls, and one round of verdicts.
 *   <li>Bulk traffic comes in events of a weight up to 127, as from a sampled stream, also at rates that the real
 *       stream reads exactly. Pushes to a growing document come one by one.
 *   <li>The history is saved each hour, when an alert changes, and at a stop. A kill loses the last four seconds.
 *   <li>The observations are made directly, so the parsers and the budget for queries play no part.
 *   <li>No short fault falls in the agent's hours of downtime, where nothing could see it. Routine jobs may.
 * </ul>
 */
public final class Month {
    static final int WEEKS = 4;

    private static final long UNSAVED_MILLIS = 4 * Days.SECOND;

    private final List<Supplier<Detector>> detectors;
    private final Plan plan;
    private final World world;
    private final Pager pager;
    private final Path directory;
    private final List<Long> heapBytes = new ArrayList<>();
    private int steps;

    private Month(long seed, Set<String> kinds, Path directory) {
        detectors = Detectors.ALL.stream()
                .filter(maker -> kinds.contains(maker.get().spec().kind()))
                .toList();
        this.directory = directory;
        plan = new Plan(seed);
        world = plan.world;
        pager = new Pager(plan.slowDocument.fault());
    }

    /**
     * The same seed gives the same month. Only the detectors of these kinds watch it, and only their faults are judged.
     */
    public static Score play(long seed, Set<String> kinds) {
        long began = System.nanoTime();
        Path directory = Await.io(() -> Files.createTempDirectory("mongowatch-month-"));
        try {
            Month month = new Month(seed, kinds, directory);
            List<Finding> episodes = month.run();
            Score.Cost cost =
                    new Score.Cost(month.heapBytes, month.storeBytes(), month.steps, (System.nanoTime() - began) / 1e9);
            return new Judge(month.plan, kinds, month.pager, episodes).score(seed, cost);
        } finally {
            filesIn(directory).forEach(File::delete);
            directory.toFile().delete();
        }
    }

    private List<Finding> run() {
        for (Plan.Restart restart : plan.restarts) {
            try (AgentRun agent = start()) {
                plan.schedule.closely(restart.stopMillis() - UNSAVED_MILLIS, restart.stopMillis(), Days.SECOND);
                watch(agent, restart.stopMillis() - UNSAVED_MILLIS);
                agent.save();
                pager.runEnded(watch(agent, restart.stopMillis()));
                if (!restart.killed()) {
                    agent.save();
                }
            }
            while (world.now < restart.startMillis()) {
                advance(restart.startMillis());
            }
        }
        try (AgentRun agent = start()) {
            pager.runEnded(watch(agent, plan.end));
            agent.save();
            return agent.episodesSince(plan.start);
        }
    }

    private AgentRun start() {
        plan.schedule.closely(world.now, world.now + Days.MINUTE, Days.SECOND);
        plan.schedule.closely(world.now, world.now + 3 * Days.MINUTE, 5 * Days.SECOND);
        return new AgentRun(world, detectors, plan.tuning(), directory);
    }

    private void advance(long limit) {
        world.endStep(plan.schedule.step(world.now, limit));
    }

    /** Returns the last snapshot. */
    private Snapshot watch(AgentRun agent, long until) {
        Snapshot snapshot;
        do {
            advance(until);
            snapshot = agent.step();
            pager.take(snapshot, agent.startedMillis);
            steps++;
            // An agent that has just started has not filled its memory yet.
            if (heapBytes.size() < WEEKS
                    && world.now >= plan.start + (heapBytes.size() + 1) * Days.WEEK
                    && (world.now - agent.startedMillis > 6 * Days.HOUR || world.now == plan.end)) {
                agent.save();
                heapBytes.add(liveHeapBytes());
            }
        } while (world.now < until);
        return snapshot;
    }

    /** The serial collector leaves dead objects in place in three full collections of four. */
    private static long liveHeapBytes() {
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        long least = Long.MAX_VALUE;
        for (int collection = 0; collection < 4; collection++) {
            memory.gc();
            least = Math.min(least, memory.getHeapMemoryUsage().getUsed());
        }
        return least;
    }

    /** SQLite's driver may unpack itself there too. */
    private long storeBytes() {
        return filesIn(directory)
                .filter(file -> file.getName().startsWith("history"))
                .mapToLong(File::length)
                .sum();
    }

    private static Stream<File> filesIn(Path directory) {
        return Stream.of(requireNonNull(directory.toFile().listFiles()));
    }
}
