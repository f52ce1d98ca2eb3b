package io.mongowatch.engine.view;

import static io.mongowatch.detect.query.PlayedQueries.along;
import static io.mongowatch.detect.query.PlayedQueries.find;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.detect.Facts;
import io.mongowatch.detect.Rig;
import io.mongowatch.detect.query.PlanRegression;
import io.mongowatch.detect.query.PlayedQueries;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexProposal;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Selectivity;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IndexProposalsTest {
    private final Rig rig = new Rig(PlanRegression::new, this::answer);
    private final PlayedQueries queries = new PlayedQueries(rig);

    private Observation answer(Probe probe) {
        return queries.answer(probe);
    }

    private List<IndexProposal> adviceFor(Runnable second) {
        rig.run(90, () -> {
            second.run();
            queries.emit();
        });
        return rig.collection(Facts.ORDERS).details().proposals();
    }

    private void scans(String query) {
        queries.runs(find(query), Plan.COLLECTION_SCAN, 2, 50, PlayedQueries.DOCUMENTS);
    }

    private static List<String> described(List<IndexProposal> proposals) {
        return proposals.stream()
                .map(each -> (Index.pattern(each.key()) + " " + each.options()).strip())
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        _id:1              | {a: 1}; {a: 1, b: 1}                          | {a: 1, b: 1}
        _id:1              | {b: 1}; {a: 1, b: 1}; {b: 1, a: {$gt: 1}}     | {b: 1, a: 1}
        _id:1              | {a: 1}; {b: 1}                                | {a: 1}; {b: 1}
        _id:1              | {state: 1}, sort: {at: -1, n: 1}              | {state: 1, at: -1, n: 1}
        _id:1              | {$or: [{a: 1}, {b: 1}]}                       | {a: 1}; {b: 1}
        _id:1; a:1         | {$or: [{a: 1}, {b: 1}]}                       | {b: 1}
        _id:1              | {tags: 1, labels: 1}                          | {labels: 1}
        _id:1              | {lines: {$elemMatch: {a: 1, b: {$gt: 1}}}}    | {lines.a: 1, lines.b: 1}
        _id:1; a:1         | {a: 1}, collation: {locale: "fr"}             | {a: 1, _id: 1} {collation: {locale: "fr"}}
        _id:1; a:1 PARTIAL | {a: 1}                                        | {a: 1, _id: 1}
        _id:1; a:1 HIDDEN  | {a: 1}                                        |
        _id:1; a:1 BUILDING| {a: 1}                                        |
        _id:1              | {a: 1}, hint: {$natural: 1}                   |
        _id:1              | {common: 1}                                   |
        _id:1              | {a: {$regex: "x"}}                            |
        """)
    void theFewestIndexesThatServeSomeScans(String indexes, String scans, String expected) {
        queries.indexes = indexes;
        queries.shares.putAll(Map.of("state", 0.2, "common", 0.9));
        queries.arrays = Set.of("tags", "labels", "lines");

        List<IndexProposal> advice =
                adviceFor(() -> Stream.of(scans.split("; ")).forEach(this::scans));

        assertThat(described(advice))
                .map(text -> text.replaceAll("\"(lines\\.\\w)\"", "$1"))
                .containsExactlyInAnyOrder(expected == null ? new String[0] : expected.split("; "));
    }

    @Test
    void anIndexThatFitsInPartIsExtended() {
        queries.indexes = "_id:1; state:1";
        queries.shares.put("state", 0.2);

        List<IndexProposal> advice =
                adviceFor(() -> queries.runs(find("{state: 1, sku: 1}"), along("state:1"), 5, 40, 20_000));

        assertThat(described(advice)).containsExactly("{state: 1, sku: 1}");
        assertThat(advice.get(0).replaces()).containsExactly("state_1");
        assertThat(advice.get(0).mean(IndexProposal.Helped::examinedBefore)).isCloseTo(20_000, within(1.0));
        assertThat(advice.get(0).mean(IndexProposal.Helped::examinedAfter)).isCloseTo(20, within(1.0));
        assertThat(advice.get(0).sizeBytes()).isBetween(0.5e6, 3e6);
    }

    @Test
    void noneIsWorthMoreThanItCostsTheWrites() {
        queries.writesPerSecond = 20_000;
        assertThat(adviceFor(() -> scans("{a: 1}"))).isEmpty();
    }

    @Test
    void theAdviceEndsOnceTheIndexIsBuilt() {
        assertThat(adviceFor(() -> scans("{a: 1}"))).hasSize(1);
        queries.indexes = "_id:1; a:1";
        assertThat(adviceFor(() -> queries.runs(find("{a: 1}"), along("a:1"), 2, 0.2, 100)))
                .isEmpty();
    }

    @Test
    void aQueryThatHasStoppedEarnsNone() {
        adviceFor(() -> scans("{a: 1}"));
        rig.run(600, queries::emit);
        assertThat(adviceFor(() -> {})).isEmpty();
    }

    @Test
    void withoutASampleItSaysThatAdviceIsMissing() {
        rig.lose(Selectivity.Find.class, Rig.Loss.FAILING);
        assertThat(adviceFor(() -> scans("{a: 1}"))).isEmpty();
        assertThat(rig.collection(Facts.ORDERS).notCovered()).anyMatch(gap -> gap.contains("not been sampled"));
    }
}
