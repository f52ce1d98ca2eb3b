package io.mongowatch.detect.sharding;

import io.mongowatch.signal.Condition;
import io.mongowatch.signal.RateWindow;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** One collection's operations of one kind, by shard and second. */
final class ShardLoad {
    static final int WINDOW_SECONDS = 30;
    private static final int SLICE_SECONDS = 10;

    private final Map<String, RateWindow> shards = new HashMap<>();

    RateWindow of(String shard) {
        return shards.computeIfAbsent(shard, unused -> new RateWindow());
    }

    /** Spreads a counter's rise evenly over the time between two polls. */
    void spread(String shard, double count, long fromMillis, long toMillis) {
        long seconds = Math.max(1, toMillis / 1000 - fromMillis / 1000);
        for (long second = Math.min(seconds, 60); second >= 1; second--) {
            of(shard).add(toMillis - second * 1000, count / seconds);
        }
    }

    Map<String, Double> rates(long endMillis, int seconds) {
        Map<String, Double> rates = new TreeMap<>();
        shards.forEach((shard, window) -> rates.put(shard, window.perSecond(endMillis, seconds)));
        return rates;
    }

    /** Hot once every slice of the window is busy and skewed. One that was hot is judged by the whole window. */
    boolean isHot(long endMillis, Condition busy, Condition skewed, boolean wasHot) {
        Predicate<Map<String, Double>> hot = rates ->
                total(rates) > 0 && busy.isMetBy(total(rates), wasHot) && skewed.isMetBy(topShare(rates), wasHot);
        return wasHot
                ? hot.test(rates(endMillis, WINDOW_SECONDS))
                : IntStream.range(0, WINDOW_SECONDS / SLICE_SECONDS)
                        .allMatch(slice -> hot.test(rates(endMillis - 1000L * slice * SLICE_SECONDS, SLICE_SECONDS)));
    }

    int sizeBytes() {
        return shards.size() * (RateWindow.BYTES + 48);
    }

    boolean isIdle(long nowMillis) {
        return shards.values().stream().allMatch(window -> window.isIdle(nowMillis));
    }

    static double total(Map<String, Double> rates) {
        return rates.values().stream().mapToDouble(Double::doubleValue).sum();
    }

    static double topShare(Map<String, Double> rates) {
        return rates.values().stream().mapToDouble(Double::doubleValue).max().orElse(0) / total(rates);
    }

    /** The shard with the highest rate, or empty if there is none. */
    static String busiest(Map<String, Double> rates) {
        return rates.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse("");
    }
}
