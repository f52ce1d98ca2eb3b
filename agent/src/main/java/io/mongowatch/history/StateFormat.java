package io.mongowatch.history;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.StateJson.AmountJson;
import io.mongowatch.history.StateJson.DocumentJson;
import io.mongowatch.history.StateJson.EvidenceJson;
import io.mongowatch.history.StateJson.FieldJson;
import io.mongowatch.history.StateJson.FieldsJson;
import io.mongowatch.history.StateJson.FlagJson;
import io.mongowatch.history.StateJson.KeyJson;
import io.mongowatch.history.StateJson.SizeJson;
import io.mongowatch.history.StateJson.StreamJson;
import io.mongowatch.history.StateJson.TableJson;
import io.mongowatch.history.StateJson.TextJson;
import io.mongowatch.json.Json;
import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.ResumePoint;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;

/** Turns the state into JSON and back. A change to what a field means needs a new version, and a reader for this one. */
final class StateFormat {
    static final int VERSION = 1;

    private final Function<String, Key> keys;

    StateFormat(Function<String, Key> keys) {
        this.keys = keys;
    }

    static int versionOf(String text) {
        return Json.read(text, StateJson.Header.class).version();
    }

    static String write(SavedState saved) {
        Map<String, StreamJson> streams = new TreeMap<>();
        saved.bookmarks()
                .streams()
                .forEach((name, point) -> streams.put(name, new StreamJson(point.clusterTime(), point.seen())));
        Map<String, String> sweeps = new TreeMap<>();
        saved.bookmarks().sweeps().forEach((namespace, key) -> sweeps.put(namespace.toString(), key.json()));
        return Json.write(new StateJson(
                VERSION,
                streams,
                sweeps,
                saved.memory().open().stream().map(StateFormat::json).toList(),
                saved.memory().resolved().stream().map(StateFormat::json).toList(),
                saved.memory().documents().stream().map(StateFormat::json).toList()));
    }

    SavedState read(String text) {
        StateJson json = Json.read(text, StateJson.class);
        Bookmarks bookmarks = Bookmarks.empty();
        json.streams()
                .forEach((name, point) ->
                        bookmarks.streams().put(name, new ResumePoint(point.clusterTime(), point.seen())));
        json.sweeps().forEach((namespace, key) -> bookmarks.sweeps().put(Namespace.parse(namespace), keys.apply(key)));
        return new SavedState(
                bookmarks,
                new EngineCheckpoint(
                        json.open().stream().map(this::finding).toList(),
                        json.resolved().stream().map(this::finding).toList(),
                        json.documents().stream().map(this::document).toList()));
    }

    private static DocumentJson json(TrackedDocument document) {
        List<SizeJson> sizes = document.sizes().stream()
                .map(point -> new SizeJson(point.atMillis(), point.value()))
                .toList();
        return new DocumentJson(
                document.namespace().toString(), document.key().json(), document.shard(), document.field(), sizes);
    }

    private TrackedDocument document(DocumentJson json) {
        List<Point> sizes = json.sizes().stream()
                .map(size -> new Point(size.at(), size.bytes()))
                .toList();
        return new TrackedDocument(
                Namespace.parse(json.namespace()), keys.apply(json.key()), json.shard(), json.field(), sizes, 0);
    }

    private static StateJson.FindingJson json(Finding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        return new StateJson.FindingJson(
                diagnosis.id(),
                diagnosis.kind(),
                diagnosis.severity(),
                Objects.toString(diagnosis.namespace(), ""),
                diagnosis.shard(),
                diagnosis.summary(),
                diagnosis.culprit(),
                diagnosis.confirm().text(),
                diagnosis.confirm().redactedText(),
                diagnosis.remedy(),
                finding.startedAt().toString(),
                Objects.toString(finding.resolvedAt(), ""),
                diagnosis.evidence().entrySet().stream()
                        .map(entry -> json(entry.getKey(), entry.getValue()))
                        .toList(),
                diagnosis.headline());
    }

    private Finding finding(StateJson.FindingJson json) {
        Map<String, Evidence> evidence = new LinkedHashMap<>();
        json.evidence().forEach(item -> evidence.put(item.name(), evidence(item)));
        String firstAmount = json.evidence().stream()
                .filter(AmountJson.class::isInstance)
                .map(EvidenceJson::name)
                .findFirst()
                .orElse("");
        return new Finding(
                new Diagnosis(
                        json.id(),
                        json.kind(),
                        json.severity(),
                        json.namespace().isEmpty() ? null : Namespace.parse(json.namespace()),
                        json.shard(),
                        json.summary(),
                        json.culprit(),
                        evidence,
                        requireNonNullElse(json.headline(), firstAmount),
                        new Confirm(json.confirm(), json.confirmRedacted()),
                        json.remedy(),
                        null),
                Instant.parse(json.startedAt()),
                json.resolvedAt().isEmpty() ? null : Instant.parse(json.resolvedAt()),
                null);
    }

    private static EvidenceJson json(String name, Evidence evidence) {
        if (evidence instanceof Evidence.Amount amount) {
            return new AmountJson(amount.value(), amount.unit(), name);
        }
        if (evidence instanceof Evidence.Table table) {
            return new TableJson(table.rows(), table.unit(), name);
        }
        if (evidence instanceof Evidence.Flag flag) {
            return new FlagJson(flag.value(), name);
        }
        if (evidence instanceof Evidence.Fields fields) {
            return new FieldsJson(fields.paths(), name);
        }
        if (evidence instanceof Evidence.KeyJson) {
            return new KeyJson(evidence.text(), name);
        }
        return evidence instanceof Evidence.Field
                ? new FieldJson(evidence.text(), name)
                : new TextJson(evidence.text(), name);
    }

    private Evidence evidence(EvidenceJson json) {
        if (json instanceof AmountJson amount) {
            return new Evidence.Amount(amount.value(), amount.unit());
        }
        if (json instanceof TableJson table) {
            return new Evidence.Table(new TreeMap<>(table.value()), table.unit());
        }
        if (json instanceof FlagJson flag) {
            return new Evidence.Flag(flag.value());
        }
        if (json instanceof FieldsJson fields) {
            return new Evidence.Fields(List.copyOf(fields.value()));
        }
        if (json instanceof KeyJson key) {
            return new Evidence.KeyJson(keys.apply(key.value()));
        }
        return json instanceof FieldJson field
                ? new Evidence.Field(field.value())
                : new Evidence.Text(((TextJson) json).value());
    }
}
