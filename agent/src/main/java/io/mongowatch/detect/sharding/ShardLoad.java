package io.mongowatch.detect.sharding;

import io.mongowatch.signal.RateWindow;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** One collection's operations of one kind, by shard and second. */
final class ShardLoad {
    static final int WINDOW_SECONDS = 30;
    private static final int SLICE_SECONDS = 10;

    private final Map<String, RateWindow> shards = new HashMap<>();
    private boolean hot;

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

    /** Hot once every slice of the window is busy and skewed; it cools only well below both limits. */
    boolean judge(long endMillis, double floor, double share) {
        hot = hot
                ? exceeds(rates(endMillis, WINDOW_SECONDS), floor / 2, share * 0.9)
                : IntStream.range(0, WINDOW_SECONDS / SLICE_SECONDS)
                        .allMatch(slice ->
                                exceeds(rates(endMillis - 1000L * slice * SLICE_SECONDS, SLICE_SECONDS), floor, share));
        return hot;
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

    private static boolean exceeds(Map<String, Double> rates, double floor, double share) {
        return total(rates) >= floor && topShare(rates) >= share;
    }
}
