package io.mongowatch.detect.query;

import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.load.IndexChanges;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.signal.Condition;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads how many documents each collection's reads examine over two minutes, from its counters and the slow-query log,
 * and shares that among the shapes that samples catch. On a secondary, the member's own counters stand in.
 *
 * <p>Fires when wasteful reads together examine 5,000 documents a second, in a collection of 10,000 or more. A read is
 * wasteful if it recurs, examines a hundred times what it returns, and a better index or a rewrite would mend that.
 * So one report, a backup and the agent's own reads do not count. Keys count like documents. A join that scans is
 * reported for the collection that it scans. Scans that are never caught running leave the collection unknown.
 *
 * <p>Alerts from 100,000 a second, or as the cause of harm.
 *
 * <p>Clears when the rate is under half its threshold.
 */
public final class QueryScan extends Detector {
    private static final Threshold RATE =
            new Threshold("min_rate", PER_SECOND, 5000, "Reported when scanning reads examine this many documents.");
    private static final Threshold HARMFUL = new Threshold(
            "alert_rate", PER_SECOND, 100_000, "Under this it is listed, and alerts only as the cause of harm.");
    private static final Threshold SMALL =
            new Threshold("min_documents", COUNT, 10_000, "Smaller collections are not judged.");
    private static final Metric EXAMINED = Metric.of(
            "scanning_reads_examined_per_second", "Documents examined by all the reads that query_scan reports.");
    private static final EvidenceKey<Double> PER_READ = EvidenceKey.amount("examined_per_read", COUNT);
    private static final EvidenceKey<String> DROPPED = EvidenceKey.index("dropped_index");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "query_scan", "Reads that scan", DetectorSpec.Scope.COLLECTION)
            .sees("Reads that keep examining far more than they return; their shape and application, the "
                    + "index or the rewrite that they need, and an index that was dropped.")
            .cannotSee("The shape of a fast scan that takes under about 1% of a core: the collection is then unknown.")
            .remedy("Index the filter.")
            .needs(CollectionWork.class, CollectionStats.class, TopShapes.class)
            .uses(
                    Probe.SampleOperations.class,
                    IndexCheck.class,
                    IndexCheck.Found.class,
                    IndexNames.class,
                    ShardingMap.class)
            .judges(IndexChanges.SPEC)
            .warmup(ofSeconds(30))
            .window(ofSeconds(TopShapes.WINDOW_SECONDS), "its reads have not been summed for two minutes yet")
            .thresholds(RATE, HARMFUL, SMALL)
            .metrics(EXAMINED)
            .causedBy("plan_regression")
            .sizedBy(Scans.EXAMINED_RATE)
            .build();
    private static final Condition SCANNING = Condition.above(RATE).releasedAt(0.5);
    private static final long DROP_REMEMBERED_MILLIS = 86_400_000;

    private final Scans scans = new Scans(memory, false);
    private double examinedInRound;

    public QueryScan() {
        super(SPEC);
        on(CollectionWork.class, (done, assessment) -> scans.load.take(done));
        on(IndexCheck.Found.class, (found, assessment) -> scans.advice.take(found));
    }

    @Override
    public void assess(Assessment assessment) {
        examinedInRound = 0;
        Each.cluster(assessment, TopShapes.class, top -> {
            Each.collection(
                    assessment,
                    scans.suspects(assessment),
                    namespace -> assessment
                            .read(CollectionStats.class, namespace)
                            .judge(stats -> judge(stats, top, assessment)));
            assessment.metrics().put(EXAMINED, examinedInRound);
            return Verdict.CLEAR;
        });
    }

    private Verdict judge(CollectionStats stats, TopShapes top, Assessment assessment) {
        Namespace namespace = stats.namespace();
        FindingId id = SPEC.id(namespace);
        if (stats.documents() < assessment.limit(SMALL, namespace)) {
            return assessment.findings().apart(id, Verdict.CLEAR);
        }
        double least = assessment.limit(id, SCANNING);
        Optional<Scan> scan = scans.find(namespace, top, least, assessment);
        if (scan.isPresent()) {
            examinedInRound += scan.get().perSecond();
            return scans.report(scan.get(), assessment, () -> diagnose(scan.get(), assessment));
        }
        Verdict counted = Scans.whetherCounted(stats);
        if (counted.doubt() != null) {
            return counted;
        }
        if (scans.isUnexplained(namespace, top, least)) {
            return Scans.UNCAUGHT;
        }
        if (scans.mayHide(namespace, least) && top.on(namespace).isEmpty()) {
            return assessment.findings().keepOpen(id, Scans.UNCAUGHT);
        }
        return Verdict.CLEAR;
    }

    private Diagnosis diagnose(Scan scan, Assessment assessment) {
        Shape shape = scan.use().shape();
        Namespace namespace = shape.namespace();
        Diagnosis.Builder finding = SPEC.diagnose(SPEC.id(namespace), WARNING);
        String how = scans.describe(scan, finding, assessment);
        Optional<String> lost = lostIndex(shape, assessment);
        return finding.summary("Reads of " + namespace + " examine about " + COUNT.format(scan.perSecond())
                        + " documents a second" + how
                        + lost.map(name -> " The index " + FieldPaths.sayableIndex(name) + " was dropped.")
                                .orElse(""))
                .culprit(scan.use().appName())
                .alerts(
                        scan.perSecond() >= assessment.limit(HARMFUL, namespace)
                                ? AlertRule.WHEN_LASTING
                                : AlertRule.NEVER)
                .with(PER_READ, scan.perOperation())
                .with(DROPPED, lost.orElse(""))
                .confirmedBy(Scans.confirm(namespace));
    }

    /** Only its name is left of a dropped index, so it counts if that holds a field of the shape. */
    private static Optional<String> lostIndex(Shape shape, Assessment assessment) {
        List<String> paths = Stream.of(
                        shape.equality(),
                        shape.range(),
                        shape.sort().stream().map(Shape.Order::path).toList())
                .flatMap(List::stream)
                .toList();
        return assessment
                .ledger(IndexChanges.SPEC)
                .dropped(
                        shape.namespace(),
                        assessment.now() - DROP_REMEMBERED_MILLIS,
                        name -> paths.stream().anyMatch(name::contains));
    }
}
