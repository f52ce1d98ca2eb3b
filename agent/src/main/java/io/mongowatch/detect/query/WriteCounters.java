package io.mongowatch.detect.query;

import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.FindingId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import io.mongowatch.signal.Trend;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;

/**
 * For each collection that is being written, divides the records that its cursors touched between two polls by the
 * documents written. Reads move the same counters, so they are credited with all that they could have touched in the
 * time they took. An interval with a migration or a long command in it is left out. The figure is the third highest of
 * the last five intervals, so that a rare scan does not count. It needs no write to be caught running.
 */
final class WriteCounters {
    static final Threshold EXAMINED = new Threshold("min_examined", COUNT, 100, "Documents examined per write.");
    static final Threshold RATE =
            new Threshold("min_rate", PER_SECOND, 2, "Fewer writes than this are judged only by min_sum.");
    static final double EASING = 0.8;
    private static final double FASTEST_SCAN_PER_SECOND = 4e6;
    private static final double FASTEST_FETCH_PER_SECOND = 1.5e6;
    private static final double READ_OVERHEAD_SECONDS = 20e-6;

    /** The server counts the poll for its statistics as this many reads, or one fewer. */
    private static final double OWN_READS = 3;

    private static final int INTERVALS = 5;
    private static final long MEMORY_MILLIS = 120_000;

    private final SubjectMap<Namespace, Activity> active;

    /** One collection's writes. All but the figures themselves are of the last interval that showed the fault. */
    static final class Activity {
        final Trend perWrite = new Trend(INTERVALS);
        double writesPerSecond;
        double scansPerWrite;
        /** Whether so little was credited to reads that the figure is a measurement, and not just a lower bound. */
        boolean exact;

        private final RateWindow changed = new RateWindow();
        private long disturbedMillis;
        private boolean busy;

        /** Empty with fewer than four intervals. */
        OptionalDouble figure(long now) {
            double[] recent = perWrite.since(now - MEMORY_MILLIS).stream()
                    .mapToDouble(Point::value)
                    .sorted()
                    .toArray();
            return recent.length < INTERVALS - 1
                    ? OptionalDouble.empty()
                    : OptionalDouble.of(recent[recent.length - 3]);
        }
    }

    WriteCounters(SubjectMaps memory) {
        active = memory.map(activity -> RateWindow.BYTES + Trend.sizeBytes(INTERVALS));
    }

    /** The collections that have been written in the last minute. */
    Set<Namespace> written(long streamedMillis) {
        active.removeIf((namespace, activity) -> activity.changed.isIdle(streamedMillis));
        return Set.copyOf(active.keys());
    }

    /** Empty if it has too few writes to be judged this way. */
    Optional<Activity> ifBusy(Namespace namespace, Assessment assessment) {
        // A write that matches nothing scans all the same, and is not in the stream.
        return active.find(namespace)
                .filter(activity -> activity.busy
                        || activity.changed.perSecond(assessment.streams().throughMillis(), 30)
                                >= assessment.limit(RATE, namespace) / 4);
    }

    /** @param id that of the collection's finding */
    void take(CollectionWork done, FindingId id, Assessment assessment) {
        Activity activity = active.get(done.namespace());
        if (activity != null && done.fromMillis().isPresent()) {
            measure(
                    activity,
                    done,
                    done.fromMillis().getAsLong(),
                    assessment.findings().find(id).isPresent(),
                    assessment);
        }
    }

    void take(WriteBatch batch) {
        for (WriteGroup group : batch.summary().groups()) {
            active.touch(group.namespace(), Activity::new).changed.add(group.lastMillis(), group.count());
        }
    }

    void disturbed(Namespace namespace, long atMillis) {
        active.find(namespace)
                .ifPresent(activity -> activity.disturbedMillis = Math.max(activity.disturbedMillis, atMillis));
    }

    private static void measure(
            Activity activity, CollectionWork done, long fromMillis, boolean reported, Assessment assessment) {
        long atMillis = done.stats().atMillis();
        if (!assessment.streams().allReach(atMillis)
                || activity.disturbedMillis >= fromMillis - 5000
                || done.orphansChanged()) {
            return;
        }
        double seconds = Math.max(1, atMillis - fromMillis) / 1000.0;
        double writes = done.sum(Work::writes);
        double changed = activity.changed.perSecond(
                        Math.min(atMillis, assessment.streams().throughMillis()), (int) Math.min(30, seconds + 3))
                * seconds;
        activity.busy = writes / seconds >= assessment.limit(RATE, done.namespace());
        double written = Math.max(1, Math.max(writes, changed));
        double perWrite = activity.busy ? examinedByWrites(done) / written : 0;
        double eased = assessment.limit(EXAMINED, done.namespace()) * EASING;
        // On a busy server the poll itself can be slow enough to explain the work away, and that is no cure.
        boolean unclear =
                activity.busy && perWrite < eased && done.sum(WriteCounters::examinedWithNoReader) / written >= eased;
        if (unclear && reported) {
            return;
        }
        activity.perWrite.add(atMillis, perWrite);
        double all = done.sum(Work::examined) / written;
        if (perWrite >= eased || !reported) {
            activity.exact =
                    all < eased || perWrite >= EASING * all || done.sum(WriteCounters::examinedWithNoReader) > 0;
        }
        if (perWrite >= eased) {
            activity.writesPerSecond = writes / seconds;
            activity.scansPerWrite = done.shards().values().stream()
                    .mapToDouble(work -> work.scans() / Math.max(1, work.writes()))
                    .max()
                    .orElse(0);
        }
    }

    private static double examinedByWrites(CollectionWork done) {
        return done.shards().entrySet().stream()
                .mapToDouble(shard -> examinedByWrites(
                        shard.getValue(),
                        requireNonNull(done.stats().shards().get(shard.getKey()))
                                .documents()))
                .sum();
    }

    /** However long a read took, it touched each document at most once on its way and once to fetch it. */
    private static double examinedByWrites(Work work, double documents) {
        return work.cursors()
                .map(cursors -> {
                    double pace = cursors.scans() > 0 ? FASTEST_SCAN_PER_SECOND : FASTEST_FETCH_PER_SECOND;
                    double reading = Math.max(0, work.readSeconds() - work.reads() * READ_OVERHEAD_SECONDS);
                    double byReads = 2 * work.reads() + Math.min(reading * pace, 2 * documents * work.reads());
                    return Math.max(0, cursors.examined() - byReads - work.commandSeconds() * pace);
                })
                .orElse(0.0);
    }

    private static double examinedWithNoReader(Work work) {
        return work.reads() <= OWN_READS ? work.examined() : 0;
    }
}
