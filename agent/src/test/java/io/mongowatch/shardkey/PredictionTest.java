package io.mongowatch.shardkey;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.BsonOrder;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.junit.jupiter.api.Test;

class PredictionTest {
    @Test
    void oneHugeDocumentInTheSampleDoesNotMakeAHashedKeyUneven() {
        Random random = new Random(1);
        ShardKey key = new ShardKey(List.of("_id"), "_id");
        List<SampledDocuments.Row> rows = IntStream.range(0, 2000)
                .mapToObj(i -> new SampledDocuments.Row(
                        i,
                        i == 7 ? 300_000 : 60,
                        List.of(new BsonInt64(i == 7 ? Long.MIN_VALUE : random.nextLong()), new BsonInt32(i))))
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
        assertThat(Prediction.of(key, sample, 2, false).problems()).isEmpty();
    }
}
