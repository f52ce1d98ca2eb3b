package io.mongowatch.history;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Course;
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
import io.mongowatch.history.StateJson.QueryJson;
import io.mongowatch.history.StateJson.SizeJson;
import io.mongowatch.history.StateJson.TableJson;
import io.mongowatch.history.StateJson.TextJson;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.collection.TrackedDocument;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns diagnoses and documents into their stored JSON and back. The history shares these layouts with {@code state.json}. */
final class FindingFormat {

    private final Function<String, Key> keys;

    FindingFormat(Function<String, Key> keys) {
        this.keys = keys;
    }

    Key key(String json) {
        return keys.apply(json);
    }

    static DocumentJson json(TrackedDocument document) {
        List<SizeJson> sizes = document.sizes().stream()
                .map(point -> new SizeJson(point.atMillis(), point.value()))
                .toList();
        return new DocumentJson(
                document.namespace().toString(), document.key().json(), document.shard(), document.field(), sizes);
    }

    TrackedDocument document(DocumentJson json) {
        List<Point> sizes = json.sizes().stream()
                .map(size -> new Point(size.at(), size.bytes()))
                .toList();
        return new TrackedDocument(
                Namespace.parse(json.namespace()), keys.apply(json.key()), json.shard(), json.field(), sizes, 0);
    }

    static StateJson.FindingJson json(Finding finding) {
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

    Diagnosis diagnosis(StateJson.FindingJson json, @Nullable Chart chart, Course course) {
        Map<String, Evidence> evidence = new LinkedHashMap<>();
        json.evidence().forEach(item -> evidence.put(item.name(), evidence(item)));
        String firstAmount = json.evidence().stream()
                .filter(AmountJson.class::isInstance)
                .map(EvidenceJson::name)
                .findFirst()
                .orElse("");
        return new Diagnosis(
                json.id(),
                json.kind(),
                json.severity(),
                StoredValues.namespace(json.namespace()),
                json.shard(),
                json.summary(),
                json.culprit(),
                evidence,
                requireNonNullElse(json.headline(), firstAmount),
                new Confirm(json.confirm(), json.confirmRedacted()),
                json.remedy(),
                chart,
                course);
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
        if (evidence instanceof Evidence.Query) {
            return new QueryJson(evidence.text(), name);
        }
        // The format has no kind for an index's name, and a path is redacted at least as much.
        return evidence instanceof Evidence.Field || evidence instanceof Evidence.IndexName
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
        if (json instanceof QueryJson query) {
            return new Evidence.Query(query.value());
        }
        return json instanceof FieldJson field
                ? new Evidence.Field(field.value())
                : new Evidence.Text(((TextJson) json).value());
    }
}
