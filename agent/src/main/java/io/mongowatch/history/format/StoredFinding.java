package io.mongowatch.history.format;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Course;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.Key;
import io.mongowatch.model.Severity;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A finding with its episode and chart, as the history keeps it. Times are in milliseconds since 1970. */
public record StoredFinding(
        StoredDiagnosis finding,
        AlertRule alerts,
        boolean paused,
        Outcome endsAs,
        StoredEpisode episode,
        StoredAlerting alerting,
        @JsonSetter(nulls = Nulls.SET) @Nullable StoredCause cause,
        @JsonSetter(nulls = Nulls.SET) @Nullable StoredChart chart,
        @JsonSetter(nulls = Nulls.SET) @Nullable StoredWorst worst) {
    record StoredCause(
            String id,
            String kind,
            Finding.Confidence confidence,
            String basis,
            @JsonSetter(nulls = Nulls.SET) @Nullable String episodeId) {
        public static @Nullable StoredCause of(Finding.@Nullable Cause cause) {
            return cause == null
                    ? null
                    : new StoredCause(cause.id(), cause.kind(), cause.confidence(), cause.basis(), cause.episodeId());
        }

        Finding.Cause toCause() {
            return new Finding.Cause(id, kind, confidence, basis, requireNonNullElse(episodeId, ""));
        }
    }

    /** What an open finding said at its worst. */
    record StoredWorst(
            StoredDiagnosis finding,
            @JsonSetter(nulls = Nulls.SET) @Nullable StoredChart chart) {
        public static @Nullable StoredWorst of(Finding open) {
            Diagnosis worst = open.worst();
            return worst == null
                    ? null
                    : new StoredWorst(StoredDiagnosis.of(open.withDiagnosis(worst)), StoredChart.of(worst.chart()));
        }

        Diagnosis toDiagnosis(Function<String, Key> keys, Course course) {
            return finding.toDiagnosis(keys, chart == null ? null : chart.toChart(), course);
        }
    }

    record StoredAlert(Severity severity, int renewal, boolean held) {}

    record StoredOutgrown(long at, String why) {}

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
            Map<String, String> labels,
            @JsonSetter(nulls = Nulls.SET) @Nullable List<StoredAlert> raised,
            @JsonSetter(nulls = Nulls.SET) @Nullable StoredOutgrown outgrown) {
        public static StoredAlerting of(Alerting alerting) {
            Alerting.Outgrown outgrown = alerting.outgrown();
            return new StoredAlerting(
                    alerting.on(),
                    alerting.reason(),
                    StoredValues.millis(alerting.firstAt()),
                    alerting.harmful(),
                    alerting.expected(),
                    alerting.remark(),
                    alerting.labels(),
                    alerting.raised().stream()
                            .map(alert -> new StoredAlert(alert.severity(), alert.renewal(), alert.held()))
                            .toList(),
                    outgrown == null ? null : new StoredOutgrown(outgrown.at().toEpochMilli(), outgrown.why()));
        }

        Alerting toAlerting() {
            return new Alerting(
                    on,
                    reason,
                    StoredValues.instant(firstAt),
                    null,
                    harmful,
                    expected,
                    remark,
                    labels,
                    Stream.ofNullable(raised)
                            .flatMap(List::stream)
                            .map(alert -> new Alerting.Raised(alert.severity(), alert.renewal(), alert.held()))
                            .toList(),
                    outgrown == null
                            ? null
                            : new Alerting.Outgrown(Instant.ofEpochMilli(outgrown.at()), outgrown.why()));
        }
    }

    public static StoredFinding of(Finding finding) {
        Course course = finding.diagnosis().course();
        Episode episode = finding.episode();
        Episode.End end = episode.end();
        return new StoredFinding(
                StoredDiagnosis.of(finding),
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
                StoredAlerting.of(finding.alerting()),
                StoredCause.of(finding.cause()),
                StoredChart.of(finding.diagnosis().chart()),
                StoredWorst.of(finding));
    }

    public Finding toFinding(Function<String, Key> keys) {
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
        Course course = new Course(alerts, paused, OptionalLong.empty(), endsAs);
        return new Finding(
                finding.toDiagnosis(keys, chart == null ? null : chart.toChart(), course),
                outcome == null ? open : open.ended(outcome, Instant.parse(finding.resolvedAt())),
                alerting.toAlerting(),
                cause == null ? null : cause.toCause(),
                worst == null ? null : worst.toDiagnosis(keys, course));
    }
}
