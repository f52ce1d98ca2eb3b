package io.mongowatch.output.alert;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static java.time.Duration.ofMinutes;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Role;
import io.mongowatch.model.Severity;
import io.mongowatch.output.Links;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The alerts that a snapshot calls for, with the labels that the Prometheus rules would give them. */
final class Alerts {
    static final String MUTED = "MongowatchMuted";

    private static final double STALLED_SECONDS = 60;

    private final Links links;
    private final Notices notices;
    private final Map<Map<String, String>, Long> sinceMillis = new HashMap<>();

    record Alert(Map<String, String> labels, Map<String, String> annotations, Instant startsAt) {
        String name() {
            return labels.getOrDefault("alertname", "");
        }
    }

    Alerts(Links links, Notices notices) {
        this.notices = notices;
        this.links = links;
    }

    List<Alert> of(Snapshot snapshot) {
        List<Alert> alerts = new ArrayList<>();
        for (Notices.Entry entry : notices.all()) {
            if (entry.isFiring()) {
                Alert alert = of(snapshot.cluster(), entry);
                alerts.add(alert);
                if (entry.group().isHeld()) {
                    alerts.add(quietening(alert));
                }
            }
        }
        Map<Alert, Duration> troubles = new LinkedHashMap<>();
        if (!snapshot.up() && snapshot.basis().access().loginFailing()) {
            troubles.put(
                    health(
                            snapshot,
                            "MongowatchCannotLogIn",
                            WARNING,
                            Map.of(),
                            "mongowatch cannot log in to " + snapshot.cluster() + "."),
                    ofMinutes(2));
        } else if (!snapshot.up()) {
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

    /** The alerts that have lately ended, each with its outcome. */
    Stream<Alert> ended(Snapshot snapshot) {
        return notices.all().stream().filter(Notices.Entry::hasEnded).map(entry -> of(snapshot.cluster(), entry));
    }

    /** The alerts of muted findings, which are to be sent only where an earlier agent has left them open. */
    List<Alert> presumed(Snapshot snapshot) {
        return notices.all().stream()
                .filter(Notices.Entry::isPresumed)
                .map(entry -> of(snapshot.cluster(), entry))
                .toList();
    }

    private Alert of(String cluster, Notices.Entry entry) {
        Finding worst = entry.group().worst();
        Map<String, String> labels = entry.group().alertLabels(cluster);
        labels.put("alertname", DetectorSpec.alertName(worst.kind()));
        labels.values().removeIf(String::isEmpty);
        Map<String, String> annotations = new TreeMap<>(Map.of(
                "finding_url",
                links.page(worst),
                "runbook_url",
                links.runbook(worst),
                "dashboard_url",
                links.dashboard(cluster, worst)));
        List<String> texts = entry.notice().texts();
        for (int i = 0; i < texts.size(); i++) {
            annotations.put(Notice.NAMES.get(i), texts.get(i));
        }
        annotations.values().removeIf(String::isEmpty);
        return new Alert(labels, annotations, worst.startedAt());
    }

    /** The source of the inhibition that keeps a held alert from repeating. Its own severity must match no pager's route. */
    static Alert quietening(Alert held) {
        Map<String, String> labels = new TreeMap<>(held.labels());
        labels.keySet().retainAll(List.of("cluster", "kind", "database", "collection", "shard", AlertSettings.RENEWAL));
        labels.put("alertname", MUTED);
        labels.put("severity", "none");
        labels.put("muted_severity", held.labels().getOrDefault("severity", ""));
        String summary = "A " + labels.get("kind") + " alert in " + labels.get("cluster")
                + " is muted, not mended. This alert only keeps it quiet: route it to no one.";
        return new Alert(labels, Map.of("summary", summary), held.startsAt());
    }

    private Alert health(Snapshot snapshot, String name, Severity severity, Map<String, String> more, String summary) {
        Map<String, String> labels = new TreeMap<>(more);
        labels.putAll(Map.of("alertname", name, "cluster", snapshot.cluster(), "severity", severity.label()));
        return new Alert(labels, Map.of("summary", summary, "runbook_url", links.runbook(name)), snapshot.at());
    }
}
