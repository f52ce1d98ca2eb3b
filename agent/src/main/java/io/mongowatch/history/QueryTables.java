package io.mongowatch.history;

import io.mongowatch.history.Tiers.Tier;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Shape;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tables of {@code queries.db}. Each shape's cost is added to a slot of ten seconds, five minutes and an hour. */
final class QueryTables implements SideFile.Opened {
    static final int VERSION = 1;

    /** The key of the shapes that were too cheap to keep apart. Only their time is kept, as sampled. */
    static final int OTHER = 0;

    /** The columns of a cost, in the order of {@link #costIn}. */
    private static final List<String> FIGURES = List.of(
            "sampled_seconds",
            "catches",
            "age_seconds",
            "logged_runs",
            "logged_seconds",
            "logged_documents",
            "logged_keys",
            "logged_returned",
            "counted_runs",
            "counted_seconds",
            "counted_documents",
            "counted_keys",
            "counted_returned");

    static final String SUMS = each("total(%s)");

    private static final String SECONDS = "max(sampled_seconds, logged_seconds, counted_seconds)";
    private static final String ADDING = " ON CONFLICT DO UPDATE SET " + each("%1$s = %1$s + excluded.%1$s");
    private static final List<Tier> TIERS = List.of(
            new Tier(10, Duration.ofMinutes(125)), new Tier(300, Duration.ofHours(50)), new Tier(3600, Tables.KEPT));

    /** A plan is known by a hash, so that its text can be redacted in place. */
    private static final List<String> SCHEMA = List.of(
            "CREATE TABLE keys (id INTEGER PRIMARY KEY, shape_id TEXT NOT NULL, app TEXT NOT NULL, plan_id INTEGER NOT"
                    + " NULL, namespace TEXT NOT NULL, shape TEXT NOT NULL, plan TEXT NOT NULL,"
                    + " UNIQUE (shape_id, app, plan_id))",
            "INSERT INTO keys VALUES (" + OTHER + ", '', '', 0, '', '', '')",
            "CREATE TABLE work (step INTEGER NOT NULL, at INTEGER NOT NULL, key INTEGER NOT NULL, "
                    + each("%s REAL NOT NULL DEFAULT 0") + ", PRIMARY KEY (step, at, key)) WITHOUT ROWID",
            "CREATE TABLE seen (step INTEGER NOT NULL, at INTEGER NOT NULL, seconds REAL NOT NULL,"
                    + " PRIMARY KEY (step, at)) WITHOUT ROWID",
            "PRAGMA user_version = " + VERSION);

    private static final int KEY_OVERHEAD_BYTES = 600;

    /** A request ranks all of them on the heap. */
    private static final int MAX_KEYS = 4000;

    /** A full file loses its cheap shapes down to this many, before any loses its past. */
    private static final int KEPT_KEYS = 200;

    final Sql sql;
    final Tiers tiers;

    private final long maxBytes;

    QueryTables(@Nullable Path file, long maxBytes) throws SQLException {
        sql = Sql.open(file, maxBytes, VERSION, SCHEMA);
        tiers = new Tiers(sql, "work", TIERS);
        this.maxBytes = maxBytes;
        // A shape that is deleted must not linger in the file, since a later run may be asked to redact.
        sql.execute("PRAGMA secure_delete = ON");
    }

    private static String each(String form) {
        return FIGURES.stream().map(form::formatted).collect(Collectors.joining(", "));
    }

    /** Reads {@link #SUMS} from this column on. */
    static Cost costIn(ResultSet row, int first) throws SQLException {
        Cost.Sampled sampled =
                new Cost.Sampled(row.getDouble(first), row.getDouble(first + 1), row.getDouble(first + 2), 0);
        return new Cost(sampled, runsIn(row, first + 3), runsIn(row, first + 8));
    }

    private static Runs runsIn(ResultSet row, int first) throws SQLException {
        return new Runs(
                row.getDouble(first),
                row.getDouble(first + 1),
                row.getDouble(first + 2),
                row.getDouble(first + 3),
                row.getDouble(first + 4));
    }

