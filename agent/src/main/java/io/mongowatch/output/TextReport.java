package io.mongowatch.output;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static java.util.stream.Collectors.joining;

import io.mongowatch.engine.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Printable;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A snapshot for a terminal: findings by urgency, then what could not be checked. */
public final class TextReport {
    private final StringBuilder text = new StringBuilder();
    private final boolean colour;

    private TextReport(boolean colour) {
        this.colour = colour;
    }

    public static String of(Snapshot snapshot, boolean colour) {
        TextReport report = new TextReport(colour);
        snapshot.findings().forEach(report::finding);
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
                                + covered.total() + " collections; a longer --for reaches more."));
        if (snapshot.detectors().stream().anyMatch(verdict -> verdict.reason().contains("missing grant"))) {
            report.line("", "mongowatch grants prints the role and users to create.");
        }
        return report.text.toString();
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
