package io.mongowatch.detect;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Subject;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * A detector's open findings, muted or not. Most rules never look: a {@code Condition} eases a limit for an open
 * finding, and the spec's {@link Resumption} sees it through a restart.
 */
public interface OpenFindings {
    Collection<OpenFinding> all();

    Optional<OpenFinding> find(FindingId id);

    default List<OpenFinding> of(Subject subject) {
        return all().stream()
                .filter(finding -> finding.subject().equals(subject))
                .toList();
    }

    /** What an open finding last said, for a rule that carries a name or a figure forward. */
    default Optional<Diagnosis> lastSaid(FindingId id) {
        return find(id).map(OpenFinding::diagnosis);
    }

    /** A rule that cannot see what made a finding critical should not fire it as a warning. */
    default boolean isCritical(FindingId id) {
        return lastSaid(id).filter(said -> said.severity() == Severity.CRITICAL).isPresent();
    }

    /** Whether another detector already reports a collection, so that one cause need not be two findings. */
    boolean isReportedAs(String kind, Namespace namespace);

    /** For a doubt that is too slight to report, but that keeps an open finding from being called over. */
    default Verdict keepOpen(FindingId id, Verdict doubt) {
        return find(id).isPresent() ? doubt : Verdict.CLEAR;
    }

    /** Says that one finding is over, although another part of its subject may be unknown. */
    void clear(OpenFinding finding);

    default void clear(FindingId id) {
        find(id).ifPresent(this::clear);
    }

    /** Passes on the verdict on one of a subject's several findings. If clear, no doubt about the others holds it. */
    default Verdict apart(FindingId id, Verdict verdict) {
        if (verdict.equals(Verdict.CLEAR)) {
            clear(id);
        }
        return verdict;
    }

    /** Ends a finding at once, with a last diagnosis that gives the outcome. It is for a certain end, as a commit. */
    void conclude(Diagnosis last);
}
