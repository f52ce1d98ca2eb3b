package io.mongowatch.detect.query;

import static io.mongowatch.finding.EvidenceKeys.WRITE_RATE;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.model.Unit.PER_SECOND;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.Trend;
import java.util.Set;

/**
 * For each collection that is being written, divides the records that its cursors touched between two polls by the
 * documents written. Reads move the same counters, so they are credited with all that they could have touched in the
 * time they took. An interval with a migration or a long command in it is left out. The figure is the third highest of
 * the last five intervals, so that a rare scan does not fire it; with fewer than four the collection is unknown.
 */
public final class WriteScan extends Detector {
    private static final Threshold EXAMINED =
            new Threshold("min_examined", COUNT, 100, "Documents examined per write.");
    private static final Threshold RATE =
            new Threshold("min_rate", PER_SECOND, 2, "Fewer writes than this are not judged.");
    private static final Metric PER_WRITE = Metric.perCollection(
            "examined_per_write", "Documents examined for each one written, after allowing for reads.");
    private static final EvidenceKey<Double> EXAMINED_PER_WRITE = EvidenceKey.amount("examined_per_write", COUNT);
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "write_scan", "Writes that scan", DetectorSpec.Scope.COLLECTION)
            .sees("Updates and deletes that examine many documents to find the one that they change.")
            .cannotSee(
                    "Scanning writes on a collection whose reads take about as much time as they do, since both move one counter. It does not see the filter.")
            .remedy(
                    "Find the filter with the confirm command, and index the whole of it or address the document by key. An index build adds load, so start it off-peak.")
            .needs(CollectionWork.class, CollectionStats.class, WriteBatch.class)
            .uses(Operations.class, BalancerStatus.class)
            .warmup(ofSeconds(30))
            .thresholds(EXAMINED, RATE)
            .metrics(PER_WRITE)
            .sizedBy(EXAMINED_PER_WRITE)
            .build();

    private static final EvidenceKey<Boolean> COLLECTION_SCAN = EvidenceKey.flag("collection_scan");
    private static final double FASTEST_SCAN_PER_SECOND = 4e6;
    private static final double FASTEST_FETCH_PER_SECOND = 1.5e6;
    private static final double READ_OVERHEAD_SECONDS = 20e-6;
    private static final double EASING = 0.8;

    /** The server counts the poll for its statistics as this many reads, or one fewer. */
    private static final double OWN_READS = 3;

    private static final int INTERVALS = 5;
    private static final long MEMORY_MILLIS = 120_000;

    private final SubjectMap<Namespace, Activity> active =
            memory.map(2 * MIB, activity -> RateWindow.BYTES + Trend.sizeBytes(INTERVALS));

    private static final class Activity {
        final RateWindow changed = new RateWindow();
        final Trend perWrite = new Trend(INTERVALS);
        long disturbedMillis;
        boolean busy;

        /** These two are of the last interval that showed the fault, since a healthy one says nothing of its cause. */
        double writesPerSecond;

        boolean scans;
    }

    public WriteScan() {
        super(SPEC);
        on(WriteBatch.class, (batch, assessment) -> take(batch));
        on(
                CollectionWork.class,
                (done, assessment) -> active.find(done.namespace())
                        .ifPresent(activity ->
                                done.fromMillis().ifPresent(from -> measure(activity, done, from, assessment))));
        // These have touched records and are not in the latency counters yet.
        on(
                Operations.class,
                (operations, assessment) -> operations.running().stream()
                        .filter(op ->
                                op.seconds() >= 1 && !Set.of("update", "remove").contains(op.op()))
                        .forEach(op -> disturbed(op.namespace(), operations.atMillis())));
        on(
                BalancerStatus.class,
                (balancer, assessment) -> balancer.migrations()
                        .forEach(migration -> disturbed(migration.namespace(), migration.atMillis())));
    }

    private void take(WriteBatch batch) {
        Namespace run = null;
        Activity activity = null;
        for (Write write : batch.events()) {
            if (activity == null || !write.namespace().equals(run)) {
                run = write.namespace();
                activity = active.touch(run, Activity::new);
            }
            activity.changed.add(write.atMillis(), write.weight());
        }
    }

    private void disturbed(Namespace namespace, long atMillis) {
        active.find(namespace)
                .ifPresent(activity -> activity.disturbedMillis = Math.max(activity.disturbedMillis, atMillis));
    }

    private static void measure(Activity activity, CollectionWork done, long fromMillis, Assessment assessment) {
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
                activity.busy && perWrite < eased && done.sum(WriteScan::examinedWithNoReader) / written >= eased;
        if (unclear && assessment.isOpen(SPEC.id(done.namespace()))) {
            return;
        }
        activity.perWrite.add(atMillis, perWrite);
        if (perWrite >= eased) {
            activity.writesPerSecond = writes / seconds;
            activity.scans = done.shards().values().stream()
                    .anyMatch(work -> work.cursors()
                            .filter(cursors -> cursors.scans() >= Math.max(1, work.writes() / 2))
                            .isPresent());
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
        return work.reads() <= OWN_READS
                ? work.cursors().map(Work.Cursors::examined).orElse(0.0)
                : 0;
    }

    @Override
    public void assess(Assessment assessment) {
        long streamed = assessment.streams().throughMillis();
        active.removeIf((namespace, activity) -> activity.changed.isIdle(streamed));
        assessment.eachCollection(
                Set.copyOf(active.keys()),
                namespace -> active.find(namespace)
                        .map(activity -> judge(namespace, activity, streamed, assessment))
                        .orElse(Verdict.CLEAR));
    }

    private static Verdict judge(Namespace namespace, Activity activity, long streamed, Assessment assessment) {
        double rate = assessment.limit(RATE, namespace);
        // A write that matches nothing scans all the same, and is not in the stream.
        if (!activity.busy && activity.changed.perSecond(streamed, 30) < rate / 4) {
            return Verdict.CLEAR;
        }
        return assessment.read(CollectionStats.class, namespace).judge(stats -> {
            if (stats.shards().values().stream()
                    .anyMatch(part -> part.work().cursors().isEmpty())) {
                return Verdict.blind("the server does not report its storage engine's counters");
            }
            double[] recent = activity.perWrite.since(assessment.now() - MEMORY_MILLIS).stream()
                    .mapToDouble(Point::value)
                    .sorted()
                    .toArray();
            if (recent.length < INTERVALS - 1) {
                return Verdict.partial("its writes have not been measured over enough undisturbed polls");
            }
            double perWrite = recent[recent.length - 3];
            assessment.metrics().put(PER_WRITE, perWrite, namespace);
            double limit = assessment.limit(EXAMINED, namespace);
            return assessment.when(
                    SPEC.id(namespace),
                    Condition.above(limit).clearsBelow(limit * EASING),
                    perWrite,
                    stats.atMillis(),
                    () -> diagnose(namespace, activity, perWrite));
        });
    }

    private static Diagnosis diagnose(Namespace namespace, Activity activity, double perWrite) {
        return SPEC.diagnose(SPEC.id(namespace), WARNING)
                .in(namespace)
                .summary("Each write to " + namespace + " examines about " + COUNT.format(perWrite) + " documents"
                        + (activity.scans
                                ? ", by scanning the collection."
                                : ", because its index covers only part of the filter."))
                .culprit(activity.scans ? "collection_scan" : "partial_index")
                .headline(EXAMINED_PER_WRITE, perWrite)
                .with(WRITE_RATE, activity.writesPerSecond)
                .with(COLLECTION_SCAN, activity.scans)
                .chart(new Chart.Series("Documents examined per write", COUNT, activity.perWrite.points()))
                .confirmedBy(
                        Confirm.of("db.currentOp({ns: ")
                                .name(namespace)
                                .code(
                                        ", planSummary: {$exists: true}}).inprog.map(op => ({plan: op.planSummary, command: op.command}))"));
    }
}
