package io.mongowatch.history;

import io.mongowatch.model.operation.Cost;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The shapes of a span, the costliest first.
 *
 * @param total how many fit the search
 * @param earlierWatchedSeconds zero unless an earlier span was asked for, and was watched
 * @param allSeconds the time of all the cluster's shapes, of which {@code otherSeconds} was too cheap to keep apart
 * @param chart one shape's mean active operations by plan, if it was asked for by its id
 */
public record QueryAnswer(
        List<Query> queries,
        int total,
        double watchedSeconds,
        double earlierWatchedSeconds,
        double allSeconds,
        double otherSeconds,
        Optional<LoadAnswer> chart) {
    public static final QueryAnswer NONE = new QueryAnswer(List.of(), 0, 0, 0, 0, 0, Optional.empty());

    /** One shape. The seconds of its applications and plans come greatest first. */
    public record Query(
            String shapeId,
            String namespace,
            String shape,
            Cost cost,
            Cost earlier,
            Map<String, Double> apps,
            Map<String, Double> plans) {}
}
