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
    private final Map<Trouble, Long> sinceMillis = new HashMap<>();

    /** Something wrong with the agent's own sight, which alerts once it has lasted. */
    private record Trouble(
            String name, Severity severity, Map<String, String> labels, String summary, Duration after) {}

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
        List<Trouble> troubles = troubles(snapshot);
        sinceMillis.keySet().retainAll(troubles);
        for (Trouble trouble : troubles) {
            long lastedMillis = snapshot.monotonicMillis()
                    - sinceMillis.computeIfAbsent(trouble, unused -> snapshot.monotonicMillis());
            if (lastedMillis > trouble.after().toMillis()) {
                alerts.add(of(snapshot.cluster(), trouble, snapshot.at().minusMillis(lastedMillis)));
            }
        }
        return alerts;
    }

    private static List<Trouble> troubles(Snapshot snapshot) {
        String cluster = snapshot.cluster();
        if (!snapshot.up() && snapshot.basis().access().loginFailing()) {
            String summary = "mongowatch cannot log in to " + cluster + ".";
            return List.of(new Trouble("MongowatchCannotLogIn", WARNING, Map.of(), summary, ofMinutes(2)));
        }
        if (!snapshot.up()) {
            // A standby knows only that its own router is away. If the cluster is, the watcher says so.
            Severity severity =
                    snapshot.role().watching() || snapshot.role().equals(Role.UNDECIDED) ? CRITICAL : WARNING;
            String summary = "mongowatch cannot reach " + cluster + ".";
            return List.of(new Trouble("MongowatchDatabaseUnreachable", severity, Map.of(), summary, ofMinutes(2)));
        }
        List<Trouble> troubles = new ArrayList<>();
        snapshot.streams().stream()
                .filter(stream -> stream.lagSeconds() > STALLED_SECONDS)
                .map(stream -> stream.name().split("/")[0])
                .distinct()
                .forEach(shard -> {
                    String summary =
                            "The change stream of " + shard + " in " + cluster + " is more than a minute behind.";
                    troubles.add(new Trouble(
                            "MongowatchStreamStalled", WARNING, Map.of("shard", shard), summary, ofMinutes(5)));
                });
        if (snapshot.detectors().stream().anyMatch(CheckStatus::isBlind)) {
            String summary = "Some detectors cannot see " + cluster + ".";
            troubles.add(new Trouble("MongowatchDetectorBlind", WARNING, Map.of(), summary, ofMinutes(15)));
        }
        return troubles;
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

    /**
     * The source of the inhibition that keeps a held alert from repeating. Its own severity must match no pager's
     * route.
     */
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

    private Alert of(String cluster, Trouble trouble, Instant since) {
        Map<String, String> labels = new TreeMap<>(trouble.labels());
        labels.putAll(Map.of(
                "alertname",
                trouble.name(),
                "cluster",
                cluster,
                "severity",
                trouble.severity().label()));
        return new Alert(
                labels, Map.of("summary", trouble.summary(), "runbook_url", links.runbook(trouble.name())), since);
    }
}
