package io.mongowatch.output.report;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static io.mongowatch.output.report.Words.counted;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Minutes;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.IndexProposal;
import io.mongowatch.output.Build;
import io.mongowatch.output.CheckResult;
import io.mongowatch.output.EvidenceWords;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The result of a check for someone who was not there: what will break and when, what to do first, and what was not
 * covered. What is healthy, and the long tail of any list, is folded away.
 */
public final class AuditReport {
    /** The name of a cluster that was given none. */
    private static final String UNNAMED = "mongodb";

    private static final int SHOWN_ALIKE = 5;
    private static final int SHOWN_ROWS = 25;
    private static final int SHOWN_GAPS = 10;
    private static final int MAX_NAMED = 10;

    private final CheckResult result;
    private final Snapshot snapshot;
    private final Markup page;

    private AuditReport(CheckResult result, Markup page) {
        this.result = result;
        this.page = page;
        snapshot = result.snapshot();
    }

    public static String html(List<CheckResult> results) {
        return write(results, new Html());
    }

    public static String markdown(List<CheckResult> results) {
        return write(results, new Markdown());
    }

    /** Several clusters get a line each, and then their own reports. */
    private static String write(List<CheckResult> results, Markup page) {
        if (results.size() > 1) {
            page.title("Audit of " + counted(results.size(), "cluster") + ", "
                    + Minutes.format(results.get(0).snapshot().at()));
            page.bullets(results.stream()
                    .map(each -> each.snapshot().cluster() + ": " + new Opening(each).headline())
                    .toList());
        }
        results.forEach(result -> new AuditReport(result, page).write());
        return page.finish();
    }

    private void write() {
        page.title("Audit of " + subject() + ", " + Minutes.format(snapshot.at()));
        opening();
        findings();
        Optional.ofNullable(result.past()).ifPresent(this::past);
        proposals();
        collections();
        notCovered();
        page.paragraph("Made by mongowatch " + Build.current().version() + ", which only reads. It ran for "
                + SECONDS.format(result.seconds()) + " and used " + CheckResult.describe(result.allowance()) + ".");
    }

    /** A cluster without a name is known to its owners by its largest databases. */
    private String subject() {
        if (!snapshot.cluster().equals(UNNAMED)) {
            return snapshot.cluster();
        }
        List<String> databases = result.collectionsBySize().stream()
                .map(view -> view.namespace().database())
                .distinct()
                .toList();
        String what = snapshot.topology().kind() == Topology.Kind.STANDALONE ? "MongoDB server" : "MongoDB cluster";
        return databases.isEmpty() ? "a " + what : "the " + what + " that holds " + Printable.listed(databases, 2);
    }

    private void opening() {
        Opening opening = new Opening(result);
        opening.blindness().ifPresent(text -> page.alarm("This audit is incomplete", text));
        List<String> outlook = opening.outlook();
        if (!outlook.isEmpty()) {
            page.heading("What matters most");
            page.bullets(outlook);
        }
        page.paragraph(cluster() + opening.tally());
    }

    private String cluster() {
        Topology topology = snapshot.topology();
        if (topology.kind() == Topology.Kind.UNKNOWN || result.collections().isEmpty()) {
            return "";
        }
        boolean partial = snapshot.basis().sizesPartial()
                || result.collections().stream()
                        .anyMatch(view -> view.sizeBytes().isEmpty());
        double bytes = result.collections().stream()
                .mapToDouble(view -> view.sizeBytes().orElse(0))
                .sum();
        String layout = topology.isSharded()
                ? counted(topology.shards().size(), "shard")
                : "a " + EvidenceWords.words(topology.kind().label());
        return "The audit covers " + counted(result.collections().size(), "collection") + " with "
                + (partial ? "at least " : "") + BYTES.format(bytes) + " of data, on MongoDB " + topology.version()
                + " (" + layout + "). ";
    }

    private void findings() {
        List<AlikeFindings> groups = AlikeFindings.of(snapshot.findings());
        if (!groups.isEmpty()) {
            page.heading("What to do, in order");
        }
        for (int i = 0; i < Math.min(page.room(), groups.size()); i++) {
            finding(i + 1, groups.get(i));
        }
        if (groups.size() > page.room()) {
            int left = groups.stream()
                    .skip(page.room())
                    .mapToInt(group -> 1 + group.others().size())
                    .sum();
            page.paragraph(counted(left, "more finding") + ": see the HTML or JSON report.");
        }
    }

