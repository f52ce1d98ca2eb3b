package io.mongowatch.detect.query;

import static io.mongowatch.detect.query.WriteCounters.EASING;
import static io.mongowatch.detect.query.WriteCounters.EXAMINED;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.QUERY_SHAPE;
import static io.mongowatch.finding.EvidenceKeys.WRITE_RATE;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import java.util.HashSet;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;

/**
 * Reads the shapes of writes that are caught running or logged. For writes too fast for that, it divides the records
 * that a collection's cursors touch by the documents written, leaving out what reads could explain.
 *
 * <p>Fires when wasteful writes together examine 5,000 documents a second. A write is wasteful if it recurs, and
 * examines a hundred times what it matches. It also fires when a collection takes 2 writes a second or more, and each
 * examines 100 documents.
 *
 * <p>Clears when the sum has fallen to half, and each write examines under 80.
 */
public final class WriteScan extends Detector {
    private static final Threshold SUM = new Threshold(
            "min_sum",
            PER_SECOND,
            5000,
            "Reported, however rare they are, when scanning writes together examine this many documents.");
    private static final Metric PER_WRITE = Metric.perCollection(
            "examined_per_write", "Documents examined for each write, where that can be told from the work of reads.");
    private static final EvidenceKey<Double> EXAMINED_PER_WRITE = EvidenceKey.amount("examined_per_write", COUNT);
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "write_scan", "Writes that scan", DetectorSpec.Scope.COLLECTION)
            .sees("Updates, deletes and findAndModify that examine many documents to find few or none; their"
                    + " shape and application, and the index that they need.")
            .cannotSee("The shape of writes that take under about 1% of a core together, unless they are slow enough"
                    + " to be logged. Beside reads that scan as much, the collection is then unknown.")
            .remedy("Find the filter with the confirm command, and index the whole of it or address the document"
                    + " by key. An index build adds load, so start it off-peak.")
            .needs(CollectionWork.class, CollectionStats.class, WriteBatch.class)
            .uses(
                    Operations.class,
                    BalancerStatus.class,
                    TopShapes.class,
                    Probe.SampleOperations.class,
                    IndexCheck.class,
                    IndexCheck.Found.class,
                    ShardingMap.class)
            .warmup(ofSeconds(30))
            .window(
                    (open, assessment) -> open.diagnosis().has(QUERY_SHAPE) ? TopShapes.WINDOW_SECONDS : 0,
                    "its writes have not been summed for two minutes yet")
            .thresholds(EXAMINED, WriteCounters.RATE, SUM)
            .metrics(PER_WRITE)
            .sizedBy(EXAMINED_PER_WRITE)
            .build();

    private static final Condition SUMMED = Condition.above(SUM).releasedAt(0.5);
    private static final Condition SCANNING = Condition.above(EXAMINED).releasedAt(EASING);

    private final WriteCounters counters = new WriteCounters(memory);
    private final Scans scans = new Scans(memory, true);

    public WriteScan() {
        super(SPEC);
        on(WriteBatch.class, (batch, assessment) -> counters.take(batch));
        on(CollectionWork.class, (done, assessment) -> counters.take(done, SPEC.id(done.namespace()), assessment));
        on(CollectionWork.class, (done, assessment) -> scans.load.take(done));
        on(IndexCheck.Found.class, (found, assessment) -> scans.advice.take(found));
        // These have touched records and are not in the latency counters yet.
        on(
                Operations.class,
                (operations, assessment) -> operations.running().stream()
                        .filter(op ->
                                op.seconds() >= 1 && !Set.of("update", "remove").contains(op.op()))
                        .forEach(op -> counters.disturbed(op.namespace(), operations.atMillis())));
        on(
                BalancerStatus.class,
                (balancer, assessment) -> balancer.migrations()
                        .forEach(migration -> counters.disturbed(migration.namespace(), migration.atMillis())));
    }

    @Override
    public void assess(Assessment assessment) {
        Set<Namespace> suspects =
                new HashSet<>(counters.written(assessment.streams().throughMillis()));
        suspects.addAll(scans.suspects(assessment));
        Each.collection(assessment, suspects, namespace -> judge(namespace, assessment));
    }

    private Verdict judge(Namespace namespace, Assessment assessment) {
        Optional<Diagnosis> open = assessment.findings().lastSaid(SPEC.id(namespace));
        Verdict byCounters = counters.ifBusy(namespace, assessment)
                .map(activity -> assessment
                        .read(CollectionStats.class, namespace)
                        .judge(stats -> judge(stats, activity, assessment)))
                .orElse(Verdict.CLEAR);
        // Once the counters prove the fault, any shape that fits it is worth naming.
        double least = byCounters.firing().isEmpty() ? assessment.limit(SPEC.id(namespace), SUMMED) : 0;
        Verdict byShapes = assessment
                .read(TopShapes.class)
                .judge(top -> scans.find(namespace, top, least, assessment)
                        .filter(scan -> scan.perOperation().orElse(Double.MAX_VALUE)
                                >= EASING * assessment.limit(EXAMINED, namespace))
                        .map(scan -> scans.report(scan, assessment, () -> diagnose(scan, assessment)))
                        .orElseGet(() -> withoutAScan(namespace, top, least, assessment)));
        if (!byShapes.firing().isEmpty()) {
            return byShapes;
        }
        if (!byCounters.firing().isEmpty()) {
            return byCounters;
        }
        boolean foundByShapes = open.filter(finding -> finding.has(QUERY_SHAPE)).isPresent();
        return foundByShapes || scans.mayHide(namespace, least)
                ? byCounters
                        .and(byShapes)
                        .and(assessment.read(CollectionStats.class, namespace).whetherKnown())
                : byCounters;
    }

    /** Scans that nobody has been caught at may be the writes' own, hidden among reads. */
    private Verdict withoutAScan(Namespace namespace, TopShapes top, double least, Assessment assessment) {
        ScanLoad.Sum load = scans.load.of(namespace);
        if (scans.isUnexplained(namespace, top, least)) {
            return load.reads() >= load.scans() / 2
                    ? Scans.UNCAUGHT
                    : assessment.findings().keepOpen(SPEC.id(namespace), Scans.UNCAUGHT);
        }
        return Verdict.CLEAR;
    }

    private static Verdict judge(CollectionStats stats, WriteCounters.Activity activity, Assessment assessment) {
        Namespace namespace = stats.namespace();
        Verdict counted = Scans.whetherCounted(stats);
        if (counted.doubt() != null) {
            return counted;
        }
        OptionalDouble figure = activity.figure(assessment.now());
        if (figure.isEmpty()) {
            return Verdict.partial("its writes have not been measured over enough undisturbed polls");
        }
        assessment.metrics().put(PER_WRITE, activity.exact ? figure : OptionalDouble.empty(), namespace);
        return assessment.when(
                SPEC.id(namespace),
                SCANNING,
                figure.getAsDouble(),
                stats.atMillis(),
                () -> diagnose(namespace, activity, figure.getAsDouble()));
    }

    private Diagnosis diagnose(Scan scan, Assessment assessment) {
        Namespace namespace = scan.use().shape().namespace();
        Diagnosis.Builder finding = SPEC.diagnose(SPEC.id(namespace), WARNING);
        String how = scans.describe(scan, finding, assessment);
        assessment.metrics().put(PER_WRITE, scan.perOperation(), namespace);
        scan.perOperation()
                .ifPresent(each -> finding.headline(EXAMINED_PER_WRITE, Math.rint(each))
                        .with(WRITE_RATE, scan.perSecond() / each));
        return finding.summary("Writes to " + namespace + " examine about "
                        + (scan.perOperation().isPresent()
                                ? COUNT.format(scan.perOperation().getAsDouble()) + " documents each"
                                : COUNT.format(scan.perSecond()) + " documents a second")
                        + how)
                .culprit(scan.use().appName())
                .confirmedBy(Scans.confirm(namespace));
    }

    /** Only with no collection scan at all do the counters prove that an index is at fault. */
    private static Diagnosis diagnose(Namespace namespace, WriteCounters.Activity activity, double perWrite) {
        boolean scanning = activity.scansPerWrite >= 0.5;
        boolean indexed = activity.scansPerWrite == 0;
        Diagnosis.Builder finding = SPEC.diagnose(SPEC.id(namespace), WARNING)
                .in(namespace)
                .summary("Each write to " + namespace + " examines " + (activity.exact ? "about " : "at least ")
                        + COUNT.format(perWrite) + " documents"
                        + (scanning
                                ? ", by scanning the collection."
                                : indexed ? ", because its index covers only part of the filter." : " on average."))
                .headline(WRITE_RATE, activity.writesPerSecond)
                .with(Scans.COLLECTION_SCAN, (scanning || indexed) ? scanning : null)
                .with(
                        NOTE,
                        "The shape and the application are not known: no such write has been caught running. The"
                                + " profiler names them.")
                .chart(new Chart.Series("Documents examined per write", COUNT, activity.perWrite.points()));
        if (activity.exact) {
            finding.headline(EXAMINED_PER_WRITE, perWrite);
        }
        return finding.confirmedBy(Scans.confirm(namespace));
    }
}
