package io.mongowatch.source.load;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.parse.operation.OperationRun;
import io.mongowatch.source.operation.ShapeLedger;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Shares what one member has examined among the runs that were caught there, by their part of its running time. It is
 * for what a collection's own counters miss: they are read only on the primary, and count no keys of an index.
 */
final class ExaminedShares {
    private static final int MAX_RUNS = 20;
    private static final double DEEP_SKIP = 1000;
    private static final double DEFAULT_FIRST_BATCH = 101;

    /** What was examined while nothing was caught waits for the next catch, up to this long. */
    private static final double MAX_CARRIED_SECONDS = 30;

    private final Map<OperationRun, Caught> scans = new BoundedMap<>(MAX_RUNS);
    private final Map<OperationRun, Caught> walks = new BoundedMap<>(MAX_RUNS);
    private final Map<Vital, Double> done = new EnumMap<>(Vital.class);
    private double runningSeconds;
    private double carriedSeconds;

    /** The time that the catches of a run stand for, and the most documents that it can have returned in that time. */
    private record Caught(double seconds, double mostFound) {
        /** On average, a run is caught halfway. */
        static Caught of(OperationRun run, Cost.Sampled seen) {
            if (run.laterBatch() || run.shape().verb().writes()) {
                return new Caught(seen.seconds(), Double.POSITIVE_INFINITY);
            }
            double runSeconds = Math.max(ShapeLedger.LEAST_WALK_SECONDS, 2 * seen.ageSeconds() / seen.catches());
            double each = Math.max(
                    DEFAULT_FIRST_BATCH, Math.max(run.page().limit(), run.page().batchSize()));
            return new Caught(seen.seconds(), each * seen.seconds() / runSeconds);
        }

        Caught plus(Caught other) {
            return new Caught(seconds + other.seconds, mostFound + other.mostFound);
        }
    }

    void ran(double seconds) {
        runningSeconds += seconds;
    }

    void caught(OperationRun run, Cost.Sampled seen, boolean onPrimary) {
        boolean scan = run.plan().kind() == Plan.Kind.COLLECTION_SCAN;
        if (run.page().skip() >= DEEP_SKIP || (!scan && run.plan().isKnown() && mayWalkFar(run))) {
            walks.merge(run.withoutDetails(), Caught.of(run, seen), Caught::plus);
        } else if (scan && !onPrimary) {
            scans.merge(run.withoutDetails(), Caught.of(run, seen), Caught::plus);
        }
    }

    private static boolean mayWalkFar(OperationRun run) {
        Shape shape = run.shape();
        return shape.has(Pitfall.UNANCHORED_REGEX)
                || shape.has(Pitfall.CASELESS_REGEX)
                || shape.has(Pitfall.COUNT_OF_ALL)
                || run.plan().couldBeNarrowed(shape);
    }

    /** Takes a reading of the member's counters, and passes on each run's share. */
    void share(MemberWork work, BiConsumer<OperationRun, TopShapes.Logged> out) {
        if (!work.sinceStart()) {
            work.vitals().forEach((vital, rise) -> done.merge(vital, rise, Double::sum));
            carriedSeconds += work.seconds();
            if (runningSeconds == 0 && carriedSeconds < MAX_CARRIED_SECONDS) {
                return;
            }
            scans.forEach((run, caught) -> {
                if (of(Vital.COLLECTION_SCANS) > 0) {
                    out.accept(run, part(caught, of(Vital.COLLECTION_SCANS), of(Vital.DOCUMENTS_EXAMINED)));
                }
            });
            walks.forEach((run, caught) -> out.accept(run, part(caught, 0, walkedBy(run))));
        }
        scans.clear();
        walks.clear();
        done.clear();
        runningSeconds = 0;
        carriedSeconds = 0;
    }

    /** An index that fits in part is charged only with keys that led to no document. The rest is counted elsewhere. */
    private double walkedBy(OperationRun run) {
        double keys = of(Vital.KEYS_EXAMINED);
        double documents = of(Vital.DOCUMENTS_EXAMINED);
        if (run.plan().kind() == Plan.Kind.COLLECTION_SCAN) {
            return documents;
        }
        return !run.plan().couldBeNarrowed(run.shape()) || keys >= 3 * documents ? keys : 0;
    }

    private double of(Vital vital) {
        return done.getOrDefault(vital, 0.0);
    }

    /**
     * The member also counts what it returns to exports and to readers of the oplog. What a run cannot have returned
     * was examined by those, too.
     */
    private TopShapes.Logged part(Caught caught, double runs, double examined) {
        double share = caught.seconds() / Math.max(1e-9, runningSeconds);
        double returned = share * of(Vital.DOCUMENTS_RETURNED);
        double ofOthers = Math.max(0, returned - caught.mostFound());
        return new TopShapes.Logged(share * runs, Math.max(0, share * examined - ofOthers), returned - ofOthers);
    }
}
