package io.mongowatch.lab.generate;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.Engine;
import io.mongowatch.model.Metric;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.member.RouterStatus;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The dashboards. Every query takes the maximum across agents, so two that report count once. */
final class Dashboards {
    private static final String CLUSTER = "{" + DashboardBuilder.CLUSTER + "}";
    private static final List<String> SHARDING_METRICS = List.of(
            "shard_variation_ratio",
            "collection_bytes",
            "collection_chunks",
            "balancer_enabled",
            "balancer_round_seconds");

    private Dashboards() {}

    static Map<String, String> files(List<DetectorSpec> specs) {
        DashboardBuilder storage = growth(new DashboardBuilder("storage", "Documents and storage"));
        DashboardBuilder sharding = new DashboardBuilder("sharding", "Sharding");
        DashboardBuilder load = load();
        Engine.metrics().stream()
                .filter(metric -> SHARDING_METRICS.contains(shortName(metric)))
                .forEach(metric -> graph(sharding, metric));
        for (DetectorSpec spec : specs) {
            boolean aboutSharding =
                    !Collections.disjoint(spec.needs(), List.of(ShardingMap.class, Reshards.class, RouterStatus.class));
            DashboardBuilder board =
                    spec.needs().contains(MemberWork.class) ? load : aboutSharding ? sharding : storage;
            spec.metrics().forEach(metric -> graph(board, metric));
        }
        return Stream.of(overview(), load, storage, sharding, fleet())
                .collect(Collectors.toMap(DashboardBuilder::path, DashboardBuilder::json));
    }

    private static DashboardBuilder overview() {
        String writes = "max by (cluster, database, collection, shard, op) (rate(mongowatch_writes_total{"
                + DashboardBuilder.COLLECTION + "}[$__rate_interval]))";
        return new DashboardBuilder("overview", "Overview")
                .stat(
                        "Unwatched clusters",
                        "Clusters with no agent that both watches and reaches the database.",
                        "short",
                        "sum(1 - " + watched() + ")",
                        1)
                .stat(
                        "Data age",
                        "Time since the watcher last judged the cluster, including the wait for a scrape.",
                        "s",
                        "max(" + age() + ")",
                        90)
                .stat(
                        "Stream lag",
                        "How far the slowest change stream is behind.",
                        "s",
                        "max(mongowatch_stream_lag_seconds" + CLUSTER + ")",
                        30)
                .stat(
                        "Blind detectors",
                        "Detectors that lack a source. The agent's page says why.",
                        "short",
                        "sum(" + blind() + ")",
                        1)
                .stat(
                        "Writes not read",
                        "Above zero, a flood is being sampled and counts are estimates.",
                        "percentunit",
                        "1 - min(mongowatch_stream_sample_ratio" + CLUSTER + ")",
                        1)
                .stat(
                        "Critical findings",
                        "Those that are alerting. Unknown unless a watcher reports.",
                        "short",
                        "sum(" + alerting("critical") + ")",
                        1)
                .table(
                        "Findings",
                        "Most urgent first. The id opens the finding on the agent's page. Its figure is in the "
                                + "column of its unit.",
                        List.of(
                                "urgency",
                                "cluster",
                                "kind",
                                "database",
                                "collection",
                                "shard",
                                "culprit",
                                "caused_by",
                                "id",
                                "figure"),
                        new DashboardBuilder.Link("id", "${__data.fields.finding_url:raw}", List.of("finding_url")),
                        figure("Duration", "s", "seconds"),
                        figure("Size", "bytes", "bytes"),
                        figure("Rate", "binBps", "bytes_per_second"),
                        figure("Share", "percentunit", "ratio"),
                        figure("Number", "locale", "count|per_second"))
                .table(
                        "Shards",
                        "One row for each shard. A disk has a time only while it keeps up a pace that fills it.",
                        List.of("cluster", "shard"),
                        null,
                        shard("Write share", "percentunit", "shard_write_share"),
                        shard("Data", "bytes", "shard_bytes"),
                        shard("Chunks", "short", "shard_chunks"),
                        shard("Replication lag", "s", "replication_lag_seconds"),
                        shard("History store", "bytes", "history_store_bytes"),
                        shard("Oplog window", "s", "oplog_window_seconds"),
                        shard("Free disk", "bytes", "disk_free_bytes"),
                        shard("Disk full in", "s", "disk_full_seconds"))
                .graph(
                        "Writes by shard",
                        "Writes read from the change streams.",
                        "wps",
                        "sum by (cluster, shard) (" + writes + ")",
                        List.of("cluster", "shard"))
                .graph(
                        "Busiest collections",
                        "The ten collections with the most writes.",
                        "wps",
                        "topk(10, sum by (cluster, database, collection) (" + writes + "))",
                        List.of("database", "collection"))
                .graph(
                        "Top applications",
                        "How many seconds the operations of each application run in one second.",
                        "short",
                        "topk(10, max by (cluster, app_name) (mongowatch_application_busy_ratio" + CLUSTER + "))",
                        List.of("app_name"));
    }

