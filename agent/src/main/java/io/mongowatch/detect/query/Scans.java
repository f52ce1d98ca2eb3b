package io.mongowatch.detect.query;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.QUERY_SHAPE;
import static io.mongowatch.finding.EvidenceKeys.USER;
import static io.mongowatch.model.Unit.PER_SECOND;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.signal.SubjectMaps;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** What {@link QueryScan} and {@link WriteScan} share: the measuring, the search for the shape, and the evidence. */
final class Scans {
    static final EvidenceKey<Double> EXAMINED_RATE = EvidenceKey.amount("examined_per_second", PER_SECOND);
    static final EvidenceKey<Boolean> COLLECTION_SCAN = EvidenceKey.flag("collection_scan");
    static final Verdict UNCAUGHT =
            Verdict.partial("it is being scanned, by operations that have not been caught running");
    static final Verdict COMPUTED =
            Verdict.partial("it is being scanned, by a filter made only of $expr, $where or $jsonSchema");
    private static final double RECENT_SECONDS = 30;

    final ScanLoad load;
    final IndexAdvice advice;
    private final boolean writes;

    Scans(SubjectMaps memory, boolean writes) {
        this.writes = writes;
        load = new ScanLoad(memory);
        advice = new IndexAdvice(memory);
    }

    /** The collections that the counters or the shapes give a reason to look at. */
    Set<Namespace> suspects(Assessment assessment) {
        Set<Namespace> suspects = new HashSet<>(load.collections());
        assessment.read(TopShapes.class).ifKnown().stream()
                .flatMap(top -> top.uses().stream())
                .filter(use ->
                        use.logged().operations() > 0 && use.shape().verb().writes() == writes)
                .forEach(use -> suspects.add(use.shape().namespace()));
        return suspects;
    }

    /** The collection's worst scan, if its scans together reach this pace. It wants samples while one may be hiding. */
    Optional<Scan> find(Namespace namespace, TopShapes top, double leastPerSecond, Assessment assessment) {
        Optional<Scan> found = Scan.worst(top.on(namespace), load.of(namespace), writes)
                .filter(scan -> scan.perSecond() >= leastPerSecond);
        boolean caughtLately = found.filter(
                        scan -> assessment.secondsSince(scan.use().lastMillis()) < RECENT_SECONDS)
                .isPresent();
        if (!caughtLately && mayHide(namespace, leastPerSecond)) {
            assessment.wantSamples(namespace);
        }
        return found;
    }

    /** Unknown if the server keeps no counters of the records that were touched. */
    static Verdict whetherCounted(CollectionStats stats) {
        if (stats.isEncrypted()) {
            return Verdict.partial(CollectionStats.WORK_WITHHELD);
        }
        if (!ScanLoad.hasCounters(stats)) {
            return Verdict.unreported("the server does not report its storage engine's counters");
        }
        return Verdict.CLEAR;
    }

    /** Whether the counters show enough work for a scan of this pace. */
    boolean mayHide(Namespace namespace, double leastPerSecond) {
        ScanLoad.Sum sum = load.of(namespace);
        double operations = writes ? sum.writes() : sum.reads();
        return sum.perSecond() >= leastPerSecond
                && operations > 0
                && (sum.scansRecur() || sum.examined() >= 100 * operations);
    }

    /** Whether collection scans go on at this pace, and none has been caught. */
    boolean isUnexplained(Namespace namespace, TopShapes top, double leastPerSecond) {
        return mayHide(namespace, leastPerSecond)
                && load.of(namespace).scansRecur()
                && top.on(namespace).stream().noneMatch(use -> use.plan().kind() == Plan.Kind.COLLECTION_SCAN);
    }

    /** Whether a filter that the agent cannot judge, such as one made of {@code $expr}, keeps scanning at this pace. */
    boolean scansByComputing(Namespace namespace, TopShapes top, double leastPerSecond) {
        return mayHide(namespace, leastPerSecond)
                && top.on(namespace).stream()
                        .anyMatch(use -> use.plan().kind() == Plan.Kind.COLLECTION_SCAN
                                && use.shape().verb().writes() == writes
                                && use.shape().terms().computed()
                                && !use.shape().filtered()
                                && use.ranAgain());
    }

    /** Fires once the advice has what it rests on, so that no index is suggested and then taken back. */
    Verdict report(Scan scan, Assessment assessment, Supplier<Diagnosis> diagnosis) {
        return advice.prepare(scan.use().shape(), assessment)
                ? Verdict.firing(diagnosis.get())
                : Verdict.warming("it is being scanned, and its indexes are being read");
    }

    /** Fills in all but the summary, and returns how the scan is made, as the end of a sentence. */
    String describe(Scan scan, Diagnosis.Builder finding, Assessment assessment) {
        TopShapes.Use use = scan.use();
        finding.in(use.shape().namespace())
                .paused(assessment.secondsSince(use.lastMillis()) > TopShapes.WINDOW_SECONDS / 2.0)
                .with(APP_NAME, use.appName())
                .with(USER, use.user())
                .with(QUERY_SHAPE, use.shape().text())
                .headline(EXAMINED_RATE, Math.rint(scan.perSecond()))
                .with(COLLECTION_SCAN, scan.isOfWholeCollection());
        advice.advise(use, finding, assessment);
        return (scan.isOfWholeCollection()
                        ? ", by scanning the collection"
                        : ", because the index fits only part of the query")
                + "; the worst is " + Evidence.Query.withoutMapKeys(use.shape().text())
                + (use.appName().isEmpty() ? "" : " from " + use.appName()) + ".";
    }

    static Confirm confirm(Namespace namespace) {
        return Confirm.of("db.currentOp({ns: ")
                .name(namespace)
                .code(", planSummary: {$exists: true}}).inprog.map(op => ({plan: op.planSummary, command: "
                        + "op.command}))");
    }
}
