package io.mongowatch.engine.view;

import io.mongowatch.model.Metric;
import java.util.List;

/** The metrics that say whether the agent can be trusted. */
public final class HealthMetrics {
    static final Metric UP = Metric.of("up", "1 if the agent's mongos or replica set answers.");
    static final Metric LOGIN = Metric.of(
            "login_failing", "1 if mongowatch_up is 0 only because the login is refused or the agent lacks a library.");
    static final Metric CLUSTER = Metric.of(
            "cluster_info",
            "Always 1, on the watcher. The label is the id that the cluster gave itself.",
            "cluster_id");
    static final Metric ROLE = Metric.of("cluster_role", "1 on the agent that does the cluster-wide work.");
    static final Metric WATCHING = Metric.of("watching_seconds", "For how long this agent has been the watcher.");
    static final Metric TIME = Metric.of("snapshot_timestamp_seconds", "When the agent last judged the cluster.");
    static final Metric LAG = Metric.of(
            "stream_lag_seconds", "How far a stream is behind, or for how long it has not answered.", "shard");
    static final Metric GAPS = Metric.of("stream_gaps_total", "Times that writes were skipped.", "reason");
    static final Metric UNKNOWN_ENTRIES = Metric.of(
            "oplog_unknown_entries_total", "Oplog entries that were skipped because their form is not known.");
    static final Metric SAMPLED = Metric.of(
            "stream_sample_ratio",
            "The share of a flooding collection's writes that is read; 1 when counts are exact.",
            "shard");
    static final Metric SUCCESS =
            Metric.of("collector_success", "1 if every part of a source can be read.", "collector");
    static final Metric DURATION =
            Metric.of("collector_duration_seconds", "How long a source's last poll took.", "collector");
    public static final Metric BLIND = Metric.of(
            "detector_blind",
            "1 if a detector cannot see a source, member, collection or document that it should.",
            "detector");
    public static final Metric SETTLED = Metric.of(
            "detector_settled",
            "1 if a detector has judged all of its subjects, so that no finding means no fault.",
            "detector");
    public static final Metric ERRORS =
            Metric.of("detector_errors_total", "Times that a detector failed and was started afresh.", "detector");
    static final Metric COVERAGE = Metric.of(
            "coverage_ratio", "The share of collections that a rotating source has been through.", "activity");
    static final Metric QUERIES = Metric.of("queries_total", "Polls and probes sent, not counting the streams.");
    static final Metric MEMORY_LIMIT = Metric.of("memory_limit_bytes", "A store's share of the agent's heap.", "store");
    static final Metric MEMORY_DROPPED = Metric.of(
            "memory_dropped_total", "Times that a store forgot or refused an entry for lack of room.", "store");
    public static final List<Metric> METRICS = List.of(
            UP,
            LOGIN,
            CLUSTER,
            ROLE,
            WATCHING,
            TIME,
            LAG,
            GAPS,
            UNKNOWN_ENTRIES,
            SAMPLED,
            SUCCESS,
            DURATION,
            BLIND,
            SETTLED,
            ERRORS,
            COVERAGE,
            QUERIES,
            MEMORY_LIMIT,
            MEMORY_DROPPED);

    private HealthMetrics() {}
}