    private static DashboardBuilder load() {
        String byOperation = "max by (cluster, member, op) (mongowatch_%slatency_seconds" + CLUSTER + ")";
        return new DashboardBuilder("load", "Load")
                .graph(
                        "Load by wait",
                        "The mean number of active operations on all members, by what they wait for.",
                        "short",
                        "sum by (cluster, wait) (max by (cluster, member, wait) (mongowatch_active_operations" + CLUSTER
                                + "))",
                        List.of("cluster", "wait"))
                .graph(
                        "Times the usual latency",
                        "A slowdown begins at three, if usual work is what takes longer.",
                        "short",
                        "topk(20, " + byOperation.formatted("") + " / " + byOperation.formatted("usual_") + ")",
                        List.of("member", "op"));
    }

    /** Prometheus must have kept two weeks for every column to be filled. */
    private static DashboardBuilder growth(DashboardBuilder board) {
        return board.table(
                "Growth against last week",
                "The change of each collection's size in the last seven days, and in the seven before.",
                List.of("cluster", "database", "collection"),
                null,
                new DashboardBuilder.Column("Size", "bytes", size("")),
                new DashboardBuilder.Column("This week", "bytes", size("") + " - " + size(" offset 7d")),
                new DashboardBuilder.Column(
                        "Last week",
                        "bytes",
                        "(" + size(" offset 7d") + " - " + size(" offset 14d") + ") and " + size("")));
    }

    private static String size(String offset) {
        return "sum by (cluster, database, collection) (max by (cluster, database, collection, shard) "
                + "(mongowatch_collection_bytes{"
                + DashboardBuilder.COLLECTION + "}" + offset + "))";
    }

    private static DashboardBuilder fleet() {
        return new DashboardBuilder("fleet", "Fleet")
                .table(
                        "Clusters",
                        "One row for each cluster. Its name opens the overview.",
                        List.of("cluster"),
                        new DashboardBuilder.Link(
                                "cluster",
                                "d/mongowatch-overview?var-cluster=${__value.text:percentencode}"
                                        + "&${datasource:queryparam}",
                                List.of()),
                        new DashboardBuilder.Column("Watched", "bool_yes_no", watched()),
                        new DashboardBuilder.Column("Critical", "short", alerting("critical")),
                        new DashboardBuilder.Column("Warnings", "short", alerting("warning")),
                        new DashboardBuilder.Column("Blind detectors", "short", blind()),
                        new DashboardBuilder.Column("Data age", "s", age()),
                        new DashboardBuilder.Column(
                                "Stream lag", "s", "max by (cluster) (mongowatch_stream_lag_seconds" + CLUSTER + ")"),
                        new DashboardBuilder.Column(
                                "Agents", "short", "count by (cluster) (mongowatch_up" + CLUSTER + ")"),
                        new DashboardBuilder.Column(
                                "Data",
                                "bytes",
                                "sum by (cluster) (max by (cluster, shard) (mongowatch_shard_bytes" + CLUSTER + "))"));
    }

