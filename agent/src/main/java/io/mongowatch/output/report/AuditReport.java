package io.mongowatch.output.report;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.PastReport;
import io.mongowatch.engine.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Topology;
import io.mongowatch.output.Build;
import io.mongowatch.output.CheckResult;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The result of a check for someone who was not there: what to do first, each collection, and what was not covered. */
public final class AuditReport {
    private static final int MAX_NAMED = 10;
    private static final DateTimeFormatter MINUTE =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm 'UTC'", Locale.ROOT).withZone(ZoneOffset.UTC);

    private final CheckResult result;
    private final Snapshot snapshot;
    private final Markup page;
    private final Map<String, String> titles = new HashMap<>();

    private AuditReport(CheckResult result, Markup page) {
        this.result = result;
        this.page = page;
        snapshot = result.snapshot();
        Detectors.specs().forEach(spec -> titles.put(spec.kind(), spec.title()));
    }

    public static String html(CheckResult result) {
        return new AuditReport(result, new Html()).write();
    }

    public static String markdown(CheckResult result) {
        return new AuditReport(result, new Markdown()).write();
    }

    private String write() {
        page.title("Audit of " + snapshot.cluster() + ", " + MINUTE.format(snapshot.at()));
        page.paragraph(cluster());
        page.labelled("Result", verdict());
        findings();
        Optional.ofNullable(result.past()).ifPresent(this::past);
        collections();
        notCovered();
        page.paragraph("Made by mongowatch " + Build.current().version() + ", which only reads. It ran for "
                + SECONDS.format(result.seconds()) + " and used " + CheckResult.describe(result.allowance()) + ".");
        return page.finish();
    }

    private String cluster() {
        Topology topology = snapshot.topology();
        return "MongoDB " + topology.version() + ", "
                + (topology.isSharded()
                        ? counted(topology.shards().size(), "shard")
                        : "a " + topology.kind().label().replace('_', ' '))
                + ". " + counted(result.collections().size(), "collection")
                + (snapshot.basis().sizesPartial() ? ", with at least " : ", with ")
                + BYTES.format(result.collections().stream()
                        .mapToDouble(view -> view.sizeBytes().orElse(0))
                        .sum()) + " of data.";
    }

    private String verdict() {
        String found = Stream.of(Severity.values())
                .map(severity -> Map.entry(
                        severity,
                        snapshot.findings().stream()
                                .filter(finding -> finding.severity() == severity)
                                .count()))
                .filter(each -> each.getValue() > 0)
                .map(each -> counted(
                        each.getValue(),
                        switch (each.getKey()) {
                            case CRITICAL -> "critical finding";
                            case WARNING -> "warning";
                            case INFO -> "note";
                        }))
                .collect(Collectors.joining(", "));
        long keys = result.collections().stream()
                .filter(CollectionCells::hasPoorKey)
                .count();
        long indexes = result.collections().stream()
                .flatMap(CollectionCells::doubtfulIndexes)
                .count();
        return (found.isEmpty() ? "No findings." : found + ".")
                + (keys > 0 ? " Poor shard keys: " + keys + "." : "")
                + (indexes > 0 ? " Unused or redundant indexes: " + indexes + "." : "")
                + (snapshot.muted().isEmpty()
                        ? ""
                        : " Muted findings, which are not shown: "
                                + snapshot.muted().size() + ".")
                + (result.unexamined() > 0
                        ? " " + counted(result.unexamined(), "collection") + " could not be examined in full."
                        : "")
                + (result.hasUnknown() ? " Some things could not be judged; see the last section." : "");
    }

    private void findings() {
        List<Finding> findings = snapshot.findings();
        if (!findings.isEmpty()) {
            page.heading("What to do, in order");
        }
        for (int i = 0; i < Math.min(page.room(), findings.size()); i++) {
            finding(i + 1, findings.get(i));
        }
        more(findings.size(), "findings");
    }

