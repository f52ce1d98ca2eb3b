package io.mongowatch.output;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A finding as the API gives it. */
public final class FindingJson {
    private final Links links;
    private final Map<String, String> titles = new HashMap<>();

    public FindingJson(Links links, List<DetectorSpec> specs) {
        this.links = links;
        specs.forEach(spec -> titles.put(spec.kind(), spec.title()));
    }

    public List<JsonObject> of(String cluster, List<Finding> findings) {
        return findings.stream().map(finding -> of(cluster, finding)).toList();
    }

    private JsonObject of(String cluster, Finding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        JsonObject evidence = new JsonObject();
        JsonObject texts = new JsonObject();
        diagnosis.evidence().forEach((name, value) -> {
            evidence.put(name, value(value));
            texts.put(name, value.text());
        });
        Finding.Cause cause = finding.cause();
        return present(new JsonObject()
                .put("id", finding.id())
                .put("kind", finding.kind())
                .put("title", titles.get(finding.kind()))
                .put("severity", finding.severity().label())
                .put("cluster", cluster)
                .put("namespace", Objects.toString(diagnosis.namespace(), ""))
                .put("shard", diagnosis.shard())
                .put("started_at", finding.startedAt().toString())
                .put("resolved_at", Objects.toString(finding.resolvedAt(), ""))
                .put("summary", diagnosis.summary())
                .put("culprit", diagnosis.culprit())
                .put("evidence", evidence)
                .put("evidence_text", texts)
                .put(
                        "caused_by",
                        cause == null
                                ? null
                                : JsonObject.of(
                                        "id",
                                        cause.id(),
                                        "kind",
                                        cause.kind(),
                                        "confidence",
                                        cause.confidence().label(),
                                        "basis",
                                        cause.basis()))
                .put("confirm", diagnosis.confirm().text())
                .put("remedy", diagnosis.remedy())
                .put("url", links.page(finding))
                .put("runbook_url", links.runbook(finding))
                .put("chart", chart(diagnosis.chart())));
    }

    /** Leaves out what does not apply or is unknown. */
    static JsonObject present(JsonObject json) {
        json.getMap()
                .values()
                .removeIf(value -> value == null
                        || "".equals(value)
                        || (value instanceof Double number && !Double.isFinite(number)));
        return json;
    }

    private static Object value(Evidence evidence) {
        if (evidence instanceof Evidence.Amount amount) {
            return number(amount.value());
        }
        if (evidence instanceof Evidence.Table table) {
            return numbers(table.rows());
        }
        if (evidence instanceof Evidence.Flag flag) {
            return flag.value();
        }
        if (evidence instanceof Evidence.Fields fields) {
            return fields.paths();
        }
        return evidence instanceof Evidence.KeyJson ? new JsonObject(evidence.text()) : evidence.text();
    }

    /** Whole where a fraction would be noise. */
    static Object number(double value) {
        if (!Double.isFinite(value)) {
            return value;
        }
        if (Math.abs(value) >= 1000 || value == Math.rint(value)) {
            return Math.round(value);
        }
        return Math.rint(value * 1e4) / 1e4;
    }

    private static JsonObject numbers(Map<String, Double> values) {
        JsonObject json = new JsonObject();
        values.forEach((name, value) -> json.put(name, number(value)));
        return present(json);
    }

    private static @Nullable JsonObject chart(@Nullable Chart chart) {
        if (chart instanceof Chart.Series series) {
            return present(JsonObject.of(
                    "type",
                    "series",
                    "title",
                    series.title(),
                    "unit",
                    series.unit().label(),
                    "points",
                    series.points().stream()
                            .map(point -> List.of(point.atMillis() / 1000.0, number(point.value())))
                            .toList(),
                    "limit",
                    series.limit(),
                    "slope",
                    series.slopePerSecond()));
        }
        if (chart instanceof Chart.Bars bars) {
            return present(JsonObject.of(
                    "type",
                    "bars",
                    "title",
                    bars.title(),
                    "unit",
                    bars.unit().label(),
                    "values",
                    numbers(bars.values()),
                    "reference",
                    bars.reference()));
        }
        return chart instanceof Chart.Phases phases
                ? JsonObject.of(
                        "type",
                        "phases",
                        "title",
                        phases.title(),
                        "phases",
                        phases.phases(),
                        "current",
                        phases.current(),
                        "progress",
                        phases.progress())
                : null;
    }
}
