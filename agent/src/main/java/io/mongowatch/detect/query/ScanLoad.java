package io.mongowatch.detect.query;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;

/**
 * The records that each collection's cursors touched in the last two minutes, beyond what its operations need anyway.
 */
final class ScanLoad {
    private static final int MAX_INTERVALS = 30;
    private static final int OWN_READS = 10;
    /** A collection is followed from the first interval at this pace. */
    private static final double NOTABLE_PER_SECOND = 500;

    private final SubjectMap<Namespace, Deque<Interval>> intervals;

    private record Interval(long atMillis, Sum sum) {}

    /**
     * The work of some time.
     *
     * @param scans how many collection scans it had
     * @param scanningPolls how many of its polls saw any
     * @param documents the most that the collection held
     */
    record Sum(
            double seconds,
            double examined,
            double scans,
            int scanningPolls,
            double reads,
            double writes,
            double documents) {
        static final Sum NONE = new Sum(0, 0, 0, 0, 0, 0, 0);

        Sum plus(Sum other) {
            return new Sum(
                    seconds + other.seconds,
                    examined + other.examined,
                    scans + other.scans,
                    scanningPolls + other.scanningPolls,
                    reads + other.reads,
                    writes + other.writes,
                    Math.max(documents, other.documents));
        }

        double perSecond() {
            return examined / Math.max(1, seconds);
        }

        /** Whether collection scans went on for a while, and were no single report. */
        boolean scansRecur() {
            return scanningPolls >= 4 && scans >= 10;
        }
    }

    ScanLoad(SubjectMaps memory) {
        intervals = memory.map(kept -> MAX_INTERVALS * 96);
    }

    void take(CollectionWork done) {
        if (done.fromMillis().isEmpty()) {
            return;
        }
        double reads = done.sum(Work::reads);
        double writes = done.sum(Work::writes);
        double scans = done.sum(Work::scans);
        double touched = done.sum(Work::examined);
        long atMillis = done.stats().atMillis();
        Sum sum = new Sum(
                (atMillis - done.fromMillis().getAsLong()) / 1000.0,
                Math.max(0, touched - 2 * (reads + writes)),
                scans,
                scans > 0 ? 1 : 0,
                reads,
                writes,
                done.stats().documents());
        // Without its counters, a collection that is in use is kept so that it is judged as unknown.
        boolean uncounted = !hasCounters(done.stats()) && reads + writes > OWN_READS;
        if (uncounted || sum.perSecond() >= NOTABLE_PER_SECOND || intervals.get(done.namespace()) != null) {
            Deque<Interval> kept = intervals.touch(done.namespace(), ArrayDeque::new);
            kept.add(new Interval(atMillis, sum));
            kept.removeIf(interval -> atMillis - interval.atMillis() > TopShapes.WINDOW_SECONDS * 1000L);
            if (kept.size() > MAX_INTERVALS) {
                kept.remove();
            }
            if (!uncounted && of(done.namespace()).perSecond() < NOTABLE_PER_SECOND) {
                intervals.remove(done.namespace());
            }
        }
    }

    static boolean hasCounters(CollectionStats stats) {
        return stats.shards().values().stream()
                .allMatch(part -> part.work().cursors().isPresent());
    }

    Set<Namespace> collections() {
        return Set.copyOf(intervals.keys());
    }

    Sum of(Namespace namespace) {
        return intervals.find(namespace).stream()
                .flatMap(Deque::stream)
                .map(Interval::sum)
                .reduce(Sum.NONE, Sum::plus);
    }
}
