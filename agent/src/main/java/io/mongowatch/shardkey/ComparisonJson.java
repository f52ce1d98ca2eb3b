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
        long reshardSeconds,
        long reshardOplogBytesPerShard,
        String reshardMethod,
        List<KeyJson> candidates,
        List<String> notes,
        @Nullable KeyJson current) {

    static ComparisonJson of(Comparison comparison) {
        SampledDocuments sample = comparison.sample;
        return new ComparisonJson(
                sample.namespace().toString(),
                Math.round(sample.documents()),
                Math.round(sample.sizeBytes()),
                sample.rows().size(),
                comparison.shards,
                Math.round(comparison.cost.diskBytes()),
                Math.round(comparison.cost.seconds()),
                Math.round(comparison.cost.oplogBytesPerShard()),
                ReshardCost.METHOD,
                comparison.candidates.stream()
                        .map(each -> KeyJson.of(each, comparison))
                        .toList(),
                comparison.notes(),
                comparison.current.map(each -> KeyJson.of(each, comparison)).orElse(null));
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
            @Nullable JsonNode topValue,
            boolean readsAssessed,
            @Nullable Double scatterShare,
            @Nullable List<String> scatteredShapes,
            String command) {

        static KeyJson of(Prediction prediction, Comparison comparison) {
            Map<String, Object> pattern = new LinkedHashMap<>();
            prediction
                    .key()
                    .columns()
                    .forEach(column -> pattern.put(column.field(), column.hashed() ? "hashed" : (Object) 1));
            return new KeyJson(
                    pattern,
                    comparison.problems(prediction),
                    prediction.cardinality(),
                    prediction.topShare(),
                    prediction.monotonicity(),
                    prediction.missingShare(),
                    prediction.arrayShare(),
                    prediction.dataShares(),
                    prediction.writeShares(),
                    prediction.jumboChunks(),
                    prediction.topValue().isEmpty() ? null : Json.tree(prediction.topValue()),
                    comparison.workload.isPresent(),
                    comparison
                            .workload
                            .map(seen -> seen.scatterShare(prediction.key()))
                            .orElse(null),
                    comparison
                            .workload
                            .map(seen -> seen.scatteredShapes(prediction.key(), comparison.redact))
                            .orElse(null),
                    comparison.command(prediction.key()));
        }
    }
}
