package io.mongowatch.lookback;

import static io.mongowatch.model.Unit.KIB;

import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Role;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.KnownLogins;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.source.write.StreamScope;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * An engine of its own, on a clock that follows the writes of the past. It moves in steps of a few seconds, and has the
 * detectors judge at each only while there is enough traffic for a fault.
 */
final class Replay implements Clock {
    static final long STEP_MILLIS = 5000;

    private static final long QUIET_ROUND_MILLIS = 60_000;

    /** Less than this between two rounds is below the thresholds of every detector that looks back. */
    private static final long NOTABLE_WRITES = 200;

    private static final long NOTABLE_BYTES = 128 * KIB;

    /** Windows empty, and findings pause and resolve, within this time after the traffic has ended. */
    private static final long AFTERMATH_MILLIS = 90_000;

    private static final Source PAST =
            new Source("past", Set.of(Topology.class, WriteBatch.class, ShardingMap.class, KnownLogins.class), true);

    private final Engine engine;
    private final long wallAheadMillis;
    private long now;
    private long judgedMillis;
    private long notableMillis;
    private long unjudgedWrites;
    private long unjudgedBytes;
    private long writes;
    private List<Finding> open = List.of();

    /** @param live the settings of the engine that watches the present */
    Replay(EngineSettings live, MemoryBudget memory, long startMillis, long wallAheadMillis, Consumer<Probe> probes) {
        this.wallAheadMillis = wallAheadMillis;
        now = startMillis;
        List<Supplier<Detector>> detectors = live.detectors().stream()
                .filter(maker -> maker.get().spec().past() == DetectorSpec.Past.REPLAYED)
                .toList();
        engine = new Engine(
                new EngineSettings(live.cluster(), live.redact(), List.of(PAST), detectors, live.tuning(), true),
                new Inventory(memory),
                probes,
                this);
        engine.assume(new Role(true, ""));
        engine.observe(SourceHealth.lasting(PAST.name(), "", SourceHealth.State.FINE, ""));
    }

    @Override
    public long millis() {
        return now;
    }

    @Override
    public long wallMillis() {
        return now + wallAheadMillis;
    }

    long writes() {
        return writes;
    }

    void observe(Observation observation) {
        engine.observe(observation);
    }

    /** Takes writes of the step that ends at the present time. */
    void take(StreamScope stream, List<Write> batch) {
        for (Write write : batch) {
            unjudgedWrites += write.weight();
            writes += write.weight();
            unjudgedBytes += write.oplogBytes();
        }
        engine.observe(new WriteBatch(stream.name(), stream.shard(), batch, now - STEP_MILLIS, 0, 1));
    }

    /** Ends the present step, which these streams have been read through. */
    void endStep(List<StreamScope> streams, boolean last) {
        if (unjudgedWrites >= NOTABLE_WRITES || unjudgedBytes >= NOTABLE_BYTES) {
            notableMillis = now;
        }
        if (last || isInAftermath() || now - judgedMillis >= QUIET_ROUND_MILLIS) {
            streams.forEach(
                    stream -> engine.observe(new WriteBatch(stream.name(), stream.shard(), List.of(), now, 0, 1)));
            Snapshot snapshot = engine.tick(0);
            open = Stream.concat(snapshot.findings().stream(), snapshot.muted().stream())
                    .toList();
            judgedMillis = now;
            unjudgedWrites = 0;
            unjudgedBytes = 0;
        }
    }

    private boolean isInAftermath() {
        return now - notableMillis <= AFTERMATH_MILLIS;
    }

    /**
     * Begins the next step. Unless something is still to be judged, it skips the time before which nothing was written.
     */
    void beginStep(long silentUntilMillis, long untilMillis) {
        long skipped = isInAftermath()
                ? now
                : open.isEmpty() ? silentUntilMillis : Math.min(silentUntilMillis, now + QUIET_ROUND_MILLIS);
        now = Math.min(untilMillis, (Math.max(now, Math.min(skipped, untilMillis)) / STEP_MILLIS + 1) * STEP_MILLIS);
    }

    /** The newest episodes that have ended, and then those that are still open. */
    List<Finding> episodes() {
        return Stream.concat(engine.takeRecords().ended().stream(), open.stream())
                .toList();
    }
}
