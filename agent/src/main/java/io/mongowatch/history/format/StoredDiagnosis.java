package io.mongowatch.history.format;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Course;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Key;
import io.mongowatch.model.Severity;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A diagnosis, with the start and end of its episode. An empty text stands for none.
 *
 * @param headline where it is missing, the first amount in the evidence takes its place
 */
public record StoredDiagnosis(
        String id,
        String kind,
        Severity severity,
        String namespace,
        String shard,
        String summary,
        String culprit,
        String confirm,
        String confirmRedacted,
        String remedy,
        String startedAt,
        String resolvedAt,
        List<StoredEvidence> evidence,
        @JsonSetter(nulls = Nulls.SET) @Nullable String headline) {

    static StoredDiagnosis of(Finding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        return new StoredDiagnosis(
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
                        .map(entry -> StoredEvidence.of(entry.getKey(), entry.getValue()))
                        .toList(),
                diagnosis.headline());
    }

    public Diagnosis toDiagnosis(Function<String, Key> keys, @Nullable Chart chart, Course course) {
        Map<String, Evidence> read = new LinkedHashMap<>();
        evidence.forEach(item -> read.put(item.name(), item.toEvidence(keys)));
        String firstAmount = evidence.stream()
                .filter(StoredEvidence.Amount.class::isInstance)
                .map(StoredEvidence::name)
                .findFirst()
                .orElse("");
        return new Diagnosis(
                id,
                kind,
                severity,
                StoredValues.namespace(namespace),
                shard,
                summary,
                culprit,
                read,
                requireNonNullElse(headline, firstAmount),
                new Confirm(confirm, confirmRedacted),
                remedy,
                chart,
                course);
    }
}
