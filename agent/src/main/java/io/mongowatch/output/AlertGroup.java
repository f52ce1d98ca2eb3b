package io.mongowatch.output;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.engine.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The findings that make one alert: those of one kind and severity in one place. The worst speaks for them. */
record AlertGroup(Finding worst, int count) {
    static final List<String> LABELS = List.of("kind", "severity", "database", "collection", "shard");

    /** None until the role is decided: another agent may have seen the end of the findings that this one restored. */
    static List<AlertGroup> of(Snapshot snapshot) {
        List<Finding> findings = snapshot.role().equals(Role.UNDECIDED) ? List.of() : snapshot.findings();
        Map<List<String>, AlertGroup> incidents = new LinkedHashMap<>();
        findings.stream()
                .map(finding -> new AlertGroup(finding, 1))
                .forEach(each -> incidents.merge(
                        each.labels(), each, (first, next) -> new AlertGroup(first.worst(), first.count() + 1)));
        return List.copyOf(incidents.values());
    }

    List<String> labels() {
        Diagnosis diagnosis = worst.diagnosis();
        Namespace namespace = requireNonNullElse(diagnosis.namespace(), new Namespace("", ""));
        return List.of(
                diagnosis.kind(),
                diagnosis.severity().label(),
                namespace.database(),
                namespace.collection(),
                diagnosis.shard());
    }

    /** The kind of finding that likely explains this one, or empty. */
    String causedBy() {
        return worst.cause() != null && worst.cause().confidence() == Finding.Confidence.LIKELY
                ? worst.cause().kind()
                : "";
    }
}
