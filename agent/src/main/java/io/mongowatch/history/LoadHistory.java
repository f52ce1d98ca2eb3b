package io.mongowatch.history;

import io.mongowatch.finding.Evidence;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Clock;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Unit;
import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Vital;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The members' load over time, in a file of its own so that it cannot crowd out the episodes. Without a directory it is
 * kept in memory. No fault of the disk stops the agent. Saving and reading block, and {@link #observe} does not.
 */
public final class LoadHistory implements AutoCloseable {
    static final long MAX_FILE_BYTES = 40 * Unit.MIB;

    private static final long MAX_MEMORY_BYTES = 4 * Unit.MIB;
    private static final int MAX_UNSAVED_ROWS = 5000;
    private static final int MAX_SHAPE = 300;

    private final SideFile<LoadTables> file;
    private final boolean redact;
    private final Unsaved unsaved = new Unsaved();

    /** A sample that ends at a time of the wall clock. */
    private record Dated(
            long wallMillis, LoadSample sample, @Nullable Double cores) {}

    /** It has a lock of its own, so that the event loop never waits for the disk. */
    private static final class Unsaved {
        private final Map<MemberId, Double> cores = new BoundedMap<>(2000);
        private List<Dated> samples = new ArrayList<>();
        private int rows;

        synchronized void observe(Observation observation, long wallAheadMillis) {
            if (observation instanceof MemberWork work) {
                cores.compute(work.subject(), (member, known) -> work.vitals().getOrDefault(Vital.CORES, known));
            } else if (observation instanceof LoadSample sample && rows < MAX_UNSAVED_ROWS) {
                rows += 1 + sample.active().size();
                samples.add(new Dated(sample.atMillis() + wallAheadMillis, sample, cores.get(sample.member())));
            }
        }

        synchronized List<Dated> take() {
            List<Dated> taken = samples;
            samples = new ArrayList<>();
            rows = 0;
            return taken;
        }
    }

    public LoadHistory(@Nullable Path directory, boolean redact) {
        this(directory, redact, directory == null ? MAX_MEMORY_BYTES : MAX_FILE_BYTES);
    }

    LoadHistory(@Nullable Path directory, boolean redact, long maxBytes) {
        file = new SideFile<>(directory, "load.db", "the load", redact, path -> new LoadTables(path, maxBytes));
        this.redact = redact;
    }

    public void observe(Observation observation, Clock clock) {
        if (observation instanceof LoadSample || observation instanceof MemberWork) {
            unsaved.observe(observation, clock.wallAheadMillis());
        }
    }

    /** What cannot be saved is dropped, and shows as time that was not sampled. */
    public synchronized void save(long wallMillis) {
        List<Dated> samples = unsaved.take();
        try {
            LoadTables open = file.openPruned(wallMillis);
            open.makeRoom();
            if (!samples.isEmpty()) {
                open.sql.inTransaction(() -> {
                    for (Tiers.Tier tier : LoadTables.TIERS) {
                        add(open, tier, samples);
                    }
                });
                file.saved();
            }
        } catch (IOException | SQLException e) {
            file.failed(e);
        }
    }

    /** A sample is spread over the slots of the time that it stands for. */
    private void add(LoadTables open, Tiers.Tier tier, List<Dated> samples) throws SQLException {
        long slotMillis = 1000L * tier.seconds();
        Map<Long, Map<LoadTables.Key, Long>> slots = new HashMap<>();
        for (Dated dated : samples) {
            LoadSample sample = dated.sample();
            long from = dated.wallMillis() - Math.round(1000 * sample.seconds());
            for (long slot = from / slotMillis * slotMillis; slot < dated.wallMillis(); slot += slotMillis) {
                long millis = Math.min(slot + slotMillis, dated.wallMillis()) - Math.max(slot, from);
                open.addSeen(tier, slot / 1000, sample.member().host(), millis, dated.cores());
                Map<LoadTables.Key, Long> load = slots.computeIfAbsent(slot / 1000, unused -> new HashMap<>());
                sample.active()
                        .forEach(seen -> load.merge(keyOf(sample, seen), Math.round(millis * seen.count()), Long::sum));
            }
        }
        for (Map.Entry<Long, Map<LoadTables.Key, Long>> slot : slots.entrySet()) {
            open.add(tier, slot.getKey(), slot.getValue());
        }
    }

    private LoadTables.Key keyOf(LoadSample sample, LoadSample.Sighting seen) {
        Activity activity = seen.activity();
        return new LoadTables.Key(
                sample.member().host(),
                seen.state().label(),
                activity.appName(),
                activity.hasCollection() ? activity.namespace().toString() : "",
                stored(activity.shape()));
    }

    /** A shape that must be cut is redacted first, since a later run could not tell where a cut name begins. */
    private String stored(String shape) {
        String whole = redact ? Evidence.Query.withoutMapKeys(shape) : shape;
        return whole.length() <= MAX_SHAPE
                ? whole
                : Printable.cut(Evidence.Query.withoutMapKeys(whole), MAX_SHAPE, "…");
    }

    public synchronized LoadAnswer read(LoadQuery query, long wallMillis) {
        save(wallMillis);
        Map<LoadQuery.Dimension, String> filters = new HashMap<>(query.filters());
        filters.computeIfPresent(
                LoadQuery.Dimension.SHAPE, (dimension, shape) -> shape.endsWith("…") ? shape : stored(shape));
        try {
            return new LoadReader(
                            file.open().tiers,
                            new LoadQuery(query.sinceMillis(), query.untilMillis(), query.by(), filters))
                    .read();
        } catch (IOException | SQLException e) {
            file.failed(e);
            return LoadAnswer.NONE;
        }
    }

    /** What the user should know about the store. */
    public List<String> notes() {
        return file.notes();
    }

    @Override
    public synchronized void close() {
        file.close();
    }
}
