package io.mongowatch.model.operation;

import io.mongowatch.model.Observation;
import java.util.List;

/**
 * What each shape has cost on all members in the last few seconds.
 *
 * @param seconds for how long the members were watched
 * @param otherSeconds the time of the shapes that were too many to keep apart
 */
public record QueryWork(long atMillis, double seconds, List<Row> rows, double otherSeconds) implements Observation {
    /**
     * One shape, as one application runs it with one plan.
     *
     * @param began whether a run was seen to begin, as against one that goes on
     * @param serverHash the server's own {@code queryShapeHash}; empty before 8.0, and for a write
     */
    public record Row(Shape shape, Plan plan, String appName, Cost cost, boolean began, String serverHash) {}
}
