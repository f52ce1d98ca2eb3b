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

    private final Map<Runner, QueryWork.Row> rows = new HashMap<>();
    private double watchedSeconds;
    private double otherSeconds;

    /** One shape, as one application runs it with one plan. */
    record Runner(Shape shape, Plan plan, String appName) {}

    void watched(double seconds) {
        watchedSeconds += seconds;
    }

    void add(Runner runner, Cost cost, boolean began, String serverHash) {
        rows.merge(
                runner,
                new QueryWork.Row(runner.shape(), runner.plan(), runner.appName(), cost, began, serverHash),
                (known, more) -> new QueryWork.Row(
                        known.shape(),
                        known.plan(),
                        known.appName(),
                        known.cost().plus(cost),
                        known.began() || began,
                        serverHash.isEmpty() ? known.serverHash() : serverHash));
        if (rows.size() > MAX_ROWS) {
            dropTheCheaperHalf();
        }
    }

    private void dropTheCheaperHalf() {
        List<Map.Entry<Runner, QueryWork.Row>> cheaper = rows.entrySet().stream()
                .sorted(Comparator.comparingDouble(
                        entry -> entry.getValue().cost().seconds()))
                .limit(MAX_ROWS / 2)
                .toList();
        for (Map.Entry<Runner, QueryWork.Row> entry : cheaper) {
            otherSeconds += entry.getValue().cost().seconds();
            rows.remove(entry.getKey());
        }
    }

    /** Empty until enough time has been watched. */
    Optional<QueryWork> take(long now) {
        if (watchedSeconds < SECONDS) {
            return Optional.empty();
        }
        QueryWork work = new QueryWork(now, watchedSeconds, List.copyOf(rows.values()), otherSeconds);
        rows.clear();
        watchedSeconds = 0;
        otherSeconds = 0;
        return Optional.of(work);
    }
}
