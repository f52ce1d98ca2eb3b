package io.mongowatch.source.operation;

import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Shape;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Sums what is seen of each shape until it is passed on, every few seconds. */
final class QueryTally {
    private static final double SECONDS = 4.5;
    private static final int MAX_ROWS = 400;

    private final Map<Runner, Cost> rows = new HashMap<>();
    private double watchedSeconds;
    private double otherSeconds;

    /** One shape, as one application runs it with one plan. */
    record Runner(Shape shape, Plan plan, String appName) {}

    void watched(double seconds) {
        watchedSeconds += seconds;
    }

    void add(Runner runner, Cost cost) {
        rows.merge(runner, cost, Cost::plus);
        if (rows.size() > MAX_ROWS) {
            dropTheCheaperHalf();
        }
    }

    private void dropTheCheaperHalf() {
        List<Map.Entry<Runner, Cost>> cheaper = rows.entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> entry.getValue().seconds()))
                .limit(MAX_ROWS / 2)
                .toList();
        for (Map.Entry<Runner, Cost> entry : cheaper) {
            otherSeconds += entry.getValue().seconds();
            rows.remove(entry.getKey());
        }
    }

    /** Empty until enough time has been watched. */
    Optional<QueryWork> take(long now) {
        if (watchedSeconds < SECONDS) {
            return Optional.empty();
        }
        QueryWork work = new QueryWork(
                now,
                watchedSeconds,
                rows.entrySet().stream()
                        .map(row -> new QueryWork.Row(
                                row.getKey().shape(),
                                row.getKey().plan(),
                                row.getKey().appName(),
                                row.getValue()))
                        .toList(),
                otherSeconds);
        rows.clear();
        watchedSeconds = 0;
        otherSeconds = 0;
        return Optional.of(work);
    }
}