    private void finding(int number, AlikeFindings group) {
        Finding finding = group.worst();
        Diagnosis diagnosis = finding.diagnosis();
        List<String> others = group.others().stream().map(group::line).toList();
        page.finding(
                finding.severity(),
                number + ". " + Words.heading(diagnosis)
                        + (others.isEmpty() ? "" : ", and " + others.size() + " more like it"));
        page.paragraph(finding.summary());
        Optional.ofNullable(finding.cause())
                .ifPresent(cause -> page.labelled(
                        "Cause (" + cause.confidence().label() + ")",
                        Words.title(cause.kind()) + ", above. The evidence: " + cause.basis() + "."));
        page.labelled(
                "What to do",
                diagnosis.remedy() + " The manual has the steps in runbooks/" + DetectorSpec.alertName(finding.kind())
                        + ".md.");
        page.evidence(EvidenceWords.of(diagnosis));
        if (!diagnosis.confirm().text().isEmpty()) {
            page.labelled("To confirm", "this mongosh command only reads.");
            page.code(diagnosis.confirm().text());
        }
        if (!others.isEmpty()) {
            page.paragraph("The others like it:");
            page.shortened(others, SHOWN_ALIKE, "more finding", page::bullets);
        }
    }

    private void past(PastReport past) {
        page.heading("The past");
        page.paragraph(past.summary());
        List<List<String>> episodes = past.apartFrom(snapshot.findings()).stream()
                .map(episode -> List.of(
                        Minutes.format(episode.startedAt()),
                        episode.episode().peak().severity().label(),
                        episode.summary()))
                .toList();
        if (episodes.isEmpty()) {
            page.paragraph("No episodes.");
        }
        List<String> headings = List.of("Began", "Severity", "What happened");
        page.shortened(episodes, SHOWN_ROWS, "more episode", rows -> page.table(headings, rows));
    }

    private void proposals() {
        List<IndexProposal> all = CollectionView.proposalsIn(result.collections());
        if (!all.isEmpty()) {
            page.heading("Indexes to create");
            page.paragraph(ProposalWords.CAUTION);
        }
        page.shortened(
                all,
                SHOWN_ALIKE,
                "more proposal",
                some -> some.stream().map(ProposalWords::new).forEach(words -> {
                    page.paragraph(words.effect());
                    page.code(words.command());
                }));
    }

    private void collections() {
        List<CollectionView> all = CollectionCells.inOrder(result);
        if (all.isEmpty()) {
            return;
        }
        page.heading("Collections");
        List<CollectionView> faulty =
                all.stream().filter(CollectionCells::hasFault).toList();
        List<CollectionView> others =
                all.stream().filter(view -> !CollectionCells.hasFault(view)).toList();
        page.shortened(faulty, SHOWN_ROWS, "more collection", this::table);
        if (!others.isEmpty()) {
            long unread = others.stream().filter(view -> !view.examined()).count();
            page.folded(
                    counted(others.size(), "collection") + " in which nothing was found"
                            + (unread > 0 ? " (" + COUNT.format((double) unread) + " not read in full)" : ""),
                    () -> table(others));
        }
        List<String> advice = all.stream().flatMap(CollectionCells::indexAdvice).toList();
        if (!advice.isEmpty()) {
            page.heading("Indexes to look at");
            page.shortened(advice, SHOWN_ROWS, "more note", page::bullets);
        }
    }

    private void table(List<CollectionView> views) {
        page.table(
                CollectionCells.HEADINGS,
                views.stream().map(CollectionCells::of).toList());
    }

    private void notCovered() {
        page.heading("What was not covered");
        Map<String, List<String>> detectors = new LinkedHashMap<>();
        snapshot.detectors().stream()
                .filter(check -> !check.isKnown() || !check.reason().isEmpty())
                .filter(check -> check.state() != CheckStatus.State.NOT_APPLICABLE)
                .forEach(check -> detectors
                        .computeIfAbsent(check.reason(), unused -> new ArrayList<>())
                        .add(EvidenceWords.words(check.name())));
        PastReport past = result.past();
        page.bullets(Stream.of(
                        snapshot.basis().leftOut().stream(),
                        detectors.entrySet().stream().map(each -> unchecked(each.getValue(), each.getKey())),
                        past == null ? Stream.<String>empty() : past.notes().stream(),
                        Stream.of("Writes and queries were watched for " + SECONDS.format(result.seconds())
                                + " only, so slow growth and nightly jobs may be missing."))
                .flatMap(lines -> lines)
                .toList());
        page.shortened(collectionGaps(), SHOWN_GAPS, "more gap", page::bullets);
    }

    private static String unchecked(List<String> detectors, String reason) {
        return (detectors.size() == 1 ? "The check for " : "The checks for ")
                + Printable.listed(detectors, detectors.size()) + ": "
                + Words.sentence(reason.replaceFirst("^the cluster: ", ""));
    }

    private List<String> collectionGaps() {
        Map<String, List<String>> collections = new LinkedHashMap<>();
        for (CollectionView view : result.collectionsBySize()) {
            for (String gap : view.notCovered()) {
                collections
                        .computeIfAbsent(gap, unused -> new ArrayList<>())
                        .add(view.namespace().toString());
            }
        }
        return collections.entrySet().stream()
                .map(each -> each.getKey() + " This holds for " + Printable.listed(each.getValue(), MAX_NAMED) + ".")
                .toList();
    }
}
