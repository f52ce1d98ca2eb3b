package io.mongowatch.history;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/**
 * A table of figures by slot in several resolutions, each kept for its own time. The table {@code seen} beside it holds
 * the time that was sampled, so that a gap is no zero. Both have the columns {@code step} and {@code at}.
 *
 * @param all the finest first
 */
record Tiers(Sql sql, String table, List<Tier> all) {
    /** Slots of this many seconds, and how long they are kept. */
    record Tier(int seconds, Duration kept) {}

    /**
     * Deletes what is too old. The coarsest slots go by their number and not by the date, so that a clock which is set
     * far ahead cannot wipe them.
     */
    void prune(long nowSeconds) throws SQLException {
        for (Tier tier : all) {
            List<Long> oldestKept = sql.query(
                    "SELECT DISTINCT at FROM seen WHERE step = ? ORDER BY at DESC LIMIT 1 OFFSET ?",
                    row -> row.getLong(1),
                    tier.seconds(),
                    tier.kept().toSeconds() / tier.seconds());
            long byAge = tier.equals(all.get(all.size() - 1))
                    ? 0
                    : nowSeconds - tier.kept().toSeconds();
            deleteBefore(
                    tier.seconds(),
                    Math.max(byAge, oldestKept.stream().findFirst().orElse(0L)));
        }
    }

    private void deleteBefore(long step, long atSeconds) throws SQLException {
        sql.execute("DELETE FROM " + table + " WHERE step = ? AND at < ?", step, atSeconds);
        sql.execute("DELETE FROM seen WHERE step = ? AND at < ?", step, atSeconds);
    }

    /** While the file is nearly full, the tier with most rows loses its oldest tenth. */
    void cutOldest(long maxBytes) throws SQLException {
        while (sql.isFull(maxBytes) && sql.number("SELECT count(*) FROM seen") > 0) {
            long step = sql.number("SELECT step FROM (SELECT step FROM " + table + " UNION ALL SELECT step FROM seen)"
                    + " GROUP BY step ORDER BY count(*) DESC");
            long tenth = sql.query(
                            "SELECT at FROM seen WHERE step = ?1 ORDER BY at LIMIT 1 OFFSET (SELECT count(*) / 10 FROM"
                                    + " seen WHERE step = ?1)",
                            row -> row.getLong(1),
                            step)
                    .get(0);
            deleteBefore(step, tenth + 1);
        }
    }

    /** The seconds of a slot. A finer tier will do if no coarser one has anything in the span from before it begins. */
    int finestFrom(long sinceSeconds) throws SQLException {
        int chosen = all.get(0).seconds();
        for (Tier coarser : all.subList(1, all.size())) {
            List<Long> earlier = sql.query(
                    "SELECT at FROM seen WHERE step = ?1 AND at > ?2 - ?1 AND at + ?1 <= coalesce((SELECT min(at) FROM"
                            + " seen WHERE step = ?3), 1e18) LIMIT 1",
                    row -> row.getLong(1),
                    coarser.seconds(),
                    sinceSeconds,
                    chosen);
            chosen = earlier.isEmpty() ? chosen : coarser.seconds();
        }
        return chosen;
    }
}
