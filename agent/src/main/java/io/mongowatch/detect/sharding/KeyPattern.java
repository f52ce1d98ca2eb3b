package io.mongowatch.detect.sharding;

import io.mongowatch.model.Key;
import io.mongowatch.model.sharding.ShardedCollection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a sample of written keys has in common.
 *
 * @param cause {@code hot_key}, {@code monotonic_key}, {@code hot_range} or {@code reads}
 */
record KeyPattern(
        String cause,
        @Nullable Key key,
        @Nullable Key min,
        @Nullable Key max) {
    static final int ENOUGH_READS = 20;

    private static final int MIN_READS = 5;
    private static final int MIN_SAMPLE = 12;

    /** The key of one sampled write. */
    record Written(Key key, boolean inserted) {}

    String explanation(String shardKey) {
        return switch (cause) {
            case "monotonic_key" ->
                "the key " + shardKey + " only moves one way, so every insert lands in the same chunk";
            case "hot_key" -> "one value of " + shardKey + " dominates";
            case "reads" ->
                key == null ? "the data in demand lives there" : "most of them ask for one value of " + shardKey;
            default -> "the writes fall in one range of " + shardKey;
        };
    }

    boolean isOfReads() {
        return cause.equals("reads");
    }

    /** Names the value that over half of the caught reads asked for. */
    static KeyPattern ofReads(List<Key> caught) {
        Key value = caught.stream()
                .filter(each -> Collections.frequency(caught, each) >= Math.max(MIN_READS, caught.size() / 2 + 1))
                .findFirst()
                .orElse(null);
        return new KeyPattern("reads", value, null, null);
    }

    /** The writes are in the order that they were made. */
    static KeyPattern of(List<Written> sample, ShardedCollection collection) {
        List<String> fields = collection.keyFields();
        if (sample.size() < MIN_SAMPLE) {
            return new KeyPattern("hot_range", null, null, null);
        }
        List<Key> keys =
                sample.stream().map(write -> write.key().project(fields)).toList();
        for (int length = fields.size(); length >= 1; length--) {
            List<String> prefix = fields.subList(0, length);
            Map.Entry<Key, Long> top = Collections.max(
                    keys.stream()
                            .collect(Collectors.groupingBy(key -> key.project(prefix), Collectors.counting()))
                            .entrySet(),
                    Map.Entry.comparingByValue());
            if (top.getValue() >= keys.size() * 0.4) {
                return new KeyPattern("hot_key", top.getKey(), null, null);
            }
        }
        // Concurrent writers interleave, so each key is compared with one well before it.
        int gap = keys.size() / 4;
        double direction = IntStream.range(gap, keys.size())
                .map(i -> Integer.signum(keys.get(i).compareTo(keys.get(i - gap))))
                .average()
                .orElse(0);
        boolean monotonic = Math.abs(direction) >= 0.7
                && !collection.hashedField().equals(fields.get(0))
                && sample.stream().filter(Written::inserted).count() * 2 >= sample.size();
        return new KeyPattern(
                monotonic ? "monotonic_key" : "hot_range", null, Collections.min(keys), Collections.max(keys));
    }
}
