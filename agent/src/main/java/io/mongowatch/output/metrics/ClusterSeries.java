package io.mongowatch.output.metrics;

import static io.mongowatch.model.Unit.COUNT;

import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Printable;
import io.mongowatch.output.Build;
import io.mongowatch.output.Links;
import io.mongowatch.output.alert.AlertGroup;
import io.mongowatch.output.alert.Notice;
import io.mongowatch.output.alert.Notices;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The series of one cluster, from its latest snapshot. */
public final class ClusterSeries {
    static final Metric FINDING =
            Metric.of("finding", "How many findings are firing.", AlertGroup.LABELS.toArray(String[]::new));
    static final Metric ALERT = Metric.of(
            "alert",
            "How many of those findings are alerting. It is 0 while the alert of a muted finding is held "
                    + "open. It also has the labels that an override gives, or renewal, and then the label routed.",
            AlertGroup.LABELS.toArray(String[]::new));
    static final Metric MUTED = Metric.of(
            "muted",
            "How many findings are muted and have no alert from this agent. It opens no alert, but keeps "
                    + "open one that an earlier agent left.",
            AlertGroup.LABELS.toArray(String[]::new));
    static final Metric DETAIL = Metric.of(
            "finding_detail",
            "The worst of those findings, for an alert's text. The value is the figure that the labels "
                    + "figure and unit describe.",
            Stream.concat(
                            AlertGroup.LABELS.stream(),
                            Stream.of(
                                    "id",
                                    "culprit",
                                    "figure",
                                    "unit",
                                    "caused_by",
                                    "finding_url",
                                    "runbook_url",
                                    "dashboard_url"))
                    .toArray(String[]::new));
    static final Metric NOTICE = Metric.of(
            "alert_text",
            "The words of an alert's notification. It is 1 while the alert fires, and 0 for five minutes "
                    + "after, with the outcome. An alert is worded again at most every 30 s, and ever more seldom.",
            Stream.concat(AlertGroup.LABELS.stream(), Notice.NAMES.stream()).toArray(String[]::new));
    static final Metric BUILD = Metric.of("build_info", "Always 1.", "version", "commit", "url");
    public static final Metric PUSHED =
            Metric.of("alertmanager_up", "1 if the last push to an Alertmanager was accepted.", "alertmanager");
    public static final Metric PUSH_FAILURES =
            Metric.of("alertmanager_failures_total", "Pushes that an Alertmanager did not accept.", "alertmanager");
    public static final Metric STATE =
            Metric.of("state_saved", "1 if the history was last saved to the state directory without fault.");
    public static final Metric RELOAD =
            Metric.of("config_reload_success", "0 if the last reload of the settings was refused.");
    public static final List<Metric> METRICS =
            List.of(FINDING, ALERT, MUTED, DETAIL, NOTICE, BUILD, PUSHED, PUSH_FAILURES, STATE, RELOAD);
    private static final int MAX_CULPRIT_LENGTH = 200;

    private final Supplier<Snapshot> snapshots;
    private final Links links;
    private final Build build;
    private final Notices notices;
    private final Consumer<Measurements> own;

    /** {@code own} adds the figures of the parts that the engine does not know. */
    public ClusterSeries(
            Supplier<Snapshot> snapshots, Notices notices, Links links, Build build, Consumer<Measurements> own) {
        this.snapshots = snapshots;
        this.notices = notices;
        this.links = links;
        this.build = build;
        this.own = own;
    }

    /** Adds its series to those of each metric. */
    void collect(Map<Metric, Map<Labels, Double>> all) {
        Snapshot snapshot = snapshots.get();
        // A finding without its series would have no alert. The engine bounds their number.
        Measurements more = Measurements.uncapped();
        own.accept(more);
        more.put(BUILD, 1, build.version(), build.commit(), links.agent());
        List<AlertGroup> incidents = AlertGroup.of(snapshot);
        for (AlertGroup incident : incidents) {
            Finding worst = incident.worst();
            Diagnosis diagnosis = worst.diagnosis();
            Evidence.Amount figure = diagnosis.evidence().get(diagnosis.headline()) instanceof Evidence.Amount amount
                    ? amount
                    : new Evidence.Amount(1, COUNT);
            more.put(FINDING, incident.count(), incident.labels().toArray(String[]::new));
            more.put(
                    DETAIL,
                    figure.value(),
                    Stream.concat(
                                    incident.labels().stream(),
                                    Stream.of(
                                            worst.id(),
                                            Printable.cut(diagnosis.culprit(), MAX_CULPRIT_LENGTH, ""),
                                            diagnosis.headline().replace('_', ' '),
                                            figure.unit().label(),
                                            incident.causedBy(),
                                            links.page(worst),
                                            links.runbook(worst),
                                            links.dashboard(snapshot.cluster(), worst)))
                            .toArray(String[]::new));
        }

        // An alert and its outcome come from one reading, so that no scrape sees the one gone and the other not yet
        // there.
        List<Notices.Entry> alerts = notices.all();
        alerts.stream()
                .filter(Notices.Entry::isPresumed)
                .map(Notices.Entry::group)
                .forEach(group -> more.put(MUTED, group.count(), group.labels().toArray(String[]::new)));
        // The rules look a text up without the renewal, so of several the first speaks, which is not a held one.
        Set<List<String>> worded = new HashSet<>();
        alerts.stream()
                .filter(entry -> !entry.isPresumed() && worded.add(entry.group().labels()))
                .forEach(entry -> more.flag(
                        NOTICE,
                        entry.isFiring(),
                        Stream.concat(entry.group().labels().stream(), entry.notice().texts().stream())
                                .toArray(String[]::new)));
        Stream.of(snapshot.metrics(), more.capped())
                .forEach(families -> families.forEach((metric, series) -> {
                    Map<Labels, Double> family = all.computeIfAbsent(metric, unused -> new HashMap<>());
                    series.forEach((values, value) ->
                            family.put(Labels.of(metric.labels(), values).add("cluster", snapshot.cluster()), value));
                }));
        all.computeIfAbsent(ALERT, unused -> new HashMap<>()).putAll(alerts(snapshot.cluster(), alerts));
    }

    private static Map<Labels, Double> alerts(String cluster, List<Notices.Entry> entries) {
        Map<Labels, Double> series = new HashMap<>();
        entries.stream()
                .filter(Notices.Entry::isFiring)
                .map(Notices.Entry::group)
                .forEach(incident -> {
                    Map<String, String> labels = incident.alertLabels(cluster);
                    if (!incident.worst().alerting().labels().isEmpty() || incident.renewal() > 0) {
                        labels.put(AlertSettings.ROUTED, "true");
                    }
                    series.put(Labels.of(List.copyOf(labels.keySet()), List.copyOf(labels.values())), (double)
                            incident.alerting());
                });
        return series;
    }
}
