package io.mongowatch.offline;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.log.LoggedRun;
import java.util.NavigableMap;
import java.util.TreeMap;

/** All that the first reading of the files has yielded. What grows with their size is on disk. */
final class Collected {
    /** The rules learn what is usual from the time before the period. */
    private static final long LEAD_MILLIS = 15 * 60_000;

    private static final int MAX_DROPS = 10_000;

    final Spill spill;
    final Period asked;
    final Period replayed;
    final Servers servers = new Servers();
    final Delays delays = new Delays();
    final ConnectionAges connectionAges = new ConnectionAges();
    final EventLog events;
    final RunLog runs;
    final NavigableMap<Long, Namespace> indexDrops = new TreeMap<>();

    Collected(Spill spill, Period asked) {
        this.spill = spill;
        this.asked = asked;
        replayed = asked.widened(LEAD_MILLIS, 0);
        events = new EventLog(asked);
        runs = new RunLog(spill, servers.logs, asked);
    }

    void ran(LogStream log, LoggedRun run, long startMillis, long endMillis) {
        if (replayed.meets(new Period(startMillis, endMillis))) {
            runs.add(log, run, startMillis, endMillis);
        }
    }

    void droppedAnIndex(Namespace collection, long atMillis) {
        if (replayed.has(atMillis) && !collection.isInternal()) {
            indexDrops.put(atMillis, collection);
        }
        if (indexDrops.size() > MAX_DROPS) {
            indexDrops.pollFirstEntry();
        }
    }
}
