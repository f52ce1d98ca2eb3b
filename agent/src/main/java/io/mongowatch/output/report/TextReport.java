package io.mongowatch.output.report;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Printable;
import io.mongowatch.model.collection.IndexProposal;
import io.mongowatch.output.CheckResult;
import io.mongowatch.output.EvidenceWords;
import io.mongowatch.output.api.LookBackJson;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A check for a terminal: what matters most, the findings by harm, and then what could not be checked. */
public final class TextReport {
    private static final int MAX_ROWS = 20;

    private final StringBuilder text = new StringBuilder();
    private final boolean colour;

    private TextReport(boolean colour) {
        this.colour = colour;
    }

    /** The clusters of a fleet get a line each, and then their own reports. */
    public static String ofFleet(List<CheckResult> results, boolean colour) {
        TextReport report = new TextReport(colour);
        results.forEach(each -> report.line("", each.snapshot().cluster() + ": " + new Opening(each).headline()));
        for (CheckResult each : results) {
            report.line("", "");
            report.line("1;4", "Cluster " + each.snapshot().cluster());
            report.text.append(of(each, colour));
        }
        return report.text.toString();
    }

    public static String of(CheckResult result, boolean colour) {
        Snapshot snapshot = result.snapshot();
        PastReport past = result.past();
        TextReport report = new TextReport(colour);
        report.opening(new Opening(result));
        if (past != null) {
            report.past(past, snapshot);
        }
        AlikeFindings.of(snapshot.findings()).forEach(report::findings);
        report.proposals(CollectionView.proposalsIn(result.collections()));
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

    private void opening(Opening opening) {
        opening.blindness().ifPresent(why -> {
            line("1;31", "This check is incomplete. " + why);
            line("", "");
        });
        List<String> outlook = opening.outlook();
        if (!outlook.isEmpty()) {
            line("1", "What matters most:");
            outlook.forEach(sentence -> line("", "  " + sentence));
            line("", "");
        }
    }

    private static String kinds(boolean lookingBack) {
        return String.join(", ", LookBackJson.kinds(Detectors.specs(), lookingBack));
    }

    private void past(PastReport past, Snapshot snapshot) {
        line("1", past.summary());
        if (Set.copyOf(past.reached().values()).size() > 1) {
            past.reached().forEach((stream, at) -> line("", "  " + stream + " from " + at));
        }
        past.notes().forEach(note -> line("", "  " + note));
        line("", "  Looked for: " + kinds(true));
        line("", "  Cannot look back: " + kinds(false));
        line("", "");
        List<Finding> earlier = past.apartFrom(snapshot.findings());
        for (Finding finding : earlier) {
            line(
                    "1",
                    finding.startedAt() + " to "
                            + requireNonNull(finding.episode().end()).endedAt());
            finding(finding);
            line("", "");
        }
        line(
                "1",
                (earlier.isEmpty() ? "No episodes" : earlier.size() == 1 ? "1 episode" : earlier.size() + " episodes")
                        + " in the past. At present:");
        snapshot.findings().stream()
                .map(past::joined)
                .filter(open -> open.startedAt().isBefore(past.until()))
                .forEach(open -> line(
                        "", "  " + Words.heading(open.diagnosis()) + " has gone on since " + open.startedAt() + "."));
        line("", "");
    }

    private void proposals(List<IndexProposal> all) {
        if (all.isEmpty()) {
            return;
        }
        line("1", "Indexes to create:");
        line("", "  " + ProposalWords.CAUTION);
        all.stream().limit(MAX_ROWS).map(ProposalWords::new).forEach(words -> {
            line("", "  " + words.command());
            line("", "    " + words.effect());
        });
        if (all.size() > MAX_ROWS) {
            line("", "  " + (all.size() - MAX_ROWS) + " more are in the HTML and JSON reports.");
        }
        line("", "");
    }

    private void collections(List<CollectionView> all) {
        List<CollectionView> views = all.stream()
                .filter(view -> CollectionCells.hasFault(view) || !view.examined())
                .toList();
        for (CollectionView view : views.subList(0, Math.min(MAX_ROWS, views.size()))) {
            List<String> cells = CollectionCells.of(view);
            line("1", cells.get(0));
            for (int i = 1; i < cells.size(); i++) {
                line("", String.format("    %-28s%s", CollectionCells.HEADINGS.get(i), cells.get(i)));
            }
            CollectionCells.indexAdvice(view).forEach(advice -> line("", "  " + advice));
            view.notCovered().forEach(gap -> line("", "  Not covered. " + gap));
        }
        if (views.size() > MAX_ROWS) {
            line("", (views.size() - MAX_ROWS) + " more collections are in the HTML and JSON reports.");
        }
        if (all.size() > views.size()) {
            line("", "Nothing was found in " + Words.counted(all.size() - views.size(), "collection") + ".");
        }
        line("", "");
    }

    private void findings(AlikeFindings group) {
        finding(group.worst());
        List<Finding> others = group.others();
        if (!others.isEmpty()) {
            line("1", "And " + others.size() + " more like it:");
        }
        for (Finding other : others) {
            heading(other);
            line("", "  " + group.line(other));
        }
        line("", "");
    }

    /** Scripts search for this line, and the settings name a finding by its kind and id. */
    private void heading(Finding finding) {
        String style = switch (finding.severity()) {
            case CRITICAL -> "1;31";
            case WARNING -> "1;33";
            case INFO -> "1;36";
        };
        line(style, finding.severity().name() + " " + finding.kind() + " " + finding.id());
    }

    private void finding(Finding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        heading(finding);
        line("", "  " + finding.summary());
        Finding.Cause cause = finding.cause();
        if (cause != null) {
            line(
                    "",
                    "  Cause (" + cause.confidence().label() + "): " + cause.kind() + " " + cause.id() + "; evidence: "
                            + cause.basis() + ".");
        }
        EvidenceWords.of(diagnosis).forEach(row -> line("", String.format("    %-29s %s", row.label(), row.text())));
        line("", "  Confirm: " + diagnosis.confirm().text());
        line("", "  Remedy:  " + diagnosis.remedy());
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
