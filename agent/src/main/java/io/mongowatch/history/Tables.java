package io.mongowatch.history;

import static java.util.Objects.requireNonNull;

import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.format.StoredFinding;
import io.mongowatch.history.format.StoredValues;
import io.mongowatch.json.Json;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionHour;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The tables of the history. A change to what a column or a JSON field means needs a new version, and a migration from
 * this one. The rollback journal is used, and not a write-ahead log, so that the file can be read on a read-only disk.
 */
final class Tables implements AutoCloseable {
    static final int VERSION = 1;
    static final Duration KEPT = Duration.ofDays(35);

    private static final List<String> SCHEMA = List.of(
            "CREATE TABLE carried (kind TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY "
                    + "(kind, name))",
            "CREATE TABLE episodes (id TEXT PRIMARY KEY, finding_id TEXT NOT NULL, started_at INTEGER NOT NULL, "
                    + "at INTEGER NOT NULL, body TEXT NOT NULL)",
            "CREATE INDEX episodes_by_end ON episodes (at, started_at, finding_id)",
            "CREATE TABLE events (at INTEGER NOT NULL, kind TEXT NOT NULL, namespace TEXT NOT NULL, shard TEXT "
                    + "NOT NULL, summary TEXT NOT NULL, until INTEGER, PRIMARY KEY (at, kind, namespace, shard, "
                    + "summary)) WITHOUT ROWID",
            "CREATE TABLE hours (at INTEGER NOT NULL, namespace TEXT NOT NULL, measured_at INTEGER NOT NULL, "
                    + "size_bytes REAL NOT NULL, documents REAL NOT NULL, writes REAL NOT NULL, oplog_bytes "
                    + "REAL NOT NULL, PRIMARY KEY (at, namespace)) WITHOUT ROWID",
            "CREATE TABLE flags (name TEXT PRIMARY KEY)",
            "PRAGMA user_version = " + VERSION);

    /** A file of this version may lack it, and gets it with its next save. */
    private static final String CALENDAR =
            "CREATE TABLE IF NOT EXISTS calendar (one INTEGER PRIMARY KEY, trusted_at INTEGER NOT NULL, wall_at "
                    + "INTEGER NOT NULL, doubted INTEGER NOT NULL, least_lead INTEGER NOT NULL)";

    /** The tables whose rows age, by the column {@code at}. */
    private static final List<String> AGEING = List.of("episodes", "events", "hours");

    private final Sql sql;
    private final long maxBytes;

    private Tables(Sql sql, long maxBytes) {
        this.sql = sql;
        this.maxBytes = maxBytes;
    }

    static Tables open(@Nullable Path file, long maxBytes) throws SQLException {
        return new Tables(Sql.open(file, maxBytes, VERSION, SCHEMA), maxBytes);
    }

    void inTransaction(Sql.Work work) throws SQLException {
        sql.inTransaction(work);
    }

    Map<CarriedRows.Address, String> carried() throws SQLException {
        Map<CarriedRows.Address, String> rows = new LinkedHashMap<>();
        sql.query(
                        "SELECT kind, name, body FROM carried ORDER BY rowid",
                        row -> Map.entry(
                                new CarriedRows.Address(CarriedRows.Kind.valueOf(row.getString(1)), row.getString(2)),
                                row.getString(3)))
                .forEach(row -> rows.put(row.getKey(), row.getValue()));
        return rows;
    }

    /** Writes the difference between two sets of rows, of which the first is in the table. */
    void carry(
            Map<CarriedRows.Address, CarriedRows.Content> before, Map<CarriedRows.Address, CarriedRows.Content> after)
            throws SQLException {
        if (before.isEmpty()) {
            sql.execute("DELETE FROM carried");
        }
        for (CarriedRows.Address address : before.keySet()) {
            if (!after.containsKey(address)) {
                sql.execute(
                        "DELETE FROM carried WHERE kind = ? AND name = ?",
                        address.kind().name(),
                        address.name());
            }
        }
        for (Map.Entry<CarriedRows.Address, CarriedRows.Content> row : after.entrySet()) {
            CarriedRows.Content written = before.get(row.getKey());
            if (written == null || !written.value().equals(row.getValue().value())) {
                sql.execute(
                        "INSERT INTO carried VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
                        row.getKey().kind().name(),
                        row.getKey().name(),
                        row.getValue().json().get());
            }
        }
    }

