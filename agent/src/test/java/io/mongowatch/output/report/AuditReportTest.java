package io.mongowatch.output.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.engine.CollectionView;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.output.CheckResult;
import io.mongowatch.output.Snapshots;
import java.time.Instant;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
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
        return new CollectionView(
                new Namespace("shop", name),
                Instant.EPOCH,
                OptionalDouble.of(10),
                OptionalDouble.of(sizeBytes),
                NONE,
                NONE,
                List.of(new CollectionView.Document("", 2048)),
                Extremes.Reach.SAMPLE,
                new Extremes.LongArray(name, 7),
                Extremes.Reach.ALL,
                null,
                "{a: 1}",
                keyProblems,
                List.of(),
                List.of(),
                List.of(),
                List.of(gap),
                false);
    }

    private static CheckResult result(List<CollectionView> views) {
        return new CheckResult(
                Snapshots.at(Instant.EPOCH, Snapshots.WATCHER, List.of(), List.of(), List.of()),
                null,
                views,
                true,
                60,
                Allowance.DEFAULT);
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
        CheckResult result = result(List.of(view(name, 1, List.of())));
        String escaped = name.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
        assertThat(AuditReport.html(result)).contains(">shop." + escaped + "</td>");
        assertThat(HtmlRenderer.builder()
                        .build()
                        .render(Parser.builder().build().parse(AuditReport.markdown(result))))
                .contains("| shop." + escaped + " | 10 | 1 B | at least 2 KiB | 7 in " + escaped + " |");
    }

    @Test
    void aTicketGetsThoseWithSomethingToMendAndSaysHowManyItLeftOut() {
        CheckResult result = result(IntStream.range(0, 100)
                .mapToObj(i -> view("c" + i, i, i == 3 ? List.of("low_cardinality") : List.of()))
                .toList());
        assertThat(AuditReport.markdown(result))
                .containsSubsequence(
                        "Poor shard keys: 1.",
                        "100 collections could not be examined",
                        "| shop.c3 |",
                        "is poor: low cardinality",
                        "| shop.c99 |",
                        "75 more collections",
                        "Indexes: not reached yet.")
                .doesNotContain("| shop.c4 |");
        assertThat(AuditReport.html(result)).contains(">shop.c4<");
    }

    @Test
    void aTicketSaysHowManyGapsItLeftOut() {
        assertThat(AuditReport.markdown(result(IntStream.range(0, 30)
                        .mapToObj(i -> view("c" + i, i, List.of(), "Only " + i + " documents were read."))
                        .toList())))
                .contains("5 more gaps");
    }
}
