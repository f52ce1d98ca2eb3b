package io.mongowatch.output;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static java.time.Duration.ofMinutes;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Role;
import io.mongowatch.model.Severity;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The alerts that a snapshot calls for, with the labels that the Prometheus rules would give them. */
final class Alerts {
    private static final double STALLED_SECONDS = 60;

    private final Links links;
    private final Map<Map<String, String>, Long> sinceMillis = new HashMap<>();

    record Alert(Map<String, String> labels, Map<String, String> annotations, Instant startsAt) {}

    Alerts(Links links) {
        this.links = links;
    }

    List<Alert> of(Snapshot snapshot) {
        List<Alert> alerts = new ArrayList<>();
        AlertGroup.of(snapshot).stream()
                .filter(incident -> incident.alerting() > 0)
                .forEach(incident -> alerts.add(of(snapshot.cluster(), incident)));
        Map<Alert, Duration> troubles = new LinkedHashMap<>();
        if (!snapshot.up()) {
            // A standby knows only that its own router is away. If the cluster is, the watcher says so.
            boolean standby = !snapshot.role().watching() && !snapshot.role().equals(Role.UNDECIDED);
            troubles.put(
                    health(
                            snapshot,
                            "MongowatchDatabaseUnreachable",
                            standby ? WARNING : CRITICAL,
                            Map.of(),
                            "mongowatch cannot reach " + snapshot.cluster() + "."),
                    ofMinutes(2));
        } else {
            snapshot.streams().stream()
                    .filter(stream -> stream.lagSeconds() > STALLED_SECONDS)
                    .map(stream -> stream.name().split("/")[0])
                    .forEach(shard -> troubles.put(
                            health(
                                    snapshot,
                                    "MongowatchStreamStalled",
                                    WARNING,
                                    Map.of("shard", shard),
                                    "The change stream of " + shard + " in " + snapshot.cluster()
                                            + " is more than a minute behind."),
                            ofMinutes(5)));
            if (snapshot.detectors().stream().anyMatch(CheckStatus::isBlind)) {
                troubles.put(
                        health(
                                snapshot,
                                "MongowatchDetectorBlind",
                                WARNING,
                                Map.of(),
                                "Some detectors cannot see " + snapshot.cluster() + "."),
                        ofMinutes(15));
            }
        }
        sinceMillis
                .keySet()
                .retainAll(troubles.keySet().stream().map(Alert::labels).toList());
        troubles.forEach((alert, wait) -> {
            long lastedMillis = snapshot.monotonicMillis()
                    - sinceMillis.computeIfAbsent(alert.labels(), unused -> snapshot.monotonicMillis());
            if (lastedMillis > wait.toMillis()) {
                alerts.add(new Alert(
                        alert.labels(), alert.annotations(), snapshot.at().minusMillis(lastedMillis)));
            }
        });
        return alerts;
    }

    private Alert of(String cluster, AlertGroup incident) {
        Finding worst = incident.worst();
        Map<String, String> labels = incident.alertLabels(cluster);
        labels.put("alertname", DetectorSpec.alertName(worst.kind()));
        labels.values().removeIf(String::isEmpty);
        String description = worst.summary()
                + (incident.alerting() > 1 ? " There are " + incident.alerting() + " such findings." : "")
                + (incident.causedBy().isEmpty() ? "" : " Likely cause: " + incident.causedBy() + ".");
        return new Alert(
                labels,
                Map.of(
                        "summary",
                        cluster + ": " + worst.summary(),
                        "description",
                        description + " " + worst.diagnosis().remedy(),
                        "finding_url",
                        links.page(worst),
                        "runbook_url",
                        links.runbook(worst),
                        "dashboard_url",
                        links.dashboard(cluster, worst)),
                worst.startedAt());
    }

    private Alert health(Snapshot snapshot, String name, Severity severity, Map<String, String> more, String summary) {
        Map<String, String> labels = new TreeMap<>(more);
        labels.putAll(Map.of("alertname", name, "cluster", snapshot.cluster(), "severity", severity.label()));
        return new Alert(labels, Map.of("summary", summary, "runbook_url", links.runbook(name)), snapshot.at());
    }
}
