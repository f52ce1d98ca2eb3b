package io.mongowatch.detect.query;

import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.TopShapes;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * A shape that keeps examining far more than it finds, and that a better index would narrow.
 *
 * @param perSecond the documents examined by it and by the other such reads, or writes, of its collection
 * @param perOperation empty unless it was logged, or the counters can only be its own
 */
record Scan(TopShapes.Use use, double perSecond, OptionalDouble perOperation) {
    private static final double WASTE = 100;
    /** A read's first batch alone may return a hundred documents. */
    private static final double UNLOGGED_READ = 500;

    /** The worst of a collection's reads, or of its writes. The counters say how much was examined, and the shapes by whom. */
    static Optional<Scan> worst(List<TopShapes.Use> uses, ScanLoad.Sum load, boolean writes) {
        List<TopShapes.Use> planned = uses.stream()
                .filter(use -> use.plan().kind() != Plan.Kind.UNKNOWN)
                .toList();
        List<Scan> scans = planned.stream()
                .filter(use ->
                        use.shape().verb().writes() == writes && use.plan().couldBeNarrowed(use.shape()))
                .flatMap(use -> measure(use, planned, load).stream())
                .toList();
        double all = scans.stream().mapToDouble(Scan::perSecond).sum();
        return scans.stream()
                .max(Comparator.comparingDouble(Scan::perSecond))
                .map(worst -> new Scan(worst.use, all, worst.perOperation));
    }

    private static Optional<Scan> measure(TopShapes.Use use, List<TopShapes.Use> planned, ScanLoad.Sum load) {
        boolean whole = use.plan().kind() == Plan.Kind.COLLECTION_SCAN;
        boolean writes = use.shape().verb().writes();
        double operations = Math.max(1, writes ? load.writes() : load.reads());
        // Whatever fits its index examines little, however long it takes. An unfiltered read is the exception.
        List<TopShapes.Use> examining = planned.stream()
                .filter(other -> other.plan().couldBeNarrowed(other.shape())
                        || (!other.shape().filtered() && !other.shape().verb().writes()))
                .toList();
        double catches = examining.stream().mapToDouble(TopShapes.Use::catches).sum();
        double share = use.catches() / Math.max(1, catches);
        TopShapes.Logged logged = use.logged();
        if (logged.operations() > 0) {
            double loggedRate = logged.examined() / Math.max(load.seconds(), TopShapes.WINDOW_SECONDS / 2.0);
            double each = logged.examined() / logged.operations();
            double rate = Math.max(
                    loggedRate, Math.min(share * load.perSecond(), each * operations / Math.max(1, load.seconds())));
            boolean wasteful = logged.examined() >= WASTE * Math.max(logged.found(), logged.operations());
            return wasteful && (use.repeated() || (whole && load.scansRecur() && examining.size() == 1))
                    ? Optional.of(new Scan(use, rate, OptionalDouble.of(typical(each, whole, examining, load))))
                    : Optional.empty();
        }
        if (whole) {
            double each = load.examined() / Math.max(1, load.scans());
            return load.scansRecur() && each >= WASTE
                    ? Optional.of(new Scan(
                            use,
                            Math.min(share * load.perSecond(), each * operations / Math.max(1, load.seconds())),
                            allScan(examining) ? OptionalDouble.of(each) : OptionalDouble.empty()))
                    : Optional.empty();
        }
        double each = share * load.examined() / operations;
        return use.repeated() && !load.scansRecur() && each >= (writes ? WASTE : UNLOGGED_READ)
                ? Optional.of(new Scan(
                        use,
                        share * load.perSecond(),
                        writes && examining.size() == 1 ? OptionalDouble.of(each) : OptionalDouble.empty()))
                : Optional.empty();
    }

    /** Only the slowest runs are logged, so the counters know the usual one better where they can. */
    private static double typical(double logged, boolean whole, List<TopShapes.Use> examining, ScanLoad.Sum load) {
        return whole && load.scansRecur() && allScan(examining)
                ? Math.min(logged, load.examined() / load.scans())
                : logged;
    }

    private static boolean allScan(List<TopShapes.Use> examining) {
        return examining.stream()
                .allMatch(use -> use.plan().kind() == Plan.Kind.COLLECTION_SCAN
                        && use.plan().couldBeNarrowed(use.shape()));
    }

    boolean isOfWholeCollection() {
        return use.plan().kind() == Plan.Kind.COLLECTION_SCAN;
    }
}
