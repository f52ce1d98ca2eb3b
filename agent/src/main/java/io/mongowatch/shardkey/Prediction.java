package io.mongowatch.shardkey;

import static java.util.Objects.requireNonNull;

import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.BsonOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * What one key would do. The sample is cut into equal bytes in key order, as the balancer would leave it, and its
 * newest documents stand for new writes.
 *
 * @param monotonicity the rank correlation of the key with insertion order, from -1 to 1
 */
record Prediction(
        ShardKey key,
        int cardinality,
        String topValue,
        double topShare,
        double monotonicity,
        double missingShare,
        double arrayShare,
        List<Double> dataShares,
        List<Double> writeShares,
        int jumboChunks,
        List<String> problems) {
    /** The server's own analyzeShardKey draws the line here too. */
    private static final double MONOTONIC = 0.7;

    private static final double DOMINANT = 0.2;
    private static final double NEWEST_SHARE = 0.05;
    private static final int OUTLIERS = 5;

    /** The sampled documents under one key value. */
    private record Value(List<SampledDocuments.Row> rows, double bytes) {}

    static Prediction of(ShardKey key, SampledDocuments sample, int shards, boolean redact) {
        Function<SampledDocuments.Row, BsonValue> routed = sample.reader(key.columns());
        Map<BsonValue, List<SampledDocuments.Row>> grouped = new TreeMap<>(BsonOrder::compare);
        sample.rows()
                .forEach(row -> grouped.computeIfAbsent(routed.apply(row), unused -> new ArrayList<>(1))
                        .add(row));
        int heaviest = heaviestCounted(sample);
        List<Value> values = grouped.values().stream()
                .map(rows -> new Value(
                        rows,
                        rows.stream()
                                .mapToDouble(row -> Math.min(heaviest, row.bytes()))
                                .sum()))
                .toList();
        double sampledBytes = values.stream().mapToDouble(Value::bytes).sum();
        IdentityHashMap<SampledDocuments.Row, Integer> ranks = new IdentityHashMap<>();
        IdentityHashMap<SampledDocuments.Row, Integer> placed = new IdentityHashMap<>();
        double[] data = new double[shards];
        double before = 0;
        for (Value value : values) {
            int shard = (int) Math.min(shards - 1, (before + value.bytes() / 2) / sampledBytes * shards);
            int rank = ranks.size() + value.rows().size() / 2;
            value.rows().forEach(row -> {
                ranks.put(row, rank);
                placed.put(row, shard);
            });
            data[shard] += value.bytes();
            before += value.bytes();
        }
        int size = sample.rows().size();
        Collection<List<SampledDocuments.Row>> histories = histories(sample);
        double monotonicity = histories.stream()
                .mapToDouble(rows -> correlation(rows, ranks) * rows.size() / size)
                .sum();
        boolean monotonic = Math.abs(monotonicity) >= MONOTONIC && !key.startsHashed();
        double[] writes = new double[shards];
        if (monotonic && histories.size() > 1) {
            // Each present shard has a newest document of its own, but only one end of the range takes new ones.
            writes[monotonicity > 0 ? shards - 1 : 0] = 1;
        } else {
            histories.forEach(rows -> rows.subList(
                            rows.size() - (int) Math.ceil(rows.size() * NEWEST_SHARE), rows.size())
                    .forEach(row -> writes[requireNonNull(placed.get(row))]++));
        }
        Value top = Collections.max(
                values, Comparator.comparingInt(value -> value.rows().size()));
        Function<SampledDocuments.Row, BsonValue> plain = sample.reader(key.unhashedColumns());
        double topShare = (double) top.rows().size() / size;
        double missing = shareWithField(sample, plain, BsonValue::isNull);
        double arrays = shareWithField(sample, plain, BsonValue::isArray);
        int jumbo = (int) values.stream()
                .filter(value -> value.rows().size() >= 3
                        && value.bytes() / sampledBytes * sample.sizeBytes() > 2 * sample.chunkSizeBytes())
                .count();
        List<Double> writeShares = shares(writes);
        Map<String, Boolean> problems = new LinkedHashMap<>();
        problems.put("monotonic", monotonic);
        problems.put("low_cardinality", values.size() < Math.min(Math.max(100, 20.0 * shards), size / 2.0));
        problems.put("dominant_value", topShare > DOMINANT && top.rows().size() > 1);
        problems.put(
                "uneven_writes",
                !monotonic
                        && size >= 1000
                        && Collections.max(writeShares) >= Math.min(3.0 / shards, (1 + 1.0 / shards) / 2));
        problems.put("jumbo_chunks", jumbo > 0);
        problems.put("missing_values", missing >= 0.01);
        problems.put("array_values", arrays > 0);
        BsonDocument shown = new BsonDocument();
        Iterator<BsonValue> topValues = plain.apply(top.rows().get(0)).asArray().iterator();
        key.fields().forEach(field -> shown.append(field, topValues.next()));
        return new Prediction(
                key,
                values.size(),
                redact || top.rows().size() == 1 ? "" : BsonKey.of(shown).json(),
                topShare,
                monotonicity,
                missing,
                arrays,
                shares(data),
                writeShares,
                jumbo,
                problems.keySet().stream().filter(problems::get).toList());
    }

    /**
     * The size at which sampled documents are capped. One huge document would otherwise stand for thousands, and skew
     * the split between the shards.
     */
    private static int heaviestCounted(SampledDocuments sample) {
        int[] sizes = sample.rows().stream()
                .mapToInt(SampledDocuments.Row::bytes)
                .sorted()
                .toArray();
        return sizes[sizes.length - 1 - Math.min(OUTLIERS, sizes.length / 100)];
    }

    /** The rows in insertion order. Record ids compare only within a shard. */
    private static Collection<List<SampledDocuments.Row>> histories(SampledDocuments sample) {
        Function<SampledDocuments.Row, BsonValue> current = sample.reader(
                sample.current() == null ? List.of() : sample.current().columns());
        return sample.rows().stream()
                .sorted(Comparator.comparingDouble(SampledDocuments.Row::recordId))
                .collect(Collectors.groupingBy(
                        row -> Optional.ofNullable(sample.owners().floorEntry(current.apply(row)))
                                .map(Map.Entry::getValue)
                                .orElse("")))
                .values();
    }

    private static double correlation(
            List<SampledDocuments.Row> rows, IdentityHashMap<SampledDocuments.Row, Integer> ranks) {
        double meanRank = rows.stream()
                .mapToDouble(row -> requireNonNull(ranks.get(row)))
                .average()
                .orElse(0);
        double together = 0;
        double ageSpread = 0;
        double rankSpread = 0;
        for (int i = 0; i < rows.size(); i++) {
            double age = i - (rows.size() - 1) / 2.0;
            double rank = requireNonNull(ranks.get(rows.get(i))) - meanRank;
            together += age * rank;
            ageSpread += age * age;
            rankSpread += rank * rank;
        }
        return ageSpread * rankSpread == 0 ? 0 : together / Math.sqrt(ageSpread * rankSpread);
    }

    private static List<Double> shares(double[] amounts) {
        double total = Arrays.stream(amounts).sum();
        return Arrays.stream(amounts).map(amount -> amount / total).boxed().toList();
    }

    private static double shareWithField(
            SampledDocuments sample, Function<SampledDocuments.Row, BsonValue> fields, Predicate<BsonValue> test) {
        return (double) sample.rows().stream()
                        .filter(row -> fields.apply(row).asArray().stream().anyMatch(test))
                        .count()
                / sample.rows().size();
    }
}
