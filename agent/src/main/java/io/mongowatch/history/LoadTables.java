package io.mongowatch.history;

import static java.time.Duration.ofMinutes;

import io.mongowatch.history.Tiers.Tier;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables of {@code load.db}. Each sample is added to a slot of a second, of a minute and of a quarter of an hour,
 * and each of those is kept for its own time.
 */
final class LoadTables implements SideFile.Opened {
    static final int VERSION = 1;

    /** Stands for the shape, application and collection of work that was too small to keep apart. */
    static final String OTHER = "(other)";

    static final List<Tier> TIERS =
            List.of(new Tier(1, ofMinutes(65)), new Tier(60, Duration.ofDays(2)), new Tier(900, Tables.KEPT));

    private static final List<String> SCHEMA = List.of(
            "CREATE TABLE keys (id INTEGER PRIMARY KEY, member TEXT NOT NULL, wait TEXT NOT NULL, app TEXT NOT NULL,"
                    + " namespace TEXT NOT NULL, shape TEXT NOT NULL, UNIQUE (member, wait, app, namespace, shape))",
            "CREATE TABLE load (step INTEGER NOT NULL, at INTEGER NOT NULL, key INTEGER NOT NULL, millis INTEGER NOT"
                    + " NULL, PRIMARY KEY (step, at, key)) WITHOUT ROWID",
            "CREATE TABLE seen (step INTEGER NOT NULL, at INTEGER NOT NULL, member TEXT NOT NULL, millis INTEGER NOT"
                    + " NULL, cores REAL, PRIMARY KEY (step, at, member)) WITHOUT ROWID",
            "PRAGMA user_version = " + VERSION);

    /** A key's texts are stored twice, with its index, and keys may take a quarter of the file. */
    private static final int BYTES_PER_KEY = 4 * 1200;

    final Sql sql;
    final Tiers tiers;

    private final long maxBytes;

    /** One row of {@code keys}. */
    record Key(String member, String state, String app, String namespace, String shape) {}

    LoadTables(@Nullable Path file, long maxBytes) throws SQLException {
        sql = Sql.open(file, maxBytes, VERSION, SCHEMA);
        tiers = new Tiers(sql, "load", TIERS);
        this.maxBytes = maxBytes;
        // A shape that is deleted must not linger in the file, since a later run may be asked to redact.
        sql.execute("PRAGMA secure_delete = ON");
    }

    /** Adds the milliseconds of some keys to a slot. */
    void add(Tier tier, long atSeconds, Map<Key, Long> load) throws SQLException {
        for (Map.Entry<Key, Long> row : load.entrySet()) {
            Key key = row.getKey();
            Object[] texts = {key.member(), key.state(), key.app(), key.namespace(), key.shape()};
            sql.execute("INSERT OR IGNORE INTO keys VALUES (NULL, ?, ?, ?, ?, ?)", texts);
            sql.execute(
                    "INSERT INTO load SELECT ?6, ?7, id, ?8 FROM keys WHERE member = ?1 AND wait = ?2 AND app = ?3 AND"
                            + " namespace = ?4 AND shape = ?5 ON CONFLICT DO UPDATE"
                            + " SET millis = millis + excluded.millis",
                    Stream.concat(Stream.of(texts), Stream.of(tier.seconds(), atSeconds, row.getValue()))
                            .toArray());
        }
    }

    void addSeen(Tier tier, long atSeconds, String member, long millis, @Nullable Double cores) throws SQLException {
        sql.execute(
                "INSERT INTO seen VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET millis = millis + excluded.millis,"
                        + " cores = coalesce(excluded.cores, cores)",
                tier.seconds(),
                atSeconds,
                member,
                millis,
                cores);
    }

    /** When space is short, the lightest keys are summed into one, and the tier with most rows loses its oldest. */
    void makeRoom() throws SQLException {
        long keys = sql.number("SELECT count(*) FROM keys");
        if (keys > maxBytes / BYTES_PER_KEY) {
            sql.inTransaction(() -> foldLightest(keys / 2));
        }
        tiers.cutOldest(maxBytes);
    }

    /** A key counts once in each tier that has it, so what is recent outweighs what is old. */
    private void foldLightest(long count) throws SQLException {
        sql.execute("CREATE TEMP TABLE folded (id INTEGER PRIMARY KEY, target INTEGER)");
        sql.execute(
                "INSERT INTO folded SELECT id, NULL FROM keys LEFT JOIN (SELECT key, sum(millis) AS weight FROM load"
                        + " GROUP BY key) ON key = id WHERE shape != ? ORDER BY coalesce(weight, 0) LIMIT ?",
                OTHER,
                count);
        sql.execute(
                "INSERT OR IGNORE INTO keys SELECT NULL, member, wait, ?1, ?1, ?1 FROM keys JOIN folded USING (id)",
                OTHER);
        sql.execute(
                "UPDATE folded SET target = (SELECT rest.id FROM keys AS part JOIN keys AS rest USING (member, wait)"
                        + " WHERE part.id = folded.id AND rest.app = ?1 AND rest.namespace = ?1 AND rest.shape = ?1)",
                OTHER);
        moveFolded();
    }

    private void moveFolded() throws SQLException {
        sql.execute("INSERT INTO load SELECT step, at, target, sum(millis) FROM load JOIN folded ON key = id GROUP BY"
                + " step, at, target ON CONFLICT DO UPDATE SET millis = millis + excluded.millis");
        sql.execute("DELETE FROM load WHERE key IN (SELECT id FROM folded)");
        sql.execute("DELETE FROM keys WHERE id IN (SELECT id FROM folded)");
        sql.execute("DROP TABLE folded");
    }

    /** Rewrites the shapes that an earlier run stored whole. */
    @Override
    public void redact(UnaryOperator<String> hide) throws SQLException {
        sql.execute("CREATE TEMP TABLE folded (id INTEGER PRIMARY KEY, target INTEGER)");
        for (String shape : sql.query("SELECT DISTINCT shape FROM keys", row -> row.getString(1))) {
            String hidden = hide.apply(shape);
            if (!hidden.equals(shape)) {
                sql.execute(
                        "INSERT OR IGNORE INTO keys SELECT NULL, member, wait, app, namespace, ? FROM keys"
                                + " WHERE shape = ?",
                        hidden,
                        shape);
                sql.execute(
                        "INSERT INTO folded SELECT whole.id, cut.id FROM keys AS whole JOIN keys AS cut USING (member,"
                                + " wait, app, namespace) WHERE whole.shape = ? AND cut.shape = ?",
                        shape,
                        hidden);
            }
        }
        moveFolded();
    }

    @Override
    public void close() throws SQLException {
        sql.close();
    }

    @Override
    public Tiers tiers() {
        return tiers;
    }
}
