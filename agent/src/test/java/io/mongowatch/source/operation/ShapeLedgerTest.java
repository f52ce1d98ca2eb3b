package io.mongowatch.source.operation;

import static io.mongowatch.detect.Facts.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.model.collection.Indexes;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.OperationRun;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.List;
import java.util.function.IntFunction;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShapeLedgerTest {
    private static final long START = 1_800_000_000_000L;

    private final ShapeLedger ledger = new ShapeLedger();

    private static OperationRun runner(String command, Plan plan, String appName) {
        Shape shape = ShapeParser.shape(ORDERS, new Reply(BsonDocument.parse("{find: 'orders', " + command + "}")))
                .orElseThrow();
        return new OperationRun(shape, plan, appName, "", 0, false, new BsonDocument(), OperationRun.Page.ALL);
    }

    /** Samples once a second for 100 s, and catches one operation each time. */
    private List<TopShapes.Total> totals(IntFunction<OperationRun> running) {
        for (int second = 0; second < 100; second++) {
            long now = START + second * 1000L;
            ledger.caught(running.apply(second), now, new Cost.Sampled(ledger.beginSample(now, 5000), 1, 0, 0), "");
        }
        return ledger.top(START + 100_000).totals();
    }

    @Test
    void anApplicationWithMoreShapesThanAreKeptStillHasAllItsTime() {
        List<TopShapes.Total> totals = totals(second ->
                runner("filter: {f" + (char) ('a' + second / 10) + second % 10 + ": 1}", Plan.UNKNOWN, "api"));
        assertThat(totals).hasSizeLessThan(100);
        assertThat(totals.stream().mapToDouble(TopShapes.Total::busyRatio).sum())
                .isCloseTo(1, within(0.001));
    }

    @Test
    void aShapeHasOneRowWhateverItsPlan() {
        assertThat(totals(second ->
                        runner("filter: {a: 1}", second % 2 == 0 ? Plan.UNKNOWN : Plan.COLLECTION_SCAN, "api")))
                .containsExactly(new TopShapes.Total(ORDERS, "find {a: ?}", "api", 1));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "'a_1' | true",
                "{a: 1.0} | true",
                "{$hint: 'a_1'} | true",
                "{a: -1} | false",
                "{a: 1, b: 1} | false",
                "{$natural: 1} | false"
            })
    void aHintIsRememberedByNameOrByKey(String hint, boolean named) {
        totals(second -> runner(second == 0 ? "hint: " + hint : "filter: {}", Plan.UNKNOWN, "api"));
        ledger.top(START + 86_400_000);
        assertThat(ledger.hints.names(ORDERS, Indexes.of("a:1"))).isEqualTo(named);
    }

    @Test
    void aFloodOfShapesIsPassedOnBoundedWithItsTimeAndSparesTheCostlyOne() {
        ledger.beginSample(START, 5000);
        ledger.beginSample(START + 5000, 5000);
        for (int i = 0; i < 3000; i++) {
            Shape shape =
                    new Shape(ORDERS, Shape.Verb.FIND, "find " + i, List.of(), List.of(), List.of(), true, List.of());
            ledger.caught(
                    new OperationRun(shape, Plan.UNKNOWN, "", "", 0, false, new BsonDocument(), OperationRun.Page.ALL),
                    START,
                    new Cost.Sampled(i == 5 ? 9 : 1, 1, 0, 0),
                    "");
        }
        QueryWork work = ledger.takeWork(START + 5000).orElseThrow();
        assertThat(work.rows())
                .hasSizeLessThanOrEqualTo(400)
                .anyMatch(row -> row.shape().text().equals("find 5"));
        assertThat(work.otherSeconds()
                        + work.rows().stream()
                                .mapToDouble(row -> row.cost().seconds())
                                .sum())
                .isEqualTo(3008);
    }
}
