package io.mongowatch.source.operation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.mongowatch.detect.Facts;
import io.mongowatch.detect.query.PlayedQueries;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.OperationRun;
import io.mongowatch.parse.operation.SelectivityQuery;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExamplesTest {
    private static final double DOCUMENTS = 1e6;

    private final Examples examples = new Examples();
    private Shape shape;

    private void note(String filter) {
        shape = PlayedQueries.find(filter);
        examples.note(new OperationRun(
                shape, Plan.COLLECTION_SCAN, "", "", 0, false, BsonDocument.parse(filter), OperationRun.Page.ALL));
    }

    private SelectivityQuery query() {
        return new SelectivityQuery(new Selectivity.Find(Facts.ORDERS, List.of(shape), List.of()), examples::of);
    }

    /** In a sample of a thousand, one value of the path is usually in a twentieth. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {a: 1}                         | 400 | 0.05
        {a: 1}; {a: 1}                 | 400 | 0.4
        {a: 1}; {a: 1}                 | 0   | 0.0005
        {a: 1}; {a: 2}; {a: 3}; {a: 4} | 400 | 0.05
        {a: 1}; {a: 2}; {a: 3}; {a: 4} | 8   | 0.002
        {a: {$in: [1, 2, 3]}}          | 130 | 0.13
        {a: {$gt: 1}}; {a: {$gt: 2}}   | 30  | 0.03
        {a: "###"}; {a: "###"}         | 0   | 0.05
        """)
    void theValuesCountOnlyWhereTheyAreTypicalOfTheQuery(String filters, int matches, double share) {
        Stream.of(filters.split("; ")).forEach(this::note);
        SelectivityQuery query = query();
        BsonDocument row = new BsonDocument();
        List<BsonDocument> stages = query.stages();
        stages.get(stages.size() - 1).getDocument("$facet").forEach((name, facet) -> {
            int count = facet.toString().contains("$or") ? matches : 1000;
            row.putAll(BsonDocument.parse("{'%s': [{n: %d, pairs: 49950}]}".formatted(name, count)));
        });

        Selectivity found = query.parse(0, new Reply(row), DOCUMENTS);

        assertThat(found.shapes().get(shape).shares().get("a")).isCloseTo(share, within(share / 100));
    }

    @Test
    void aLongFilterIsNotKeptAndAPatternIsNeverRun() {
        note("{a: '" + "x".repeat(1000) + "'}");
        assertThat(examples.of(shape).comparisons()).isEmpty();

        note("{a: {$regex: '^ab(c+)+$'}}");
        assertThat(query().stages().toString()).contains("\"$gte\": \"ab\"").doesNotContain("(c+)");
    }
}
