package io.mongowatch.detect.write;

import io.mongowatch.model.Point;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteGroup;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** One large collection's count of documents, the count from which it is falling, and its {@link Standing}. */
final class Holding {
    static final int SIZE_BYTES = 300;

    private static final double FALLING_PER_SECOND = 100;

    /** A delete may pause, as for a checkpoint or flow control. */
    private static final long PAUSE_MILLIS = 60_000;

    /** A collection counts as just filled while it has this many times the documents that it had an hour ago. */
    private static final double FILLED_FACTOR = 10;

    private static final long FILLED_WITHIN_MILLIS = Duration.ofHours(1).toMillis();

    /** One that grows by this share a second when it is first seen is being loaded, probably from nothing. */
    private static final double LOADED_PER_SECOND = 0.01;

    private static final long SAVED_EVERY_MILLIS = Duration.ofMinutes(10).toMillis();

    /** The server counts some of the agent's queries as two reads, and a sample also fetches a second batch. */
    private static final double READS_PER_OWN_QUERY = 2;

    /** So many operations between two readings are more than one look from a shell. */
    private static final double MANY_OPERATIONS = 20;

    /** Other monitoring tools together read a collection no more often than this between two readings. */
    private static final double READS_OF_TOOLS = 10;

    /** Reads that examine this many documents each may be a tool's. */
    private static final double PAGE_DOCUMENTS = 100;

    /** A dump fetches at least this many documents with each read, all from one scan. */
    private static final double DUMPED_PER_READ = 1000;

    final Standing standing;
    Point count;

    /** The last count before its present fall, or else the same as {@link #count}. */
    Point before;

    /** The write operations since then. */
    double operations;

    /** The deletes that the feed has shown since then. */
    double deleted;

    /** The lowest count of about the last hour. */
    Point lowest;

    Set<String> shards = Set.of();
    boolean timeSeries;

    /** Whether its counters have been compared at all, so that a lack of use means something. */
    boolean watched;

    int ownQueries;

    private Point saved = new Point(0, 0);
    private long fellMillis;

    /** @param lowest an earlier count, where one is known */
    Holding(Point lowest) {
        this(lowest, new Standing());
    }

    private Holding(Point count, Standing standing) {
        this.standing = standing;
        this.count = count;
        before = count;
        lowest = count;
    }

    static Holding restored(List<Point> saved) {
        Holding holding = new Holding(saved.get(0), Standing.restored(saved));
        holding.watched = true;
        return holding;
    }

    void take(CollectionStats stats) {
        Point latest = new Point(stats.atMillis(), stats.sum(CollectionStats.Part::ownedDocuments));
        double seconds = Math.min(PAUSE_MILLIS, latest.atMillis() - count.atMillis()) / 1000.0;
        if (count.value() - latest.value() > FALLING_PER_SECOND * seconds) {
            fellMillis = latest.atMillis();
        } else if (latest.atMillis() - fellMillis > PAUSE_MILLIS || latest.value() >= before.value()) {
            before = latest;
            operations = 0;
            deleted = 0;
        }
        if (!watched && !shards.isEmpty() && latest.value() > count.value() * (1 + LOADED_PER_SECOND * seconds)) {
            lowest = new Point(latest.atMillis(), 0);
        }
        if (latest.value() >= FILLED_FACTOR * lowest.value() && latest.value() > 1.01 * count.value()) {
            standing.filledMillis = latest.atMillis();
        }
        if (latest.value() < lowest.value() || latest.atMillis() - lowest.atMillis() > FILLED_WITHIN_MILLIS) {
            lowest = latest;
        }
        count = latest;
        shards = stats.shards().keySet();
        timeSeries = stats.isTimeSeries();
    }

    /** Deletes are no sign of use, since they may be the loss itself. */
    void take(WriteGroup group) {
        if (group.op() == Write.Op.DELETE) {
            deleted += group.count();
        } else {
            standing.used(group.lastMillis());
        }
    }

    /** Takes the work up to the reading that it was given last. */
    void take(CollectionWork done) {
        double own = ownQueries;
        ownQueries = 0;
        if (done.fromMillis().isEmpty()) {
            return;
        }
        watched = true;
        boolean fell = fellMillis == count.atMillis();
        operations += before.equals(count) ? 0 : done.sum(Work::writes);
        double uses = done.sum(work -> applicationReads(work, own)) + (fell ? 0 : done.sum(Work::writes));
        if (uses >= MANY_OPERATIONS) {
            standing.used(done.fromMillis().getAsLong());
        }
        if (uses >= 2) {
            standing.used(count.atMillis());
        }
    }

    /**
     * The reads on one shard that are neither this agent's nor another tool's. An exporter's {@code $collStats} counts
     * as a read but examines nothing, and an audit or a dump takes large pages without scanning again for each.
     */
    private static double applicationReads(Work work, double ownQueries) {
        double reads = Math.max(0, work.reads() - READS_PER_OWN_QUERY * ownQueries - 1);
        double beyondTools = reads > READS_OF_TOOLS ? reads : 0;
        if (work.cursors().isEmpty()) {
            return beyondTools;
        }
        if (work.examined() < PAGE_DOCUMENTS * work.reads()) {
            return Math.min(reads, work.examined());
        }
        boolean dumped = ownQueries <= 1 && work.examined() >= DUMPED_PER_READ * work.reads();
        return Math.max(dumped ? 0 : beyondTools, Math.min(reads, work.scans() - ownQueries));
    }

    /** Whether what was last saved of it is out of date. The caller is taken to save it now. */
    boolean takeUnsaved() {
        boolean due = count.atMillis() - saved.atMillis() >= SAVED_EVERY_MILLIS
                || Math.abs(before.value() - saved.value()) > saved.value() / 10;
        saved = due ? new Point(count.atMillis(), before.value()) : saved;
        return due;
    }
}
