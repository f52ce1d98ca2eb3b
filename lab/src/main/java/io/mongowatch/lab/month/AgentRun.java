package io.mongowatch.lab.month;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.detect.Detector;
import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.History;
import io.mongowatch.history.HistoryAnswer;
import io.mongowatch.history.HistoryQuery;
import io.mongowatch.history.SavedState;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.Role;
import io.mongowatch.model.Tuning;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.source.Sources;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** One run of the agent, from a start to a stop. It wires the engine to the history as the real loop does. */
final class AgentRun implements Clock, AutoCloseable {
    private static final long SAVE_MILLIS = Days.HOUR;
    /** What the JVM can use of the launcher's 96 MB. */
    private static final long LAUNCHER_HEAP_BYTES = 91 * MIB;

    final long startedMillis;

    private final World world;
    private final History history;
    private final Engine engine;
    private final Feed feed;
    private final Polls polls;
    private final Deque<Probe> asked = new ArrayDeque<>();
    private Snapshot snapshot;
    private long savedMillis;

    AgentRun(World world, List<Supplier<Detector>> detectors, Tuning tuning, Path directory) {
        this.world = world;
        startedMillis = world.now;
        history = new History(directory, BsonKey::parse, false);
        SavedState saved = history.load();
        Inventory inventory = new Inventory(new MemoryBudget(LAUNCHER_HEAP_BYTES));
        engine = new Engine(
                new EngineSettings("month", false, Sources.declared(), detectors, () -> tuning),
                inventory,
                asked::add,
                this);
        engine.restore(saved.memory());
        engine.restoreHours(history.lastHours());
        snapshot = engine.tick(0);
        engine.assume(new Role(true, "month"));
        feed = new Feed(world, saved.bookmarks(), engine::observe);
        polls = new Polls(world, inventory, engine::observe);
        polls.announce();
    }

    @Override
    public long millis() {
        return world.now;
    }

    @Override
    public long wallMillis() {
        return world.now;
    }

    /** Reads what has happened since the last step, and judges it. Probes are answered before the next. */
    Snapshot step() {
        feed.read();
        polls.readIfDue();
        Snapshot last = snapshot;
        snapshot = engine.tick(0);
        while (!asked.isEmpty()) {
            Probe probe = asked.remove();
            engine.observe(Probes.answer(probe, world));
            engine.observe(ProbeOutcome.answered(probe));
        }
        if (world.now - savedMillis >= SAVE_MILLIS || !alerting(snapshot).equals(alerting(last))) {
            save();
        }
        return snapshot;
    }

    private static Set<String> alerting(Snapshot snapshot) {
        return snapshot.findings().stream()
                .filter(finding -> finding.alerting().on())
                .map(Finding::id)
                .collect(Collectors.toSet());
    }

    void save() {
        savedMillis = world.now;
        history.save(new SavedState(feed.bookmarks(), engine.checkpoint()), engine.takeRecords(), world.now);
        if (!history.notes().isEmpty()) {
            throw new LabException("the history says: " + history.notes());
        }
        feed.releaseWhatWasRead();
    }

    /**
     * Every episode since a time, oldest first. One answer holds only so many, so it asks for a few hours at a time.
     */
    List<Finding> episodesSince(long millis) {
        Map<String, Finding> episodes = new HashMap<>();
        for (long from = millis; from <= world.now; from += 6 * Days.HOUR) {
            HistoryAnswer past = history.read(new HistoryQuery(from, from + 6 * Days.HOUR, ""), snapshot.findings());
            if (!past.complete()) {
                throw new LabException("the history of the hours from " + Days.format(from) + " cannot be read whole");
            }
            past.episodes().forEach(finding -> episodes.put(finding.episode().id(), finding));
        }
        return episodes.values().stream()
                .sorted(Comparator.comparing(
                                (Finding finding) -> finding.episode().detectedAt())
                        .thenComparing(Finding::id))
                .toList();
    }

    /** Stops without saving. */
    @Override
    public void close() {
        history.close();
    }
}
