package io.mongowatch.output;

import io.mongowatch.engine.Snapshot;
import io.mongowatch.model.CheckStatus;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;

/** The state of the agent and the cluster as the API gives it. */
public final class StatusJson {
    private StatusJson() {}

    public static JsonObject of(Snapshot snapshot, FindingJson findings, Instant now) {
        return FindingJson.present(new JsonObject()
                .put("cluster", snapshot.cluster())
                .put("up", snapshot.up())
                .put("role", snapshot.role().label())
                .put("watcher", snapshot.role().watcher())
                .put("updated_at", snapshot.at().toString())
                .put("age_seconds", Duration.between(snapshot.at(), now).toMillis() / 1000.0)
                .put("topology", snapshot.topology().kind().label())
                .put("server_version", snapshot.topology().version())
                .put("sources", rows(snapshot.sources(), StatusJson::verdict))
                .put("detectors", rows(snapshot.detectors(), StatusJson::verdict))
                .put(
                        "coverage",
                        rows(
                                snapshot.coverage(),
                                covered -> JsonObject.of(
                                        "activity",
                                        covered.activity(),
                                        "done",
                                        covered.done(),
                                        "total",
                                        covered.total())))
                .put(
                        "streams",
                        rows(
                                snapshot.streams(),
                                stream -> JsonObject.of(
                                        "name",
                                        stream.name(),
                                        "lag_seconds",
                                        stream.lagSeconds(),
                                        "sample_ratio",
                                        stream.sampleRatio(),
                                        "healthy",
                                        stream.healthy())))
                .put(
                        "shards",
                        rows(
                                snapshot.shards(),
                                shard -> JsonObject.of(
                                        "name",
                                        shard.name(),
                                        "write_share",
                                        shard.writeShare(),
                                        "size_bytes",
                                        shard.sizeBytes(),
                                        "lag_seconds",
                                        shard.lagSeconds(),
                                        "history_store_bytes",
                                        shard.historyStoreBytes(),
                                        "oplog_window_seconds",
                                        shard.oplogWindowSeconds())))
                .put(
                        "busiest_collections",
                        rows(
                                snapshot.busiest(),
                                row -> JsonObject.of(
                                        "namespace",
                                        row.namespace().toString(),
                                        "writes_per_second",
                                        row.writesPerSecond(),
                                        "size_bytes",
                                        row.sizeBytes())))
                .put(
                        "growing_documents",
                        rows(
                                snapshot.documents(),
                                row -> JsonObject.of(
                                        "namespace",
                                        row.namespace().toString(),
                                        "key",
                                        row.key(),
                                        "field",
                                        row.field(),
                                        "size_bytes",
                                        row.sizeBytes(),
                                        "growth_bytes_per_second",
                                        row.growthBytesPerSecond())))
                .put("muted", findings.of(snapshot.cluster(), snapshot.muted()))
                .put("resolved", findings.of(snapshot.cluster(), snapshot.resolved())));
    }

    private static JsonObject verdict(CheckStatus verdict) {
        return JsonObject.of(
                "name",
                verdict.name(),
                "verdict",
                verdict.label(),
                "state",
                verdict.state().label(),
                "reason",
                verdict.reason());
    }

    private static <T> List<JsonObject> rows(List<T> rows, Function<T, JsonObject> row) {
        return rows.stream().map(row).map(FindingJson::present).toList();
    }
}