    void add(Records records) throws SQLException {
        for (Finding ended : records.ended()) {
            add(ended);
        }
        for (ClusterEvent event : records.events()) {
            if (event.kind() == ClusterEvent.Kind.OUTAGE) {
                // An outage is saved again and again while it lasts.
                sql.execute("DELETE FROM events WHERE at = ? AND kind = 'OUTAGE'", event.atMillis());
            }
            sql.execute(
                    "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?)",
                    event.atMillis(),
                    event.kind().name(),
                    Objects.toString(event.namespace(), ""),
                    event.shard(),
                    event.summary(),
                    event.untilMillis().isPresent() ? event.untilMillis().getAsLong() : null);
        }
        for (CollectionHour hour : records.hours()) {
            sql.execute(
                    "INSERT INTO hours VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                            + " measured_at = excluded.measured_at, size_bytes = excluded.size_bytes, documents "
                            + "= excluded.documents,"
                            + " writes = writes + excluded.writes, oplog_bytes = oplog_bytes + excluded.oplog_bytes",
                    hour.hourMillis(),
                    hour.namespace().toString(),
                    hour.measuredMillis(),
                    hour.sizeBytes(),
                    hour.documents(),
                    hour.writes(),
                    hour.oplogBytes());
        }
    }

    private void add(Finding ended) throws SQLException {
        sql.execute(
                "INSERT INTO episodes VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
                ended.episode().id(),
                ended.id(),
                ended.startedAt().toEpochMilli(),
                requireNonNull(ended.resolvedAt()).toEpochMilli(),
                Json.write(StoredFinding.of(ended)));
    }

    /** Changes every episode, one at a time, since together they need not fit in memory. */
    void rewriteEpisodes(Function<String, Finding> change) throws SQLException {
        for (long rowid : sql.query("SELECT rowid FROM episodes", row -> row.getLong(1))) {
            Finding changed = change.apply(body(rowid));
            sql.execute("UPDATE episodes SET body = ? WHERE rowid = ?", Json.write(StoredFinding.of(changed)), rowid);
        }
    }

    /** Changes the summaries of the events about indexes. */
    void rewriteIndexEvents(UnaryOperator<String> change) throws SQLException {
        String which = "kind IN ('INDEX_CREATED', 'INDEX_DROPPED')";
        for (String summary :
                sql.query("SELECT DISTINCT summary FROM events WHERE " + which, row -> row.getString(1))) {
            String changed = change.apply(summary);
            if (!changed.equals(summary)) {
                sql.execute(
                        "UPDATE OR REPLACE events SET summary = ? WHERE summary = ? AND " + which, changed, summary);
            }
        }
    }

