package io.mongowatch.output;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.CollectionView;
import io.mongowatch.engine.PastReport;
import io.mongowatch.engine.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Printable;
import io.mongowatch.output.report.CollectionCells;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A snapshot for a terminal: findings by urgency, then what could not be checked. */
public final class TextReport {
    private static final int MAX_COLLECTIONS = 20;

    private final StringBuilder text = new StringBuilder();
    private final boolean colour;

    private TextReport(boolean colour) {
        this.colour = colour;
    }

    public static String of(CheckResult result, boolean colour) {
        Snapshot snapshot = result.snapshot();
        PastReport past = result.past();
        TextReport report = new TextReport(colour);
        if (past != null) {
            report.past(past, snapshot);
        }
        snapshot.findings().forEach(report::finding);
        if (result.untilDone()) {
            report.collections(CollectionCells.inOrder(result));
        }
        long checked = snapshot.detectors().stream()
                .filter(verdict -> verdict.isKnown() || verdict.state() == CheckStatus.State.PARTIAL)
                .count();
        int count = snapshot.findings().size();
        report.line(
                "1",
                (count == 0 ? "No findings" : count == 1 ? "1 finding" : count + " findings") + " from " + checked
                        + " of " + snapshot.detectors().size() + " detectors"
                        + (snapshot.muted().isEmpty()
                                ? "."
                                : "; " + snapshot.muted().size() + " muted."));
        report.group(
                "Not checked:",
                snapshot.detectors().stream()
                        .filter(verdict -> !verdict.isKnown() && verdict.state() != CheckStatus.State.PARTIAL));
        report.group(
                "Checked in part:",
                snapshot.detectors().stream()
                        .filter(verdict -> verdict.state() == CheckStatus.State.PARTIAL
                                || (verdict.isKnown() && !verdict.reason().isEmpty())));
        snapshot.coverage().stream()
                .filter(covered -> covered.ratio() < 1)
                .forEach(covered -> report.line(
                        "",
                        "The " + covered.activity().replace('_', ' ') + " reached " + covered.done() + " of "
                                + covered.total() + " collections"
                                + (result.untilDone() ? "." : "; --until-done reaches all.")));
        if (snapshot.detectors().stream().anyMatch(verdict -> verdict.reason().contains("missing grant"))) {
            report.line("", "mongowatch grants prints the role and users to create.");
        }
        return report.text.toString();
    }

    private void past(PastReport past, Snapshot snapshot) {
        line("1", past.summary());
        if (Set.copyOf(past.reached().values()).size() > 1) {
            past.reached().forEach((stream, at) -> line("", "  " + stream + " from " + at));
        }
        past.notes().forEach(note -> line("", "  " + note));
        line("", "  Looked for: " + String.join(", ", LookBackJson.kinds(Detectors.specs(), true)));
        line("", "  Cannot look back: " + String.join(", ", LookBackJson.kinds(Detectors.specs(), false)));
        line("", "");
        List<Finding> earlier = past.apartFrom(snapshot.findings());
        for (Finding finding : earlier) {
            line(
                    "1",
                    finding.startedAt() + " to "
                            + requireNonNull(finding.episode().end()).endedAt());
            finding(finding);
        }
        line(
                "1",
                (earlier.isEmpty() ? "No episodes" : earlier.size() == 1 ? "1 episode" : earlier.size() + " episodes")
                        + " in the past. At present:");
        snapshot.findings().stream()
                .map(past::joined)
                .filter(open -> open.startedAt().isBefore(past.until()))
                .forEach(open -> line(
                        "", "  " + open.kind() + " " + open.id() + " has gone on since " + open.startedAt() + "."));
        line("", "");
    }

    private void collections(List<CollectionView> views) {
        for (CollectionView view : views.subList(0, Math.min(MAX_COLLECTIONS, views.size()))) {
            List<String> cells = CollectionCells.of(view);
            line("1", cells.get(0));
            for (int i = 1; i < cells.size(); i++) {
                line("", String.format("    %-28s%s", CollectionCells.HEADINGS.get(i), cells.get(i)));
            }
            view.notCovered().forEach(gap -> line("", "  Not covered. " + gap));
        }
        if (views.size() > MAX_COLLECTIONS) {
            line("", (views.size() - MAX_COLLECTIONS) + " more collections are in the HTML and JSON reports.");
        }
        line("", "");
    }

    private void finding(Finding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        String style = switch (finding.severity()) {
            case CRITICAL -> "1;31";
            case WARNING -> "1;33";
            case INFO -> "1;36";
        };
        line(style, finding.severity().name() + " " + finding.kind() + " " + finding.id());
        line("", "  " + finding.summary());
        Finding.Cause cause = finding.cause();
        if (cause != null) {
            line(
                    "",
                    "  Cause (" + cause.confidence().label() + "): " + cause.kind() + " " + cause.id() + "; evidence: "
                            + cause.basis() + ".");
        }
        diagnosis.evidence().forEach((name, value) -> line("", String.format("    %-28s%s", name, value.text())));
        line("", "  Confirm: " + diagnosis.confirm().text());
        line("", "  Remedy:  " + diagnosis.remedy());
        line("", "");
    }

    private void group(String heading, Stream<CheckStatus> verdicts) {
        Map<String, String> byReason = verdicts.collect(Collectors.groupingBy(
                CheckStatus::reason, LinkedHashMap::new, Collectors.mapping(CheckStatus::name, joining(", "))));
        if (!byReason.isEmpty()) {
            line("1", heading);
        }
        byReason.forEach((reason, names) -> {
            line("", "  " + names);
            line("", "    " + reason);
        });
    }

    private void line(String style, String content) {
        text.append(
                        colour && !style.isEmpty()
                                ? "\033[" + style + "m" + Printable.of(content) + "\033[0m"
                                : Printable.of(content))
                .append('\n');
    }
}
