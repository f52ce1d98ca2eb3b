package io.mongowatch.output.alert;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import io.mongowatch.model.Severity;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The findings that make one alert: those of one kind and severity in one place. The worst that is alerting speaks for
 * them.
 *
 * @param severity that of the alert, which for a held one is what the finding had when it was quietened
 * @param renewal see {@link Alerting.Raised}
 * @param presumed whether the findings are muted and have no alert, unless an earlier agent opened one
 */
public record AlertGroup(Finding worst, Severity severity, int renewal, int count, int alerting, boolean presumed) {
    public static final List<String> LABELS = List.of("kind", "severity", "database", "collection", "shard");

    /** The findings that show, whether or not they alert. */
    public static List<AlertGroup> of(Snapshot snapshot) {
        return merged(snapshot, snapshot.findings().stream().map(finding -> alone(finding, 0)));
    }

    /** The alerts that are open. One in which no finding is alerting is only held. */
    static List<AlertGroup> alertsOf(Snapshot snapshot) {
        Stream<AlertGroup> sounding = snapshot.findings().stream()
                .filter(finding -> finding.alerting().on())
                .map(finding -> alone(finding, finding.alerting().renewal()));
        Stream<AlertGroup> held = Stream.concat(snapshot.findings().stream(), snapshot.muted().stream())
                .flatMap(finding -> finding.alerting().held().stream()
                        .map(alert -> new AlertGroup(finding, alert.severity(), alert.renewal(), 1, 0, false)));
        return merged(snapshot, Stream.concat(sounding, held));
    }

    /** A restart without state, or a takeover, leaves the agent unaware of an alert that was open before a mute. */
    static List<AlertGroup> presumedOf(Snapshot snapshot) {
        return merged(
                snapshot,
                snapshot.muted().stream()
                        .filter(finding -> !finding.alerting().hasAlert() && finding.severity() != Severity.INFO)
                        .map(finding -> new AlertGroup(finding, finding.severity(), 0, 1, 0, true)));
    }

    private static AlertGroup alone(Finding finding, int renewal) {
        return new AlertGroup(
                finding, finding.severity(), renewal, 1, finding.alerting().on() ? 1 : 0, false);
    }

    /** None until the role is decided: another agent may have seen the end of the findings that this one restored. */
    private static List<AlertGroup> merged(Snapshot snapshot, Stream<AlertGroup> each) {
        Map<List<Object>, AlertGroup> incidents = new LinkedHashMap<>();
        if (!snapshot.role().equals(Role.UNDECIDED)) {
            each.forEach(group -> incidents.merge(group.identity(), group, AlertGroup::and));
        }
        return List.copyOf(incidents.values());
    }

    private AlertGroup and(AlertGroup milder) {
        return new AlertGroup(
                alerting == 0 && milder.alerting > 0 ? milder.worst : worst,
                severity,
                renewal,
                count + milder.count,
                alerting + milder.alerting,
                presumed);
    }

    List<Object> identity() {
        return List.of(labels(), renewal);
    }

    boolean isHeld() {
        return alerting == 0;
    }

    /** The labels of its alert: the usual ones and the user's. */
    public Map<String, String> alertLabels(String cluster) {
        Map<String, String> all = new TreeMap<>(worst.alerting().labels());
        all.put("cluster", cluster);
        List<String> values = labels();
        for (int i = 0; i < LABELS.size(); i++) {
            all.put(LABELS.get(i), values.get(i));
        }
        if (renewal > 0) {
            all.put(AlertSettings.RENEWAL, String.valueOf(renewal));
        }
        return all;
    }

    public List<String> labels() {
        Diagnosis diagnosis = worst.diagnosis();
        Namespace namespace = requireNonNullElse(diagnosis.namespace(), new Namespace("", ""));
        return List.of(
                diagnosis.kind(), severity.label(), namespace.database(), namespace.collection(), diagnosis.shard());
    }

    /** The kind of finding that likely explains this one, or empty. */
    public String causedBy() {
        return worst.cause() != null && worst.cause().confidence() == Finding.Confidence.LIKELY
                ? worst.cause().kind()
                : "";
    }
}
