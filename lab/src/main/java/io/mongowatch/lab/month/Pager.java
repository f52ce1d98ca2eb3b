package io.mongowatch.lab.month;

import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.lab.cluster.LabException;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Severity;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What the snapshots of a month told people, and whether the detectors could see. */
final class Pager {
    private static final long FORECAST_MILLIS = 6 * Days.HOUR;
    /** A restarted agent has this long to take its findings up again. */
    private static final long SETTLING_MILLIS = 15 * Days.MINUTE;

    /** By episode, the finding as it first paged or, if it never did, as it first alerted. */
    final Map<String, Alert> alerts = new LinkedHashMap<>();

    final List<Forecast> forecasts = new ArrayList<>();
    final Map<String, Double> errors = new TreeMap<>();
    final Map<String, Blindness> blindness = new TreeMap<>();

    private final Fault slowDocument;
    private long lastMillis;
    private long forecastMillis;

    record Alert(long atMillis, Finding finding) {
        boolean paged() {
            return finding.severity() == Severity.CRITICAL;
        }
    }

    /** What was said at one time about when the slow document fills, if anything. */
    record Forecast(long atMillis, Optional<Double> secondsLeft) {}

    /** For how long a detector was blind, and the last reason. */
    record Blindness(long millis, String reason) {}

    Pager(Fault slowDocument) {
        this.slowDocument = slowDocument;
    }

    void take(Snapshot snapshot, long agentStartedMillis) {
        long now = snapshot.monotonicMillis();
        for (Finding finding : snapshot.findings()) {
            if (finding.alerting().on()) {
                alerts.merge(
                        finding.episode().id(),
                        new Alert(now, finding),
                        (first, later) -> later.paged() && !first.paged() ? later : first);
            }
        }
        long elapsed = now - Math.max(lastMillis, agentStartedMillis);
        lastMillis = now;
        for (CheckStatus detector : snapshot.detectors()) {
            if (detector.isBlind()) {
                blindness.merge(
                        detector.name(),
                        new Blindness(elapsed, detector.reason()),
                        (all, more) -> new Blindness(all.millis() + more.millis(), more.reason()));
            }
        }
        if (now - forecastMillis >= FORECAST_MILLIS && now - agentStartedMillis >= SETTLING_MILLIS) {
            forecastMillis = now;
            forecasts.add(new Forecast(
                    now,
                    snapshot.findings().stream()
                            .filter(slowDocument::isShownBy)
                            .flatMap(finding -> finding.diagnosis().get(EvidenceKeys.SECONDS_TO_LIMIT).stream())
                            .findFirst()));
        }
    }

    /** Takes the last snapshot of a run, since the counters of errors start again with the agent. */
    void runEnded(Snapshot last) {
        last.metrics().entrySet().stream()
                .filter(family -> family.getKey().name().equals("mongowatch_detector_errors_total"))
                .findFirst()
                .orElseThrow(() -> new LabException("the engine no longer counts its detectors' errors"))
                .getValue()
                .forEach((labels, count) -> errors.merge(labels.get(0), count, Double::sum));
    }
}