    /**
     * A column has one unit, so each unit has a column. The other findings are NaN there, so that every query gives
     * every row.
     */
    private static DashboardBuilder.Column figure(String heading, String grafanaUnit, String units) {
        String rows = "max by (cluster, kind, database, collection, shard, id, culprit, figure, caused_by, "
                + "finding_url) (mongowatch_finding_detail{"
                + DashboardBuilder.CLUSTER + ", database=~\"$database|\", collection=~\"$collection|\"";
        String ranks = String.join(
                " or on (cluster, id) ",
                ranked("1 critical", "critical", "and"),
                ranked("2 warning", "warning", "and"),
                ranked("3 not alerting", "critical|warning", "unless"),
                ranked("4 info", "info", "unless"));
        return new DashboardBuilder.Column(
                heading,
                grafanaUnit,
                "(" + rows + ", unit=~\"" + units + "\"}) or NaN * " + rows
                        + "})) * on (cluster, id) group_left (urgency) (" + ranks + ")");
    }

    /** One for each finding of some severities. The operator keeps those that are alerting, or those that are not. */
    private static String ranked(String rank, String severities, String operator) {
        return "label_replace(group by (cluster, id) (mongowatch_finding_detail{" + DashboardBuilder.CLUSTER
                + ", severity=~\"" + severities + "\"} " + operator
                + " on (cluster, kind, severity, database, collection, shard) (mongowatch_alert" + CLUSTER
                + " > 0)), \"urgency\", \"" + rank + "\", \"\", \"\")";
    }

    private static String watched() {
        return "(max by (cluster) (mongowatch_up" + CLUSTER
                + " * mongowatch_cluster_role) or max by (cluster) (0 * max_over_time(mongowatch_up" + CLUSTER
                + "[1h])))";
    }

    private static String age() {
        return "time() - max by (cluster) (mongowatch_snapshot_timestamp_seconds" + CLUSTER
                + " and mongowatch_cluster_role == 1)";
    }

    private static String blind() {
        return "sum by (cluster) (min by (cluster, detector) (mongowatch_detector_blind" + CLUSTER + "))";
    }

    private static String alerting(String severity) {
        return "sum by (cluster) (max by (cluster, kind, database, collection, shard) (mongowatch_alert{"
                + DashboardBuilder.CLUSTER + ", severity=\"" + severity + "\"})) or 0 * (" + watched() + " == 1)";
    }

    private static DashboardBuilder.Column shard(String heading, String unit, String metric) {
        return new DashboardBuilder.Column(
                heading, unit, "max by (cluster, shard) (mongowatch_" + metric + CLUSTER + ")");
    }

    private static void graph(DashboardBuilder board, Metric metric) {
        String name = shortName(metric);
        List<String> labels =
                Stream.concat(Stream.of("cluster"), metric.labels().stream()).toList();
        String unit = name.endsWith("bytes_per_second")
                ? "binBps"
                : name.endsWith("bytes")
                        ? "bytes"
                        : name.endsWith("seconds")
                                ? "s"
                                : name.endsWith("ratio") || name.endsWith("share") ? "percentunit" : "short";

        board.graph(
                DashboardBuilder.heading(name.replaceAll("_(bytes_per_second|bytes|seconds|ratio)$", "")),
                metric.help(),
                unit,
                "topk(20, max by (" + String.join(", ", labels) + ") (" + metric.name() + "{"
                        + (labels.contains("collection") ? DashboardBuilder.COLLECTION : DashboardBuilder.CLUSTER)
                        + "}))",
                metric.labels().isEmpty() ? labels : metric.labels());
    }

    private static String shortName(Metric metric) {
        return metric.name().substring("mongowatch_".length());
    }
}
