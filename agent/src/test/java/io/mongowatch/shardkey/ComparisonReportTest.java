package io.mongowatch.shardkey;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.BsonOrder;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.junit.jupiter.api.Test;

class ComparisonReportTest {
    private static final ShardKey HASHED = ShardKey.parse("{_id: 'hashed'}");
    private static final ShardKey RISING = ShardKey.parse("{_id: 1}");

    private static String report(ShardKey... candidates) {
        Random random = new Random(1);
        List<SampledDocuments.Row> rows = IntStream.range(0, 2000)
                .mapToObj(i ->
                        new SampledDocuments.Row(i, 60, List.of(new BsonInt64(random.nextLong()), new BsonInt32(i))))
                .toList();
        SampledDocuments sample = new SampledDocuments(
                new Namespace("shop", "events"),
                1e6,
                6e7,
                0,
                1e8,
                2,
                null,
                new TreeMap<>(BsonOrder::compare),
                List.of(new SampledDocuments.Column("_id", true), new SampledDocuments.Column("_id", false)),
                rows);
        return ComparisonReport.text(Comparison.of(sample, Optional.empty(), List.of(candidates), 2, false));
    }

    @Test
    void onlyAKeyWithoutProblemsGetsACommand() {
        assertThat(report(RISING, HASHED).lines())
                .filteredOn(line -> line.contains("adminCommand"))
                .singleElement()
                .asString()
                .contains("hashed");
        assertThat(report(RISING)).contains("none is advised").doesNotContain("adminCommand");
    }
}
