package io.mongowatch.output.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.engine.view.CollectionView.Details;
import io.mongowatch.engine.view.CollectionView.Index;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Outcome;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexVerdict;
import io.mongowatch.output.CheckResult;
import io.mongowatch.output.Snapshots;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.html.HtmlRenderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AuditReportTest {
    private static final OptionalDouble NONE = OptionalDouble.empty();

    private static CollectionView view(String name, double sizeBytes, List<String> keyProblems) {
        return view(name, sizeBytes, keyProblems, "Indexes: not reached yet.");
    }

    private static CollectionView view(String name, double sizeBytes, List<String> keyProblems, String gap) {
        return view(name, sizeBytes, keyProblems, gap, null, Details.none(CollectionView.Type.COLLECTION));
    }

    private static CollectionView view(
            String name, double sizeBytes, List<String> keyProblems, String gap, List<Index> indexes, Details details) {
        return new CollectionView(
                new Namespace("shop", name),
                Instant.EPOCH,
                OptionalDouble.of(10),
                OptionalDouble.of(sizeBytes),
                NONE,
                NONE,
                List.of(new CollectionView.Document("", 2048, Instant.EPOCH)),
                Extremes.Reach.SAMPLE,
                new Extremes.LongArray(name, 7),
                Extremes.Reach.ALL,
                indexes,
                "{a: 1}",
                keyProblems,
                List.of(),
                List.of(),
                List.of(),
                List.of(gap),
                false,
                details);
    }

    private static CheckResult result(List<CollectionView> views) {
        return result(Snapshots.judged("prod"), views);
    }

    private static CheckResult result(Snapshot snapshot, List<CollectionView> views) {
        return new CheckResult(snapshot, null, views, true, 60, Allowance.DEFAULT);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "<script>x</script>",
                "a|b",
                "*b* _i_ `c`",
                "[x](http://x) ![y](z)",
                "&amp; \\<",
                "snake_case_name"
            })
    void aNameStaysTextInBothFormats(String name) {
        CheckResult result = result(List.of(view(name, 1, List.of("monotonic"))));
        String escaped = name.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
        assertThat(AuditReport.html(List.of(result))).contains(">shop." + escaped + "</td>");
        assertThat(HtmlRenderer.builder()
                        .build()
                        .render(Parser.builder().build().parse(AuditReport.markdown(List.of(result)))))
                .contains("| shop." + escaped + " | 10 | 1 B | at least 2 KiB | 7 in " + escaped + " |");
    }

    @Test
    void healthyCollectionsAreFoldedAwayAndATicketOnlyCountsThem() {
        CheckResult result = result(IntStream.range(0, 100)
                .mapToObj(i -> view("c" + i, i, i == 3 ? List.of("low_cardinality") : List.of()))
                .toList());
        assertThat(AuditReport.markdown(List.of(result)))
                .containsSubsequence(
                        "1 poor shard key.",
                        "100 collections could not be examined",
                        "| shop.c3 |",
                        "is poor: low cardinality",
                        "99 collections in which nothing was found",
                        "Indexes: not reached yet.")
                .doesNotContain("| shop.c4 |");
        assertThat(AuditReport.html(List.of(result)))
                .containsSubsequence(">shop.c3<", "<details>", ">shop.c4<", "</details>");
    }

    @Test
    void aTicketSaysHowManyGapsItLeftOut() {
        assertThat(AuditReport.markdown(List.of(result(IntStream.range(0, 30)
                        .mapToObj(i -> view("c" + i, i, List.of(), "Only " + i + " documents were read."))
                        .toList()))))
                .contains("20 more gaps");
    }

    private static Diagnosis.Builder warning(String kind, String collection, String summary) {
        return Diagnosis.of(new FindingId(kind, List.of(collection)), Severity.WARNING)
                .in(new Namespace("shop", collection))
                .remedy("Mend it.")
                .summary(summary);
    }

    private static CheckResult found(Stream<Diagnosis.Builder> ranked) {
        List<Finding> findings = ranked.map(each -> Finding.opened(each.confirmedBy(Confirm.of("")), Instant.EPOCH))
                .toList();
        return result(Snapshots.at(Instant.EPOCH, Snapshots.WATCHER, findings, List.of(), List.of()), List.of());
    }

    private static List<String> inEveryFormat(CheckResult result) {
        return List.of(
                AuditReport.html(List.of(result)), AuditReport.markdown(List.of(result)), TextReport.of(result, false));
    }

    @Test
    void itOpensWithWhatWillBreakAndManyAlikeFindingsTakeOnePlace() {
        CheckResult result = found(Stream.concat(
                Stream.of(warning("document_growth", "chats", "A document is full in about 14 minutes.")
                        .with(EvidenceKeys.SECONDS_TO_LIMIT, 840.0)
                        .with(EvidenceKeys.CAUSE, "growing_inserts")),
                IntStream.range(0, 40).mapToObj(i -> warning("schema_drift", "c" + i, "Odd ids in c" + i + "."))));
        assertThat(inEveryFormat(result))
                .allSatisfy(report -> assertThat(report)
                        .containsSubsequence(
                                "What matters most",
                                "A document is full in about 14 minutes. Deadline: about 1970-01-01 00:14 UTC.",
                                "39 more findings are of this kind.",
                                "A document is full in about 14 minutes.",
                                "Time to the limit",
                                "39 more like it",
                                "Odd ids in c1.")
                        .doesNotContain("seconds_to_limit", "growing_inserts"));
        assertThat(AuditReport.html(List.of(result)))
                .contains("Document growing toward 16 MiB in shop.chats", "Odd ids in c39.")
                .containsOnlyOnce("Field of mixed types")
                .doesNotContain("document_growth");
        assertThat(TextReport.of(result, false).lines())
                .containsAll(result.snapshot().findings().stream()
                        .map(finding -> "WARNING " + finding.kind() + " " + finding.id())
                        .toList());
    }

    @Test
    void aDeadlineIsInTheOpeningHoweverManyFaultsRankAboveIt() {
        CheckResult result = found(Stream.concat(
                Stream.of("blocked_operations", "fanout_interrupted", "election_storm", "large_document")
                        .map(kind -> warning(kind, "a", kind)),
                Stream.of(warning("document_growth", "b", "Full in 30 days.")
                        .with(EvidenceKeys.SECONDS_TO_LIMIT, 2_592_000.0))));
        assertThat(new Opening(result).outlook())
                .containsExactly(
                        "blocked_operations",
                        "fanout_interrupted",
                        "election_storm",
                        "Full in 30 days. Deadline: about 1970-01-31 00:00 UTC.");
    }

    @Test
    void aCauseIsNeverFoldedAwayAmongThoseLikeIt() {
        List<Finding> ranked = new ArrayList<>(found(IntStream.range(0, 6)
                        .mapToObj(i -> warning(i < 5 ? "fanout_storm" : "replication_lag", "c" + i, "")))
                .snapshot()
                .findings());
        Finding.Cause cause = new Finding.Cause(ranked.get(4).id(), "fanout_storm", Finding.Confidence.LIKELY, "");
        ranked.set(5, ranked.get(5).withCause(cause));
        assertThat(AlikeFindings.of(ranked))
                .extracting(AlikeFindings::worst)
                .containsExactly(ranked.get(0), ranked.get(4), ranked.get(5));
    }

    @Test
    void damageInThePastIsInTheOpeningThoughNothingIsOpenNow() {
        Diagnosis stopped =
                warning("fanout_interrupted", "a", "A write stopped half way.").confirmedBy(Confirm.of(""));
        Instant now = Instant.EPOCH.plusSeconds(3600);
        Finding episode = Finding.opened(stopped, Instant.EPOCH).ended(Outcome.NO_REPAIR_SEEN, now);
        PastReport past = new PastReport(Instant.EPOCH, now, Map.of(), true, 9, List.of(episode), List.of());
        CheckResult result = new CheckResult(Snapshots.judged("prod"), past, List.of(), true, 60, Allowance.DEFAULT);
        assertThat(AuditReport.markdown(List.of(result)))
                .containsSubsequence(
                        "What matters most",
                        "On 1970-01-01 00:00 UTC: A write stopped half way. No repair was seen.",
                        "In all it found 1 episode in the past.")
                .doesNotContain("Nothing was found");
    }

    @Test
    void anIndexIsOfferedForRemovalOnlyWithItsAdvice() {
        List<Index> indexes = Stream.of(IndexVerdict.UNUSED, IndexVerdict.TOO_EARLY, IndexVerdict.HINTED)
                .map(verdict -> new Index(
                        verdict.label(),
                        "{a: 1}",
                        List.of(),
                        0,
                        700_000,
                        false,
                        verdict,
                        "",
                        "Hide it first.",
                        "hide()"))
                .toList();
        CheckResult result =
                result(List.of(view("a", 1, List.of(), "", indexes, Details.none(CollectionView.Type.COLLECTION))));
        assertThat(inEveryFormat(result))
                .allSatisfy(report -> assertThat(report)
                        .containsSubsequence(
                                "3 in all; unused unused for 8",
                                "; 1 too early to tell",
                                "unused on shop.a: Hide it first. To hide it: hide()")
                        .containsOnlyOnce("Hide it first."));
    }

    @Test
    void aTimeSeriesHasMeasurementsAndBuckets() {
        Details series = new Details(
                CollectionView.Type.TIMESERIES,
                NONE,
                OptionalDouble.of(2),
                null,
                null,
                null,
                List.of(),
                List.of(),
                List.of());
        assertThat(CollectionCells.of(view("a", 1, List.of(), "", null, series)))
                .contains("about 10 measurements in 2 buckets");
    }

    @Test
    void aRefusedCheckSaysSoFirstAndOneThatIsWarmingUpDoesNot() {
        CheckStatus refused = new CheckStatus("disk_space", CheckStatus.State.BLIND, "missing grant dbStats");
        assertThat(inEveryFormat(result(Snapshots.judged("prod", refused), List.of())))
                .allSatisfy(report -> assertThat(report)
                        .containsSubsequence("is incomplete", "MongoDB refused some reads", "missing grant dbStats")
                        .doesNotContain("Nothing was found."));
        CheckStatus warming = new CheckStatus("disk_space", CheckStatus.State.WARMING, "warming up");
        assertThat(inEveryFormat(result(Snapshots.judged("prod", warming), List.of())))
                .allSatisfy(report -> assertThat(report).doesNotContain("incomplete", "Nothing was found."));
    }

    @Test
    void aClusterWithoutANameIsKnownByItsDatabases() {
        assertThat(AuditReport.markdown(List.of(result(Snapshots.judged("mongodb"), List.of(view("a", 1, List.of()))))))
                .startsWith("# Audit of the MongoDB cluster that holds shop, 1970-01-01");
    }
}
