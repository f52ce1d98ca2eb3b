package io.mongowatch.output.api;

import static io.mongowatch.output.api.JsonValues.rounded;
import static io.mongowatch.output.api.JsonValues.text;

import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Episode;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.json.Json;
import io.mongowatch.output.EpisodeWords;
import io.mongowatch.output.EvidenceWords;
import io.mongowatch.output.Links;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A finding as the API gives it. */
record FindingJson(
        String id,
        String episodeId,
        String kind,
        @Nullable String title,
        String severity,
        String cluster,
        @Nullable String namespace,
        @Nullable String shard,
        String startedAt,
        String lastSeenAt,
        @Nullable String resolvedAt,
        @Nullable String endedAfter,
        @Nullable String outcome,
        @Nullable String outcomeText,
        boolean paused,
        boolean lookedBack,
        boolean muted,
        @Nullable String muteOutgrown,
        @Nullable String muteOutgrownAt,
        boolean alerting,
        boolean alertHeld,
        @Nullable String alertingReason,
        @Nullable String alertsAt,
        @Nullable String alertedAt,
        @Nullable String expected,
        @Nullable Map<String, String> labels,
        @Nullable String summary,
        @Nullable String culprit,
        Map<String, Object> evidence,
        Map<String, String> evidenceText,
        List<EvidenceWords.Row> evidenceWords,
        @Nullable Cause causedBy,
        @Nullable String confirm,
        @Nullable String remedy,
        @Nullable String url,
        @Nullable String runbookUrl,
        @Nullable ChartJson chart,
        Map<String, String> placeholders,
        @Nullable SettingsLines settings) {

    record Cause(String id, @Nullable String episodeId, String kind, String confidence, String basis) {}

    /** Without an agent there are no links. */
    static FindingJson of(
            Finding finding,
            @Nullable String title,
            String cluster,
            @Nullable Links links,
            Map<String, String> placeholders,
            boolean muted) {
        Diagnosis diagnosis = finding.diagnosis();
        Map<String, Object> values = new LinkedHashMap<>();
        Map<String, String> texts = new LinkedHashMap<>();
        diagnosis.evidence().forEach((name, evidence) -> {
            values.put(name, value(evidence));
            texts.put(name, evidence.text());
        });
        Finding.Cause cause = finding.cause();
        Episode.End end = finding.episode().end();
        Alerting alerting = finding.alerting();
        Alerting.Outgrown outgrown = alerting.outgrown();
        return new FindingJson(
                finding.id(),
                finding.episode().id(),
                finding.kind(),
                title,
                finding.severity().label(),
                cluster,
                text(diagnosis.namespace()),
                text(diagnosis.shard()),
                finding.startedAt().toString(),
                finding.episode().lastSeenAt().toString(),
                text(finding.resolvedAt()),
                text(finding.episode().endedAfter().orElse(null)),
                end == null ? null : end.outcome().label(),
                text(EpisodeWords.ending(finding.episode())),
                end == null && finding.episode().quietSince() != null,
                alerting.equals(Alerting.LOOKED_BACK),
                muted,
                outgrown == null ? null : outgrown.sentence(),
                outgrown == null ? null : outgrown.at().toString(),
                alerting.on(),
                !alerting.on() && alerting.hasAlert(),
                text(alerting.reason()),
                text(alerting.dueAt()),
                text(alerting.firstAt()),
                text(alerting.expected()),
                alerting.labels().isEmpty() ? null : alerting.labels(),
                text(finding.summary()),
                text(diagnosis.culprit()),
                values,
                texts,
                EvidenceWords.of(diagnosis),
                cause == null
                        ? null
                        : new Cause(
                                cause.id(),
                                text(cause.episodeId()),
                                cause.kind(),
                                cause.confidence().label(),
                                cause.basis()),
                text(diagnosis.confirm().text()),
                text(diagnosis.remedy()),
                links == null ? null : links.page(finding),
                links == null ? null : links.runbook(finding),
                ChartJson.of(diagnosis.chart()),
                placeholders,
                end == null && !muted ? SettingsLines.of(finding) : null);
    }

    private static Object value(Evidence evidence) {
        if (evidence instanceof Evidence.Amount amount) {
            return rounded(amount.value());
        }
        if (evidence instanceof Evidence.Table table) {
            return rounded(table.rows());
        }
        if (evidence instanceof Evidence.Flag flag) {
            return flag.value();
        }
        if (evidence instanceof Evidence.Names names) {
            return names.names();
        }
        if (evidence instanceof Evidence.Fields fields) {
            return fields.paths();
        }
        return evidence instanceof Evidence.KeyJson ? Json.tree(evidence.text()) : evidence.text();
    }
}
