package io.mongowatch.detect.query;

import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.RateWindow;
import io.mongowatch.signal.Trend;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Divides the records that a collection's cursors touched by the documents written. Reads move the same counters, so
 * they are credited with all that they could have touched in the time they took.
 */
public final class WriteScan implements Detector {
    private static final Threshold EXAMINED =
            new Threshold("min_examined", COUNT, 100, "Documents examined per write.");
    private static final Threshold RATE =
            new Threshold("min_rate", PER_SECOND, 2, "Fewer writes than this are not judged.");
    private static final Metric PER_WRITE = Metric.perCollection(
            "examined_per_write", "Documents examined for each one written, after allowing for reads.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "write_scan",
            "Writes that scan",
            "Updates and deletes that examine many documents to find the one that they change.",
            "Scanning writes on a collection whose reads take about as much time as they do, since both move one counter. It does not see the filter.",
            "Find the filter with the confirm command, and index the whole of it or address the document by key. An index build adds load, so start it off-peak.",
            List.of(Source.COLLECTION_STATS, Source.STREAM),
            ofSeconds(30),
            List.of(EXAMINED, RATE),
            List.of(PER_WRITE),
            List.of());
    private static final double FASTEST_SCAN_PER_SECOND = 4e6;
    private static final double FASTEST_FETCH_PER_SECOND = 1.5e6;
    private static final double READ_OVERHEAD_SECONDS = 20e-6;
    private static final int INTERVALS = 5;
    private static final long MEMORY_MILLIS = 60_000;

    private final Map<Namespace, Activity> active = new BoundedMap<>(500);

    private static final class Activity {
        final RateWindow changed = new RateWindow();
        final Trend perWrite = new Trend(INTERVALS);

        @Nullable
        CollectionStats last;

        long disturbedMillis;
        double writesPerSecond;
        boolean scans;
    }

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof WriteBatch batch) {
            Namespace run = null;
            Activity activity = null;
            for (Write write : batch.events()) {
                if (activity == null || !write.namespace().equals(run)) {
                    run = write.namespace();
                    activity = active.computeIfAbsent(run, unused -> new Activity());
                }
                activity.changed.add(write.atMillis(), write.weight());
            }
        } else if (observation instanceof CollectionStats stats && active.containsKey(stats.namespace())) {
            measure(requireNonNull(active.get(stats.namespace())), stats, round);
        } else if (observation instanceof Operations operations) {
            // These have touched records and are not in the latency counters yet.
            operations.running().stream()
                    .filter(op ->
                            op.seconds() >= 1 && !Set.of("update", "remove").contains(op.op()))
                    .forEach(op -> disturbed(op.namespace(), round.now));
        } else if (observation instanceof BalancerStatus balancer) {
            balancer.migrations().forEach(migration -> disturbed(migration.namespace(), migration.atMillis()));
        } else if (observation instanceof CollectionGone gone) {
            active.remove(gone.namespace());
        }
    }

    private void disturbed(Namespace namespace, long atMillis) {
        Activity activity = active.get(namespace);
        if (activity != null) {
            activity.disturbedMillis = Math.max(activity.disturbedMillis, atMillis);
        }
    }

    private static void measure(Activity activity, CollectionStats stats, Assessment round) {
        CollectionStats earlier = activity.last;
        activity.last = stats;
        if (earlier == null) {
            return;
        }
        double seconds = (stats.atMillis() - earlier.atMillis()) / 1000.0;
        double examined = 0;
        double writes = 0;
        activity.scans = false;
        for (CollectionStats.Work work : stats.workSince(earlier).values()) {
            double reading =
                    Math.max(0, work.readSeconds() - work.reads() * READ_OVERHEAD_SECONDS) + work.commandSeconds();
            examined += Math.max(
                    0,
                    work.examined()
                            - 2 * work.reads()
                            - reading * (work.scans() > 0 ? FASTEST_SCAN_PER_SECOND : FASTEST_FETCH_PER_SECOND));
            writes += work.writes();
            activity.scans |= work.scans() >= Math.max(1, work.writes() / 2);
        }
        double changed = activity.changed.perSecond(
                        Math.min(stats.atMillis(), round.inventory.streamMillis()), (int) Math.min(30, seconds + 3))
                * seconds;
        boolean disturbed = !round.inventory.streamsReach(stats.atMillis())
                || activity.disturbedMillis >= earlier.atMillis() - 5000
                || stats.sum(CollectionStats.Part::orphanBytes) != earlier.sum(CollectionStats.Part::orphanBytes);
        activity.writesPerSecond = writes / seconds;
        activity.perWrite.add(
                stats.atMillis(),
                disturbed || activity.writesPerSecond < round.limit(RATE, stats.namespace())
                        ? 0
                        : examined / Math.max(writes, changed));
    }

    @Override
    public void assess(Assessment round) {
        long streamed = round.inventory.streamMillis();
        active.values().removeIf(activity -> activity.changed.isIdle(streamed));
        active.forEach((namespace, activity) -> {
            double[] recent = activity.perWrite.since(round.now - MEMORY_MILLIS).stream()
                    .mapToDouble(Point::value)
                    .sorted()
                    .toArray();
            if (recent.length < INTERVALS - 1) {
                return;
            }
            double perWrite = recent[recent.length - 3];
            round.metrics.put(PER_WRITE, perWrite, namespace);
            if (perWrite >= round.limit(EXAMINED, namespace)) {
                round.report(
                        SPEC.diagnose(WARNING, namespace)
                                .in(namespace)
                                .summary("Each write to " + namespace + " examines about " + COUNT.format(perWrite)
                                        + " documents"
                                        + (activity.scans
                                                ? ", by scanning the collection."
                                                : ", because its index covers only part of the filter."))
                                .culprit(activity.scans ? "collection_scan" : "partial_index")
                                .amount("examined_per_write", perWrite, COUNT)
                                .amount("writes_per_second", activity.writesPerSecond, PER_SECOND)
                                .flag("collection_scan", activity.scans)
                                .chart(new Chart.Series(
                                        "Documents examined per write", COUNT, activity.perWrite.points()))
                                .confirmedBy(
                                        Confirm.of("db.currentOp({ns: ")
                                                .name(namespace)
                                                .code(
                                                        ", planSummary: {$exists: true}}).inprog.map(op => ({plan: op.planSummary, command: op.command}))")));
            }
        });
    }
}
