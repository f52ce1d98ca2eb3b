package io.mongowatch.engine;

import io.mongowatch.finding.AlertRule;
import java.util.List;
import java.util.OptionalDouble;

/**
 * The earlier runs of one job: the episodes of one kind, in one place, from one application.
 *
 * @param runs oldest first, and about one a day
 */
public record Habit(Job job, List<Run> runs) {
    /**
     * What the runs have in common.
     *
     * @param place the collection, or else the shard
     * @param appName empty if it was not known
     */
    public record Job(String kind, AlertRule alerts, String place, String appName) {}

    /** The largest and longest of one day's episodes. */
    public record Run(long startedMillis, OptionalDouble size, double seconds) {}
}
