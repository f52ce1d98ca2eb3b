package io.mongowatch.detect.query;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.QUERY_SHAPE;
import static io.mongowatch.finding.EvidenceKeys.USER;
import static io.mongowatch.model.Unit.PER_SECOND;

import io.mongowatch.detect.Assessment;
import io.mongowatch.diagnose.query.IndexSuggestion;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.signal.SubjectMaps;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What {@link QueryScan} and {@link WriteScan} share: the measuring, the search for the shape, and the evidence. */
final class Scans {
    static final EvidenceKey<Double> EXAMINED_RATE = EvidenceKey.amount("examined_per_second", PER_SECOND);
    static final EvidenceKey<Boolean> COLLECTION_SCAN = EvidenceKey.flag("collection_scan");
    static final Verdict UNCAUGHT =
            Verdict.partial("it is being scanned, by operations that have not been caught running");
    private static final EvidenceKey<String> REWRITE = EvidenceKey.text("rewrite");
    private static final EvidenceKey<String> STAGE = EvidenceKey.text("stage");
    private static final EvidenceKey<String> FOREIGN = EvidenceKey.text("foreign_collection");
    private static final EvidenceKey<String> JOINED_FROM = EvidenceKey.text("joined_from");
    static final EvidenceKey<String> SHAPE_ID = EvidenceKey.text("shape_id");

    /** No server scans more documents in a second of one operation's time. */
    private static final double FASTEST_SCAN = 2e7;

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
        Optional<Scan> found = Scan.worst(uses(namespace, top), load.of(namespace), writes)
                .filter(scan -> scan.perSecond() >= leastPerSecond);
        boolean caughtLately = found.filter(
                        scan -> assessment.secondsSince(scan.use().lastMillis()) < RECENT_SECONDS)
                .isPresent();
        if (!caughtLately && mayHide(namespace, leastPerSecond)) {
            assessment.wantSamples(namespace);
        }
        return found;
    }

    /**
     * The collection's own shapes, and the joins that lead to it while it is being scanned. What a pipeline with a join
     * is logged to have examined lies in two collections, so the counters of each decide.
     */
    private List<TopShapes.Use> uses(Namespace namespace, TopShapes top) {
        ScanLoad.Sum sum = load.of(namespace);
        Stream<TopShapes.Use> own = top.on(namespace).stream()
                .map(use -> use.shape().terms().joins().isEmpty() ? use : use.unmeasured(use.shape(), use.plan()));
        Stream<TopShapes.Use> joining = top.uses().stream()
                .filter(use -> sum.scansRecur() && sum.examined() <= FASTEST_SCAN * use.seconds())
                .flatMap(use -> use.shape().terms().joins().stream()
                        .map(use.shape()::across)
                        .filter(joined -> joined.namespace().equals(namespace)
                                && (joined.has(Pitfall.JOIN_BY_EXPRESSION) || !advice.hasAnIndexFor(joined)))
                        .map(joined -> use.unmeasured(joined, Plan.COLLECTION_SCAN)));
        return Stream.concat(own, joining).toList();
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
                && uses(namespace, top).stream().noneMatch(use -> use.plan().kind() == Plan.Kind.COLLECTION_SCAN);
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
        Shape shape = use.shape();
        Optional<Shape> origin = assessment.read(TopShapes.class).ifKnown().stream()
                .flatMap(top -> top.uses().stream())
                .map(TopShapes.Use::shape)
                .filter(known ->
                        known.terms().joins().stream().map(known::across).anyMatch(shape::equals))
                .findFirst();
        Optional<String> stage = origin.flatMap(whole -> whole.terms().joins().stream()
                .filter(join -> whole.across(join).equals(shape))
                .map(Shape.Join::stage)
                .findFirst());
        List<Pitfall> pitfalls = Rewrites.of(shape, use.plan());
        boolean byIndex = pitfalls.isEmpty()
                || (use.plan().couldBeNarrowed(shape)
                        && !IndexSuggestion.candidates(shape).isEmpty()
                        && !shape.has(Pitfall.JOIN_BY_EXPRESSION));
        finding.with(SHAPE_ID, origin.orElse(shape).id())
                .with(REWRITE, pitfalls.isEmpty() ? "" : pitfalls.get(0).label())
                .with(STAGE, stage.orElse(""))
                .with(FOREIGN, origin.isPresent() ? shape.namespace().toString() : "")
                .with(
                        JOINED_FROM,
                        origin.map(whole -> whole.namespace().toString()).orElse(""))
                .remedy(remedy(use, pitfalls, byIndex, finding, assessment));
        String how = !byIndex
                ? Rewrites.reason(pitfalls.get(0))
                : scan.isOfWholeCollection()
                        ? "by scanning the collection"
                        : "because the index fits only part of the query";
        return ", " + how
                + origin.map(whole -> ", in the " + stage.orElse("") + " of a pipeline on " + whole.namespace())
                        .orElse("")
                + "; the worst is " + Evidence.Query.withoutMapKeys(shape.text())
                + (use.appName().isEmpty() ? "" : " from " + use.appName()) + ".";
    }

    /** A join that has been rewritten still needs an index. */
    private String remedy(
            TopShapes.Use use,
            List<Pitfall> pitfalls,
            boolean byIndex,
            Diagnosis.Builder finding,
            Assessment assessment) {
        Shape shape = use.shape();
        List<String> steps = new ArrayList<>(pitfalls.stream()
                .limit(2)
                .map(pitfall -> Rewrites.cure(pitfall, shape))
                .toList());
        if (byIndex) {
            steps.add(0, advice.advise(shape, use.plan(), finding, assessment));
        } else if (shape.has(Pitfall.JOIN_BY_EXPRESSION)
                && !shape.equality().isEmpty()
                && !advice.hasAnIndexFor(shape)) {
            steps.add(advice.advise(shape, use.plan(), finding, assessment));
        }
        return String.join(" ", steps);
    }

    static Confirm confirm(Namespace namespace) {
        return Confirm.of("db.currentOp({ns: ")
                .name(namespace)
                .code(", planSummary: {$exists: true}}).inprog.map(op => ({plan: op.planSummary, command: "
                        + "op.command}))");
    }
}
