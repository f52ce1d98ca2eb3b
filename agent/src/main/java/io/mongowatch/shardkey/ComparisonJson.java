package io.mongowatch.shardkey;

import com.fasterxml.jackson.databind.JsonNode;
import io.mongowatch.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A comparison as {@code shard-key --format json} prints it. */
record ComparisonJson(
        String namespace,
        long documents,
        long sizeBytes,
        int sampled,
        int shards,
        long reshardDiskBytes,
        List<KeyJson> candidates,
        List<String> notes,
        @Nullable KeyJson current) {

    static ComparisonJson of(Comparison comparison) {
        Sample sample = comparison.sample;
        return new ComparisonJson(
                sample.namespace().toString(),
                Math.round(sample.documents()),
                Math.round(sample.sizeBytes()),
                sample.rows().size(),
                comparison.shards,
                Math.round(comparison.reshardDiskBytes()),
                comparison.candidates.stream().map(KeyJson::of).toList(),
                comparison.notes(),
                comparison.current.map(KeyJson::of).orElse(null));
    }

    /** The prediction for one key. In the key's pattern, each field has 1 or "hashed". */
    record KeyJson(
            Map<String, Object> key,
            List<String> problems,
            int cardinality,
            double topValueShare,
            double monotonicity,
            double missingShare,
            double arrayShare,
            List<Double> dataSharePerShard,
            List<Double> writeSharePerShard,
            int jumboChunks,
            @Nullable JsonNode topValue) {

        static KeyJson of(Prediction prediction) {
            Map<String, Object> pattern = new LinkedHashMap<>();
            prediction
                    .key()
                    .columns()
                    .forEach(column -> pattern.put(column.field(), column.hashed() ? "hashed" : (Object) 1));
            return new KeyJson(
                    pattern,
                    prediction.problems(),
                    prediction.cardinality(),
                    prediction.topShare(),
                    prediction.monotonicity(),
                    prediction.missingShare(),
                    prediction.arrayShare(),
                    prediction.dataShares(),
                    prediction.writeShares(),
                    prediction.jumboChunks(),
                    prediction.topValue().isEmpty() ? null : Json.tree(prediction.topValue()));
        }
    }
}
