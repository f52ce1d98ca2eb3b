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
import java.util.TreeMap;

/** The findings that make one alert: those of one kind and severity in one place. The worst that is alerting speaks for them. */
record AlertGroup(Finding worst, int count, int alerting) {
    static final List<String> LABELS = List.of("kind", "severity", "database", "collection", "shard");

    /** None until the role is decided: another agent may have seen the end of the findings that this one restored. */
    static List<AlertGroup> of(Snapshot snapshot) {
        List<Finding> findings = snapshot.role().equals(Role.UNDECIDED) ? List.of() : snapshot.findings();
        Map<List<String>, AlertGroup> incidents = new LinkedHashMap<>();
        findings.stream()
                .map(finding -> new AlertGroup(finding, 1, finding.alerting().on() ? 1 : 0))
                .forEach(each -> incidents.merge(each.labels(), each, AlertGroup::and));
        return List.copyOf(incidents.values());
    }

    private AlertGroup and(AlertGroup milder) {
        return new AlertGroup(
                alerting == 0 && milder.alerting > 0 ? milder.worst : worst,
                count + milder.count,
                alerting + milder.alerting);
    }

    /** The labels of its alert: the usual ones and the user's. */
    Map<String, String> alertLabels(String cluster) {
        Map<String, String> all = new TreeMap<>(worst.alerting().labels());
        all.put("cluster", cluster);
        List<String> values = labels();
        for (int i = 0; i < LABELS.size(); i++) {
            all.put(LABELS.get(i), values.get(i));
        }
        return all;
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
