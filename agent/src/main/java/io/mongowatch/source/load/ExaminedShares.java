package io.mongowatch.source.load;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Vital;
import io.mongowatch.model.operation.Pitfall;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.parse.operation.OperationRun;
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

    /** What was examined while nothing was caught waits for the next catch, up to this long. */
    private static final double MAX_CARRIED_SECONDS = 30;

    private final Map<OperationRun, Double> scans = new BoundedMap<>(MAX_RUNS);
    private final Map<OperationRun, Double> walks = new BoundedMap<>(MAX_RUNS);
    private final Map<Vital, Double> done = new EnumMap<>(Vital.class);
    private double runningSeconds;
    private double carriedSeconds;

    void ran(double seconds) {
        runningSeconds += seconds;
    }

    void caught(OperationRun run, double seconds, boolean onPrimary) {
        boolean scan = run.plan().kind() == Plan.Kind.COLLECTION_SCAN;
        if (run.page().skip() >= DEEP_SKIP || (!scan && run.plan().isKnown() && mayWalkFar(run))) {
            walks.merge(run.withoutDetails(), seconds, Double::sum);
        } else if (scan && !onPrimary) {
            scans.merge(run.withoutDetails(), seconds, Double::sum);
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
            scans.forEach((run, seconds) -> {
                if (of(Vital.COLLECTION_SCANS) > 0) {
                    out.accept(run, part(seconds, of(Vital.COLLECTION_SCANS), of(Vital.DOCUMENTS_EXAMINED)));
                }
            });
            walks.forEach((run, seconds) -> out.accept(run, part(seconds, 0, walkedBy(run))));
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

    private TopShapes.Logged part(double seconds, double runs, double examined) {
        double share = seconds / Math.max(1e-9, runningSeconds);
        return new TopShapes.Logged(share * runs, share * examined, share * of(Vital.DOCUMENTS_RETURNED));
    }
}
