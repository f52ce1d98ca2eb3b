package io.mongowatch.history;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Course;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.Severity;
import java.time.Instant;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A finding with its episode and chart, as the history keeps it. Times are in milliseconds since 1970. */
record StoredFinding(
        StateJson.FindingJson finding,
        AlertRule alerts,
        boolean paused,
        Outcome endsAs,
        StoredEpisode episode,
        StoredAlerting alerting,
        @JsonSetter(nulls = Nulls.SET) Finding.@Nullable Cause cause,
        @JsonSetter(nulls = Nulls.SET) @Nullable StoredChart chart) {
    record StoredEpisode(
            String id,
            long detectedAt,
            long lastSeenAt,
            Severity peakSeverity,
            @JsonSetter(nulls = Nulls.SET) @Nullable Double peakSize,
            long peakAt,
            double activeSeconds,
            double earlierSeconds,
            @JsonSetter(nulls = Nulls.SET) @Nullable Long quietSince,
            @JsonSetter(nulls = Nulls.SET) @Nullable Outcome outcome) {}

    record StoredAlerting(
            boolean on,
            String reason,
            @JsonSetter(nulls = Nulls.SET) @Nullable Long firstAt,
            boolean harmful,
            String expected,
            String remark,
            Map<String, String> labels) {}

    static StoredFinding of(Finding finding) {
        Course course = finding.diagnosis().course();
        Episode episode = finding.episode();
        Episode.End end = episode.end();
        Alerting alerting = finding.alerting();
        return new StoredFinding(
                FindingFormat.json(finding),
                course.alerts(),
                course.paused(),
                course.outcome(),
                new StoredEpisode(
                        episode.id(),
                        episode.detectedAt().toEpochMilli(),
                        episode.lastSeenAt().toEpochMilli(),
                        episode.peak().severity(),
                        StoredValues.boxed(episode.peak().size()),
                        episode.peak().at().toEpochMilli(),
                        episode.activeSeconds(),
                        episode.earlierSeconds(),
                        StoredValues.millis(episode.quietSince()),
                        end == null ? null : end.outcome()),
                new StoredAlerting(
                        alerting.on(),
                        alerting.reason(),
                        StoredValues.millis(alerting.firstAt()),
                        alerting.harmful(),
                        alerting.expected(),
                        alerting.remark(),
                        alerting.labels()),
                finding.cause(),
                StoredChart.of(finding.diagnosis().chart()));
    }

    Finding toFinding(FindingFormat format) {
        Episode open = new Episode(
                episode.id(),
                Instant.parse(finding.startedAt()),
                Instant.ofEpochMilli(episode.detectedAt()),
                Instant.ofEpochMilli(episode.lastSeenAt()),
                new Episode.Peak(
                        episode.peakSeverity(),
                        StoredValues.optional(episode.peakSize()),
                        Instant.ofEpochMilli(episode.peakAt())),
                episode.activeSeconds(),
                episode.earlierSeconds(),
                StoredValues.instant(episode.quietSince()),
                null);
        Outcome outcome = episode.outcome();
        return new Finding(
                format.diagnosis(
                        finding,
                        chart == null ? null : chart.toChart(),
                        new Course(alerts, paused, OptionalLong.empty(), endsAs)),
                outcome == null ? open : open.ended(outcome, Instant.parse(finding.resolvedAt())),
                new Alerting(
                        alerting.on(),
                        alerting.reason(),
                        StoredValues.instant(alerting.firstAt()),
                        null,
                        alerting.harmful(),
                        alerting.expected(),
                        alerting.remark(),
                        alerting.labels()),
                cause);
    }
}
