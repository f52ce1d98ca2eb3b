package io.mongowatch.engine.run;

import io.mongowatch.detect.OpenFindings;
import io.mongowatch.engine.EngineContext;
import io.mongowatch.engine.lifecycle.FindingLifecycle;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Subject;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** One detector's open findings as they stood at one moment, and those that it has said are over since. */
final class FindingsOfKind implements OpenFindings {
    private final FindingLifecycle lifecycle;
    private final EngineContext context;
    private final Map<String, OpenFinding> byId;
    private final Set<Subject> subjects;
    private final Set<String> cleared = new HashSet<>();

    FindingsOfKind(String kind, FindingLifecycle lifecycle, EngineContext context) {
        this.lifecycle = lifecycle;
        this.context = context;
        byId = lifecycle.openOfKind(kind);
        subjects = byId.values().stream().map(OpenFinding::subject).collect(Collectors.toSet());
    }

    @Override
    public Collection<OpenFinding> all() {
        return byId.values();
    }

    @Override
    public Optional<OpenFinding> find(FindingId id) {
        return byId.isEmpty() ? Optional.empty() : Optional.ofNullable(byId.get(id.text()));
    }

    boolean includes(Diagnosis diagnosis) {
        return byId.containsKey(diagnosis.id());
    }

    boolean concern(Subject subject) {
        return subjects.contains(subject);
    }

    @Override
    public boolean isReportedAs(String kind, Namespace namespace) {
        return lifecycle.openOfKind(kind).values().stream()
                .anyMatch(finding -> namespace.equals(finding.diagnosis().namespace()));
    }

    @Override
    public void clear(OpenFinding finding) {
        cleared.add(finding.diagnosis().id());
    }

    boolean wasCleared(OpenFinding finding) {
        return cleared.contains(finding.diagnosis().id());
    }

    @Override
    public void conclude(Diagnosis last) {
        lifecycle.conclude(context.shown(last));
    }
}
