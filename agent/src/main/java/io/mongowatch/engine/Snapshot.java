package io.mongowatch.engine;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import io.mongowatch.model.Topology;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/**
 * All that the outputs show, as of one moment. Nothing in it changes after it is published.
 *
 * @param at on the wall clock, which can jump
 * @param monotonicMillis the same moment on the clock for durations
 * @param findings firing, most urgent first, with each cause ahead of its effects
 * @param resolved most recent first
 */
public record Snapshot(
        Instant at,
        long monotonicMillis,
        String cluster,
        Role role,
        boolean up,
        Topology topology,
        List<Finding> findings,
        List<Finding> muted,
        List<Finding> resolved,
        List<CheckStatus> sources,
        List<CheckStatus> detectors,
        List<Coverage> coverage,
        List<StreamRow> streams,
        List<ShardRow> shards,
        List<CollectionRow> busiest,
        List<DocumentRow> documents,
        Map<Metric, Map<List<String>, Double>> metrics) {
    /** One change stream. */
    public record StreamRow(String name, double lagSeconds, double sampleRatio, boolean healthy) {}

    /** One shard at a glance. */
    public record ShardRow(
            String name,
            OptionalDouble writeShare,
            OptionalDouble sizeBytes,
            OptionalDouble lagSeconds,
            OptionalDouble historyStoreBytes,
            OptionalDouble oplogWindowSeconds) {}

    /** One of the fastest-growing documents, with its key as Extended JSON. */
    public record DocumentRow(
            Namespace namespace, String key, String field, double sizeBytes, double growthBytesPerSecond) {}

    /** One of the busiest collections. */
    public record CollectionRow(Namespace namespace, double writesPerSecond, OptionalDouble sizeBytes) {}
}
