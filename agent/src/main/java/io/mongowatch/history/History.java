package io.mongowatch.history;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.migration.StateFile;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionHour;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What outlives the process, in SQLite. Without a directory it is kept in memory. No fault of the disk stops the agent:
 * what cannot be saved waits, within limits, for the next try. Loading, saving and reading block.
 */
public final class History implements AutoCloseable {
    /** With SQLite's journal, the directory stays under 256 MB. */
    static final long MAX_FILE_BYTES = 200 * MIB;

    private static final Logger LOG = LoggerFactory.getLogger(History.class);
    private static final long MAX_MEMORY_BYTES = 6 * MIB;

    /** A day's growth takes the hour from a day ago. */
    private static final Duration RESTORED_HOURS = Duration.ofHours(25);

    private final @Nullable Path directory;
    private final @Nullable HistoryFile file;
    private final @Nullable StateFile oldFile;
    private final CarriedRows rows;
    private final LoadHistory loadOverTime;
    private final QueryHistory queries;
    private final boolean redact;
    private final long maxBytes;
    private final LongSupplier steadyMillis;
    private long datedMillis;
    private @Nullable Calendar calendar;
    private @Nullable Tables tables;
    private Map<CarriedRows.Address, CarriedRows.Content> written = Map.of();
    private Records unsaved = Records.NONE;

    /** A file that could be neither read nor moved must not be overwritten. */
    private boolean blocked;

    /** Whether there may be files beside the history that hold keys. */
    private boolean untidy = true;

    private volatile String problem = "";
    private volatile String setAside = "";
    private volatile String shortened = "";
    private volatile String deleted = "";

    public History(@Nullable Path directory, Function<String, Key> keys, boolean redact) {
        this(
                directory,
                keys,
                redact,
                directory == null ? MAX_MEMORY_BYTES : MAX_FILE_BYTES,
                () -> System.nanoTime() / 1_000_000);
    }

    /** Takes a clock that no one can set, which tells how much time has really passed. */
    History(
            @Nullable Path directory,
            Function<String, Key> keys,
            boolean redact,
            long maxBytes,
            LongSupplier steadyMillis) {
        this.directory = directory;
        this.steadyMillis = steadyMillis;
        datedMillis = steadyMillis.getAsLong();
        file = directory == null ? null : new HistoryFile(directory, "history.db");
        oldFile = directory == null ? null : new StateFile(directory, keys);
        rows = new CarriedRows(keys);
        loadOverTime = new LoadHistory(directory, redact);
        queries = new QueryHistory(directory, redact);
        this.redact = redact;
        this.maxBytes = maxBytes;
        if (directory != null) {
            NativeLibrary.unpackInto(directory);
        }
    }

    /** Call it once, first. */
    public synchronized SavedState load() {
        SavedState state = migrated(readStored());
        EngineCheckpoint memory = state.memory();
        // An open finding's sentences go to metrics and alerts, with or without redaction.
        List<Finding> open = memory.open().stream()
                .map(finding -> finding.reworded(StoredTexts::withoutPaths))
                .toList();
        return new SavedState(state.bookmarks(), memory.with(open, shown(memory.resolved()), memory.documents()));
    }

    private SavedState migrated(SavedState stored) {
        StateFile.Migrated old =
                oldFile == null ? null : oldFile.readOver(stored.memory()).orElse(null);
        if (old == null) {
            return stored;
        }
        unsaved = new Records(shown(old.ended()), List.of(), List.of());
        return old.state();
    }

    private SavedState readStored() {
        try {
            calendar = open().calendar().orElse(null);
            return rows.read(open().carried());
        } catch (IOException | SQLException | RuntimeException e) {
            failed(e, Sql.isDamage(e) || e instanceof RuntimeException);
            blocked = file != null && file.hasContent();
            return SavedState.empty();
        }
    }

    /** The newest hourly figures, oldest first. */
    public List<CollectionHour> lastHours() {
        return hours(open -> open.lastHours(RESTORED_HOURS, calendar == null ? Long.MAX_VALUE : calendar.wallMillis()));
    }

    /** One collection's hourly figures, oldest first. */
    public List<CollectionHour> hoursOf(Namespace namespace) {
        return hours(open -> open.hours(namespace));
    }

    private interface HoursQuery {
        List<CollectionHour> run(Tables open) throws SQLException;
    }

    private synchronized List<CollectionHour> hours(HoursQuery query) {
        try {
            return tables == null ? List.of() : query.run(tables);
        } catch (SQLException e) {
            failed(e, Sql.isDamage(e));
            return List.of();
        }
    }

    private Tables open() throws IOException, SQLException {
        if (tables == null) {
            tables = Tables.open(file == null ? null : file.createIfMissing(), maxBytes);
        }
        return tables;
    }

    /** Stores the state and the records of one moment, all or nothing. */
    public synchronized void save(SavedState state, Records added, long wallMillis) {
        unsaved = unsaved.and(added);
        if (blocked) {
            return;
        }
        try {
            write(state, wallMillis);
            if (file != null && redact && !open().isRedacted()) {
                scrub(file);
            }
            if (oldFile != null) {
                oldFile.retire();
            }
            if (redact && untidy && directory != null) {
                tidy(directory);
            }
            if (!problem.isEmpty()) {
                LOG.info("The history is saved again");
            }
            problem = "";
        } catch (IOException | SQLException | RuntimeException e) {
            failed(e, Sql.isDamage(e));
        }
    }