    /** The saved one or, failing that, one that stands at the newest row; empty if there is neither. */
    Optional<Calendar> calendar() throws SQLException {
        if (sql.number("SELECT count(*) FROM sqlite_schema WHERE name = 'calendar'") > 0) {
            return sql
                    .query(
                            "SELECT trusted_at, wall_at, doubted, least_lead FROM calendar",
                            row -> new Calendar(row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4)))
                    .stream()
                    .findFirst();
        }
        long newest = 0;
        for (String table : AGEING) {
            newest = Math.max(newest, sql.number("SELECT coalesce(max(at), 0) FROM " + table));
        }
        return newest == 0 ? Optional.empty() : Optional.of(Calendar.at(newest));
    }

    void keep(Calendar calendar) throws SQLException {
        sql.execute(CALENDAR);
        sql.execute(
                "INSERT OR REPLACE INTO calendar VALUES (1, ?, ?, ?, ?)",
                calendar.trustedMillis(),
                calendar.wallMillis(),
                calendar.doubtedMillis(),
                calendar.leastLeadMillis());
    }

    private String body(long rowid) throws SQLException {
        return sql.query("SELECT body FROM episodes WHERE rowid = ?", row -> row.getString(1), rowid)
                .get(0);
    }

    /** The newest episodes that ended and that match. */
    List<Finding> episodes(HistoryQuery query, int limit, Function<String, Finding> reader) throws SQLException {
        List<Finding> found = new ArrayList<>();
        // Sorting the bodies too would take them all into memory.
        for (long rowid : sql.query(
                "SELECT rowid FROM episodes WHERE at >= ?1 AND started_at <= ?2 AND ?3 IN ('', finding_id) AND "
                        + "(?5 = '' OR ?5 = body ->> '$.finding.namespace') ORDER BY started_at DESC, rowid "
                        + "DESC LIMIT ?4",
                row -> row.getLong(1),
                query.sinceMillis(),
                query.untilMillis(),
                query.findingId(),
                limit,
                query.namespace())) {
            found.add(reader.apply(body(rowid)));
        }
        return found;
    }

    /**
     * The newest that match. A busy balancer must not push out the rest, so migrations are the first to be left out.
     */
    List<ClusterEvent> events(HistoryQuery query, int limit) throws SQLException {
        return sql.query(
                "SELECT at, until, kind, namespace, shard, summary FROM events WHERE at <= ? AND "
                        + "coalesce(until, at) >= ? AND ? IN ('', namespace) ORDER BY kind = 'MIGRATION', at "
                        + "DESC LIMIT ?",
                row -> new ClusterEvent(
                        row.getLong(1),
                        row.getObject(2) == null ? OptionalLong.empty() : OptionalLong.of(row.getLong(2)),
                        ClusterEvent.Kind.valueOf(row.getString(3)),
                        StoredValues.namespace(row.getString(4)),
                        row.getString(5),
                        row.getString(6)),
                query.untilMillis(),
                query.sinceMillis(),
                query.namespace(),
                limit);
    }

    /**
     * Those of the newest hours that were recorded, oldest first. A wrong clock may have left some after the given
     * time.
     */
    List<CollectionHour> lastHours(Duration span, long untilMillis) throws SQLException {
        return sql.query(
                "SELECT * FROM hours WHERE at BETWEEN (SELECT max(at) FROM hours WHERE at <= ?1) - ?2 AND ?1 "
                        + "ORDER BY at",
                Tables::hour,
                untilMillis,
                span.toMillis());
    }

    /** One collection's hours, oldest first. */
    List<CollectionHour> hours(Namespace namespace) throws SQLException {
        return sql.query("SELECT * FROM hours WHERE namespace = ? ORDER BY at", Tables::hour, namespace.toString());
    }

    private static CollectionHour hour(ResultSet row) throws SQLException {
        return new CollectionHour(
                row.getLong(1),
                Namespace.parse(row.getString(2)),
                row.getLong(3),
                row.getDouble(4),
                row.getDouble(5),
                row.getDouble(6),
                row.getDouble(7));
    }

    /**
     * Deletes what is too old and, when space is short, the oldest tenth of the largest table. So a flood of one kind
     * of row does not push out the others.
     *
     * @return whether rows had to go before their time
     */
    boolean prune(long nowMillis) throws SQLException {
        for (String table : AGEING) {
            sql.execute("DELETE FROM " + table + " WHERE at < ?", nowMillis - KEPT.toMillis());
        }
        boolean shortened = false;
        while (sql.isFull(maxBytes) && deleteOldestTenth()) {
            shortened = true;
        }
        return shortened;
    }

    /** Returns whether there was anything to delete. */
    private boolean deleteOldestTenth() throws SQLException {
        String largest = sql.query(
                        "SELECT name FROM dbstat WHERE aggregate = TRUE AND name IN ('episodes', 'events', "
                                + "'hours') ORDER BY pgsize DESC",
                        row -> row.getString(1))
                .get(0);
        long count = sql.number("SELECT count(*) FROM " + largest);
        sql.execute(
                "DELETE FROM " + largest + " WHERE at <= (SELECT at FROM " + largest + " ORDER BY at LIMIT 1 OFFSET ?)",
                count / 10);
        return count > 0;
    }

    boolean isRedacted() throws SQLException {
        return isRedacted(sql);
    }

    /** Whether a file is known to hold no user data. The first flag alone leaves paths in summaries and events. */
    static boolean isRedacted(Sql file) throws SQLException {
        return file.number("SELECT count(*) FROM flags WHERE name IN ('redacted', 'redacted_texts')") == 2;
    }

    void markRedacted(boolean redacted) throws SQLException {
        sql.execute(
                redacted
                        ? "INSERT OR IGNORE INTO flags VALUES ('redacted'), ('redacted_texts')"
                        : "DELETE FROM flags WHERE name IN ('redacted', 'redacted_texts')");
    }

    /** Writes the rows, and nothing that was deleted or overwritten, to an empty file. */
    void copyTo(Path file) throws SQLException {
        sql.execute("VACUUM INTO ?", file.toAbsolutePath().toString());
    }

    @Override
    public void close() throws SQLException {
        sql.close();
    }
}
