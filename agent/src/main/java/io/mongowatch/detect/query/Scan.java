package io.mongowatch.detect.query;

import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.TopShapes;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * A shape that keeps examining far more than it finds, and that a better index or a rewrite would narrow.
 *
 * @param perSecond the documents examined by it and by the other such reads, or writes, of its collection
 * @param perOperation empty unless it was logged, or the counters can only be its own
 */
record Scan(TopShapes.Use use, double perSecond, OptionalDouble perOperation) {
    private static final double WASTE = 100;
    /** A read's first batch alone may return a hundred documents. */
    private static final double UNLOGGED_READ = 500;

    /** The worst of a collection's reads or writes. The counters say how much was examined, and the shapes by whom. */
    static Optional<Scan> worst(List<TopShapes.Use> uses, ScanLoad.Sum load, boolean writes) {
        List<TopShapes.Use> planned = uses.stream()
                .filter(use -> use.plan().kind() != Plan.Kind.UNKNOWN)
                .toList();
        List<Scan> scans = planned.stream()
                .filter(use -> use.shape().verb().writes() == writes && hasACure(use))
                .flatMap(use -> measure(use, planned, load).stream())
                .toList();
        double all = scans.stream().mapToDouble(Scan::perSecond).sum();
        return scans.stream()
                .max(Comparator.comparingDouble(Scan::perSecond))
                .map(worst -> new Scan(worst.use, all, worst.perOperation));
    }

    /** Charges a shape with the collection's work by its share of the time, up to what its runs could examine. */
    private static Optional<Scan> measure(TopShapes.Use use, List<TopShapes.Use> planned, ScanLoad.Sum load) {
        boolean whole = use.plan().kind() == Plan.Kind.COLLECTION_SCAN;
        boolean writes = use.shape().verb().writes();
        double operations = Math.max(1, writes ? load.writes() : load.reads());
        // A join scans many times in one read.
        boolean joins = use.shape().terms().joined();
        double mostRuns = !whole ? operations : joins ? load.scans() : Math.min(operations, load.scans());
        double mostRunsPerSecond = mostRuns / Math.max(1, load.seconds());
        double share = use.catches()
                / Math.max(
                        1, planned.stream().mapToDouble(TopShapes.Use::catches).sum());
        List<TopShapes.Use> examining =
                planned.stream().filter(Scan::mayExamineMuch).toList();
        double perScan = load.examined() / Math.max(1, load.scans());
        boolean scansExplainAll = whole
                && load.scansRecur()
                && perScan <= 1.25 * load.documents()
                && examining.stream()
                        .allMatch(other -> other.plan().kind() == Plan.Kind.COLLECTION_SCAN && hasACure(other));
        boolean recurs = use.repeated() || (whole && load.scansRecur() && use.ranAgain());
        TopShapes.Logged logged = use.logged();
        double each;
        OptionalDouble measured;
        boolean wasteful;
        if (logged.operations() > 0) {
            // Only the slowest runs are logged, so the counters know the usual one better where they can.
            each = Math.min(logged.examined() / logged.operations(), scansExplainAll ? perScan : Double.MAX_VALUE);
            measured = OptionalDouble.of(each);
            wasteful = logged.examined() >= WASTE * Math.max(logged.found(), logged.operations());
        } else if (whole) {
            each = Math.min(perScan, load.documents());
            measured = scansExplainAll ? OptionalDouble.of(perScan) : OptionalDouble.empty();
            wasteful = load.scansRecur() && each >= WASTE;
        } else {
            each = share * load.examined() / operations;
            measured = writes && planned.size() == 1 ? OptionalDouble.of(each) : OptionalDouble.empty();
            wasteful = !load.scansRecur() && each >= (writes ? WASTE : UNLOGGED_READ);
        }
        double rate = Math.max(
                logged.examined() / Math.max(load.seconds(), TopShapes.WINDOW_SECONDS / 2.0),
                Math.min(share * load.perSecond(), each * mostRunsPerSecond));
        return recurs && wasteful ? Optional.of(new Scan(use, rate, measured)) : Optional.empty();
    }

    private static boolean mayExamineMuch(TopShapes.Use use) {
        return hasACure(use)
                || (!use.shape().verb().writes()
                        && use.plan().kind() != Plan.Kind.OTHER
                        && !use.shape().equality().contains("_id"));
    }

    /** The counters cannot tell a short skip from a long one, nor show the keys that a regex walks. */
    private static boolean hasACure(TopShapes.Use use) {
        boolean measured = use.logged().operations() > 0;
        boolean whole = use.plan().kind() == Plan.Kind.COLLECTION_SCAN;
        return use.plan().couldBeNarrowed(use.shape())
                || Rewrites.of(use.shape(), use.plan()).stream()
                        .anyMatch(pitfall -> measured || (whole && pitfall != Pitfall.SKIP));
    }

    boolean isOfWholeCollection() {
        return use.plan().kind() == Plan.Kind.COLLECTION_SCAN;
    }
}