    private void write(SavedState state, long wallMillis) throws IOException, SQLException {
        Tables open = open();
        // In memory, no later run will read the state.
        Map<CarriedRows.Address, CarriedRows.Content> latest = file == null ? Map.of() : CarriedRows.of(state);
        Calendar today = date(wallMillis);
        if (open.prune(today.trustedMillis())) {
            shortened = "the history has reached its limit of " + BYTES.format((double) maxBytes)
                    + ", so it reaches back less than " + Tables.KEPT.toDays() + " days";
        }
        open.inTransaction(() -> {
            if (!redact) {
                open.markRedacted(false);
            }
            open.keep(today);
            open.carry(written, latest);
            open.add(unsaved);
        });
        written = latest;
        unsaved = Records.NONE;
    }

    private Calendar date(long wallMillis) {
        long now = steadyMillis.getAsLong();
        Calendar today = calendar == null ? Calendar.at(wallMillis) : calendar.after(now - datedMillis, wallMillis);
        calendar = today;
        datedMillis = now;
        return today;
    }

    private void tidy(Path in) throws IOException {
        List<String> names = Leftovers.deleteUnredacted(in);
        untidy = false;
        if (!names.isEmpty()) {
            deleted = "deleted " + String.join(", ", names) + ", which could hold keys that --redact is to hide";
            LOG.warn("In {}, {}", in, deleted);
        }
    }

    /** Removes what a run without {@code --redact} left behind. */
    private void scrub(HistoryFile scrubbed) throws IOException, SQLException {
        Tables open = open();
        open.inTransaction(() -> {
            open.rewriteEpisodes(this::episode);
            open.rewriteIndexEvents(StoredTexts::withoutIndexPaths);
        });
        scrubbed.rebuild(open);
        tables = null;
        open().markRedacted(true);
    }

    /** The episodes and events of a span of time, among them the given episodes that are still open. */
    public synchronized HistoryAnswer read(HistoryQuery query, List<Finding> open) {
        List<Finding> episodes = new ArrayList<>(unsaved.ended());
        List<ClusterEvent> events = new ArrayList<>(unsaved.events());
        boolean readable = !blocked;
        try {
            if (tables != null) {
                episodes.addAll(tables.episodes(query, HistoryAnswer.MAX_EPISODES + 1, this::episode));
                events.addAll(tables.events(query, HistoryAnswer.MAX_EVENTS + 1));
            }
        } catch (SQLException | RuntimeException e) {
            readable = false;
            failed(e, Sql.isDamage(e));
        }
        episodes.addAll(open);
        return HistoryAnswer.of(
                episodes.stream().filter(query::matches),
                events.stream().filter(query::matches).map(event -> redact ? StoredTexts.withoutPaths(event) : event),
                readable);
    }

    private Finding episode(String json) {
        return shown(rows.finding(json));
    }

    private List<Finding> shown(List<Finding> findings) {
        return findings.stream().map(this::shown).toList();
    }

    private Finding shown(Finding finding) {
        return redact
                ? finding.reworded(stored -> StoredTexts.withoutPaths(stored).redacted())
                : finding;
    }

    /** A damaged file is set aside only once in a run, so that a failing disk does not fill with them. */
    private void failed(Exception failure, boolean damaged) {
        if (damaged && file != null && setAside.isEmpty()) {
            close();
            try {
                setAside = file.setAside(failure);
                written = Map.of();
                untidy = true;
                LOG.warn("{}", setAside);
                return;
            } catch (IOException e) {
                blocked = true;
            }
        }
        // Other messages could quote a row, and with it a key.
        String detail = failure instanceof RuntimeException ? "" : ": " + failure.getMessage();
        String reason = (file == null ? "the history" : file.path()) + " cannot be saved ("
                + failure.getClass().getSimpleName() + detail + ")";
        if (problem.isEmpty()) {
            LOG.warn("{}. The agent goes on without it.", reason);
        }
        problem = reason;
    }

    /** It is saved and closed by itself. */
    public LoadHistory loadOverTime() {
        return loadOverTime;
    }

    /** It too is saved and closed by itself. */
    public QueryHistory queries() {
        return queries;
    }

    public boolean isOnDisk() {
        return file != null;
    }

    public boolean isSaving() {
        return problem.isEmpty();
    }

    /** What the user should know about the store. */
    public List<String> notes() {
        return Stream.of(
                        file == null
                                ? "the history is in memory and will be lost when the agent stops; set "
                                        + "--state.dir to keep it"
                                : shortened,
                        problem,
                        setAside,
                        deleted,
                        oldFile == null ? "" : oldFile.note())
                .filter(note -> !note.isEmpty())
                .toList();
    }

    @Override
    public synchronized void close() {
        try {
            if (tables != null) {
                tables.close();
            }
        } catch (SQLException e) {
            LOG.debug("The history was not closed, and loses nothing by it", e);
        }
        tables = null;
    }
}