    /** Takes the function that makes a shape or a plan fit to be stored. */
    void add(long atSeconds, QueryWork work, UnaryOperator<String> stored) throws SQLException {
        for (QueryWork.Row row : work.rows()) {
            Shape shape = row.shape();
            String id = shape.id();
            int plan = row.plan().text().hashCode();
            sql.execute(
                    "INSERT OR IGNORE INTO keys VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                    id,
                    row.appName(),
                    plan,
                    shape.namespace().toString(),
                    stored.apply(shape.text()),
                    stored.apply(row.plan().text()));
            String find = "SELECT id FROM keys WHERE shape_id = ? AND app = ? AND plan_id = ?";
            add(
                    atSeconds,
                    sql.query(find, found -> found.getLong(1), id, row.appName(), plan)
                            .get(0),
                    row.cost());
        }
        if (work.otherSeconds() > 0) {
            add(atSeconds, OTHER, new Cost(new Cost.Sampled(work.otherSeconds(), 0, 0, 0), Runs.NONE, Runs.NONE));
        }
        for (Tier tier : TIERS) {
            sql.execute(
                    "INSERT INTO seen VALUES (?1, ?2 / ?1 * ?1, ?3) ON CONFLICT DO UPDATE SET seconds = seconds + ?3",
                    tier.seconds(),
                    atSeconds,
                    work.seconds());
        }
    }

    private void add(long atSeconds, long key, Cost cost) throws SQLException {
        Cost.Sampled sampled = cost.sampled();
        List<Object> values =
                new ArrayList<>(List.of(atSeconds, key, sampled.seconds(), sampled.catches(), sampled.ageSeconds()));
        Stream.of(cost.logged(), cost.counted())
                .forEach(runs -> values.addAll(
                        List.of(runs.executions(), runs.seconds(), runs.documents(), runs.keys(), runs.returned())));
        String steps = TIERS.stream().map(tier -> "(" + tier.seconds() + ")").collect(Collectors.joining(", "));
        sql.execute(
                "INSERT INTO work SELECT column1, ? / column1 * column1, ?, " + each("?") + " FROM (VALUES " + steps
                        + ") WHERE TRUE" + ADDING,
                values.toArray());
    }

    /** The keys may take a quarter of the file. Beyond that, or when it is nearly full, the cheaper half is summed. */
    void makeRoom() throws SQLException {
        String bytes = "SELECT total(" + KEY_OVERHEAD_BYTES + " + length(shape || plan || app || namespace)) FROM keys";
        long keys = sql.number("SELECT count(*) FROM keys");
        if (keys > MAX_KEYS || sql.number(bytes) > maxBytes / 4 || (keys > KEPT_KEYS && sql.isFull(maxBytes))) {
            sql.inTransaction(() -> foldCheapest(keys / 2));
        }
        tiers.cutOldest(maxBytes);
    }

    /** A key counts once in each tier that has it, so what is recent outweighs what is old. */
    private void foldCheapest(long count) throws SQLException {
        sql.execute("CREATE TEMP TABLE folded (id INTEGER PRIMARY KEY)");
        sql.execute(
                "INSERT INTO folded SELECT id FROM keys LEFT JOIN (SELECT key, sum(" + SECONDS + ") AS weight FROM work"
                        + " GROUP BY key) ON key = id WHERE id != ? ORDER BY coalesce(weight, 0) LIMIT ?",
                OTHER,
                count);
        sql.execute(
                "INSERT INTO work (step, at, key, sampled_seconds) SELECT step, at, ?, sum(" + SECONDS + ") FROM work"
                        + " WHERE key IN folded GROUP BY step, at" + ADDING,
                OTHER);
        sql.execute("DELETE FROM work WHERE key IN folded");
        sql.execute("DELETE FROM keys WHERE id IN folded");
        sql.execute("DROP TABLE folded");
    }

    /** Rewrites the shapes and plans that an earlier run stored whole. */
    @Override
    public void redact(UnaryOperator<String> hide) throws SQLException {
        for (long id : sql.query("SELECT id FROM keys", row -> row.getLong(1))) {
            List<String> texts = sql.query(
                            "SELECT shape, plan FROM keys WHERE id = ?",
                            row -> List.of(row.getString(1), row.getString(2)),
                            id)
                    .get(0);
            sql.execute(
                    "UPDATE keys SET shape = ?, plan = ? WHERE id = ?",
                    hide.apply(texts.get(0)),
                    hide.apply(texts.get(1)),
                    id);
        }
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
