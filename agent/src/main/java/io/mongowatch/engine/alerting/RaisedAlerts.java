package io.mongowatch.engine.alerting;

import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Alerting.Raised;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides which alerts stay open for a finding. A pager takes the end of an alert for the end of the fault, so one that
 * the user quietens is held. Alertmanager notifies of no alert twice before its repeat interval, so a finding that must
 * notify where an alert is held, be it its own or a neighbour's, gets a second alert.
 */
final class RaisedAlerts {
    /** Past this, a finding that keeps changing between quiet and loud takes its last alert up again. */
    private static final int MAX_RENEWAL = 9;

    private final Set<Held> held;

    /** The labels of an alert that is held. */
    private record Held(String kind, @Nullable Namespace namespace, String shard, Severity severity, int renewal) {
        static Held of(Finding finding, Severity severity, int renewal) {
            Diagnosis diagnosis = finding.diagnosis();
            return new Held(diagnosis.kind(), diagnosis.namespace(), diagnosis.shard(), severity, renewal);
        }
    }

    /** Takes the open findings with the last round's decisions. */
    RaisedAlerts(List<Finding> open) {
        held = open.stream()
                .flatMap(finding -> finding.alerting().held().stream()
                        .map(alert -> Held.of(finding, alert.severity(), alert.renewal())))
                .collect(Collectors.toSet());
    }

    /**
     * The alerts after a round.
     *
     * @param before the finding with the last round's decision
     * @param on whether it notifies now
     * @param quietened whether a mute, an excuse or a setting is the reason that it does not
     */
    List<Raised> next(Finding before, boolean on, boolean quietened) {
        Alerting last = before.alerting();
        if (on) {
            return sounding(before);
        }
        if (!quietened) {
            return before.severity() == Severity.INFO ? List.of() : last.held();
        }
        // A stored finding may say only that it was alerting.
        List<Raised> open =
                last.on() && last.raised().isEmpty() ? List.of(new Raised(before.severity(), 0, false)) : last.raised();
        return open.stream()
                .map(alert -> new Raised(alert.severity(), alert.renewal(), true))
                .toList();
    }

    private List<Raised> sounding(Finding finding) {
        Alerting last = finding.alerting();
        Severity severity = finding.severity();
        if (last.raised().contains(new Raised(severity, last.renewal(), false))) {
            return last.raised();
        }
        // Behind a mute, an earlier agent may have left an alert of which this one does not know.
        int renewal = last.outgrown() == null ? 0 : 1;
        while (renewal < MAX_RENEWAL && held.contains(Held.of(finding, severity, renewal))) {
            renewal++;
        }
        List<Raised> alerts = new ArrayList<>(last.held());
        alerts.remove(new Raised(severity, renewal, true));
        alerts.add(new Raised(severity, renewal, false));
        return List.copyOf(alerts);
    }
}