    private void finding(int number, Finding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        page.finding(
                finding.severity(),
                number + ". " + titleOf(finding.kind())
                        + (diagnosis.namespace() == null ? "" : " in " + diagnosis.namespace()));
        page.paragraph(finding.summary());
        Optional.ofNullable(finding.cause())
                .ifPresent(cause -> page.labelled(
                        "Cause (" + cause.confidence().label() + ")",
                        titleOf(cause.kind()) + ", above. Mend that first."));
        page.labelled("What to do", diagnosis.remedy());
        page.labelled(
                "Evidence",
                diagnosis.evidence().entrySet().stream()
                        .map(each -> each.getKey() + " = " + each.getValue().text())
                        .collect(Collectors.joining("; ")));
        page.labelled("To confirm", "this mongosh command only reads.");
        page.code(diagnosis.confirm().text());
    }

    private String titleOf(String kind) {
        return titles.getOrDefault(kind, kind);
    }

    private void past(PastReport past) {
        page.heading("The past");
        page.paragraph(past.summary());
        List<Finding> episodes = past.apartFrom(snapshot.findings());
        if (episodes.isEmpty()) {
            page.paragraph("No episodes.");
            return;
        }
        page.table(
                List.of("Began", "Severity", "What happened"),
                episodes.stream()
                        .limit(page.room())
                        .map(episode -> List.of(
                                MINUTE.format(episode.startedAt()),
                                episode.episode().peak().severity().label(),
                                episode.summary()))
                        .toList());
        more(episodes.size(), "episodes");
    }

    private void collections() {
        page.heading("Collections");
        page.table(
                CollectionCells.HEADINGS,
                CollectionCells.inOrder(result).stream()
                        .limit(page.room())
                        .map(CollectionCells::of)
                        .toList());
        more(result.collections().size(), "collections");
        page.paragraph(
                "An index counts as unused since its server last started. Wait for the monthly jobs, and hide an index before you drop it.");
    }

    private void more(int count, String what) {
        if (count > page.room()) {
            page.paragraph(COUNT.format((double) count - page.room()) + " more " + what
                    + " are in the HTML and JSON reports.");
        }
    }

    private void notCovered() {
        page.heading("What was not covered");
        Map<String, List<String>> detectors = new LinkedHashMap<>();
        snapshot.detectors().stream()
                .filter(check -> !check.isKnown() || !check.reason().isEmpty())
                .forEach(check -> detectors
                        .computeIfAbsent(check.reason(), unused -> new ArrayList<>())
                        .add(check.name()));
        Map<String, List<String>> collections = new LinkedHashMap<>();
        result.collectionsBySize()
                .forEach(view -> view.notCovered()
                        .forEach(gap -> collections
                                .computeIfAbsent(gap, unused -> new ArrayList<>())
                                .add(view.namespace().toString())));
        PastReport past = result.past();
        page.bullets(Stream.of(
                        snapshot.basis().leftOut().stream(),
                        detectors.entrySet().stream()
                                .map(each ->
                                        "Detectors " + String.join(", ", each.getValue()) + ": " + each.getKey() + "."),
                        collections.entrySet().stream()
                                .limit(page.room())
                                .map(each -> each.getKey() + " This holds for " + named(each.getValue()) + "."),
                        past == null ? Stream.<String>empty() : past.notes().stream(),
                        Stream.of("Writes and queries were watched for " + SECONDS.format(result.seconds())
                                + " only, so slow growth and nightly jobs may be missing."))
                .flatMap(lines -> lines)
                .toList());
        more(collections.size(), "gaps");
    }

    private static String named(List<String> names) {
        return String.join(", ", names.subList(0, Math.min(MAX_NAMED, names.size())))
                + (names.size() > MAX_NAMED ? " and " + COUNT.format((double) names.size() - MAX_NAMED) + " more" : "");
    }

    private static String counted(long count, String noun) {
        return COUNT.format((double) count) + " " + noun + (count == 1 ? "" : "s");
    }
}
