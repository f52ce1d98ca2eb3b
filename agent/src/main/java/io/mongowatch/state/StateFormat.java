package io.mongowatch.state;

import static java.util.Objects.requireNonNull;

import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Severity;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.ResumePoint;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The state as JSON. A change to what a field means needs a new version, and a reader for this one. */
final class StateFormat {
    static final int VERSION = 1;

    private final Function<String, Key> keys;

    StateFormat(Function<String, Key> keys) {
        this.keys = keys;
    }

    static JsonObject write(SavedState saved) {
        JsonObject streams = new JsonObject();
        saved.bookmarks()
                .streams()
                .forEach((name, point) ->
                        streams.put(name, JsonObject.of("cluster_time", point.clusterTime(), "seen", point.seen())));
        JsonObject sweeps = new JsonObject();
        saved.bookmarks().sweeps().forEach((namespace, key) -> sweeps.put(namespace.toString(), key.json()));
        return JsonObject.of(
                "version",
                VERSION,
                "streams",
                streams,
                "sweeps",
                sweeps,
                "open",
                saved.memory().open().stream().map(StateFormat::write).toList(),
                "resolved",
                saved.memory().resolved().stream().map(StateFormat::write).toList(),
                "documents",
                saved.memory().documents().stream().map(StateFormat::write).toList());
    }

    SavedState read(JsonObject json) {
        Bookmarks bookmarks = Bookmarks.empty();
        JsonObject streams = json.getJsonObject("streams");
        streams.fieldNames()
                .forEach(name -> bookmarks
                        .streams()
                        .put(
                                name,
                                new ResumePoint(
                                        streams.getJsonObject(name).getLong("cluster_time"),
                                        streams.getJsonObject(name).getLong("seen"))));
        json.getJsonObject("sweeps")
                .forEach(sweep ->
                        bookmarks.sweeps().put(Namespace.parse(sweep.getKey()), keys.apply((String) sweep.getValue())));
        return new SavedState(
                bookmarks,
                new EngineCheckpoint(
                        objects(json, "open").map(this::finding).toList(),
                        objects(json, "resolved").map(this::finding).toList(),
                        objects(json, "documents").map(this::document).toList()));
    }

    private static JsonObject write(TrackedDocument document) {
        return JsonObject.of(
                "namespace",
                document.namespace().toString(),
                "key",
                document.key().json(),
                "shard",
                document.shard(),
                "field",
                document.field(),
                "sizes",
                document.sizes().stream()
                        .map(point -> JsonObject.of("at", point.atMillis(), "bytes", point.value()))
                        .toList());
    }

    private TrackedDocument document(JsonObject json) {
        return new TrackedDocument(
                Namespace.parse(text(json, "namespace")),
                keys.apply(text(json, "key")),
                text(json, "shard"),
                text(json, "field"),
                objects(json, "sizes")
                        .map(point -> new Point(point.getLong("at"), point.getDouble("bytes")))
                        .toList(),
                0);
    }

    private static JsonObject write(Finding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        return JsonObject.of(
                        "id",
                        diagnosis.id(),
                        "kind",
                        diagnosis.kind(),
                        "severity",
                        diagnosis.severity().name(),
                        "namespace",
                        Objects.toString(diagnosis.namespace(), ""),
                        "shard",
                        diagnosis.shard(),
                        "summary",
                        diagnosis.summary(),
                        "culprit",
                        diagnosis.culprit())
                .put("confirm", diagnosis.confirm().text())
                .put("confirm_redacted", diagnosis.confirm().redactedText())
                .put("remedy", diagnosis.remedy())
                .put("started_at", finding.startedAt().toString())
                .put("resolved_at", Objects.toString(finding.resolvedAt(), ""))
                .put(
                        "evidence",
                        diagnosis.evidence().entrySet().stream()
                                .map(entry -> write(entry.getValue()).put("name", entry.getKey()))
                                .toList());
    }

    private Finding finding(JsonObject json) {
        Map<String, Evidence> evidence = new LinkedHashMap<>();
        objects(json, "evidence").forEach(item -> evidence.put(text(item, "name"), evidence(item)));
        return new Finding(
                new Diagnosis(
                        text(json, "id"),
                        text(json, "kind"),
                        Severity.valueOf(text(json, "severity")),
                        text(json, "namespace").isEmpty() ? null : Namespace.parse(text(json, "namespace")),
                        text(json, "shard"),
                        text(json, "summary"),
                        text(json, "culprit"),
                        evidence,
                        new Confirm(text(json, "confirm"), text(json, "confirm_redacted")),
                        text(json, "remedy"),
                        null),
                Instant.parse(text(json, "started_at")),
                text(json, "resolved_at").isEmpty() ? null : Instant.parse(text(json, "resolved_at")),
                null);
    }

    private static JsonObject write(Evidence evidence) {
        if (evidence instanceof Evidence.Amount amount) {
            return JsonObject.of(
                    "type",
                    "amount",
                    "value",
                    amount.value(),
                    "unit",
                    amount.unit().name());
        }
        if (evidence instanceof Evidence.Table table) {
            return JsonObject.of(
                    "type", "table", "value", table.rows(), "unit", table.unit().name());
        }
        if (evidence instanceof Evidence.Flag flag) {
            return JsonObject.of("type", "flag", "value", flag.value());
        }
        if (evidence instanceof Evidence.Fields fields) {
            return JsonObject.of("type", "fields", "value", fields.paths());
        }
        return JsonObject.of(
                "type",
                evidence instanceof Evidence.KeyJson ? "key" : evidence instanceof Evidence.Field ? "field" : "text",
                "value",
                evidence.text());
    }

    private Evidence evidence(JsonObject json) {
        return switch (text(json, "type")) {
            case "amount" -> new Evidence.Amount(json.getDouble("value"), Unit.valueOf(text(json, "unit")));
            case "table" ->
                new Evidence.Table(
                        new TreeMap<>(json.getJsonObject("value").fieldNames().stream()
                                .collect(Collectors.toMap(name -> name, json.getJsonObject("value")::getDouble))),
                        Unit.valueOf(text(json, "unit")));
            case "flag" -> new Evidence.Flag(json.getBoolean("value"));
            case "fields" ->
                new Evidence.Fields(json.getJsonArray("value").stream()
                        .map(String.class::cast)
                        .toList());
            case "key" -> new Evidence.KeyJson(keys.apply(text(json, "value")).json());
            case "field" -> new Evidence.Field(text(json, "value"));
            default -> new Evidence.Text(text(json, "value"));
        };
    }

    private static String text(JsonObject json, String name) {
        return requireNonNull(json.getString(name));
    }

    private static Stream<JsonObject> objects(JsonObject json, String name) {
        return json.getJsonArray(name).stream().map(JsonObject.class::cast);
    }
}
