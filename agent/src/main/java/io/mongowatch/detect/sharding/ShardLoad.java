package io.mongowatch.detect.sharding;

import io.mongowatch.signal.RateWindow;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One collection's operations of one kind by shard: by the second for a minute, and in longer slots for five. */
final class ShardLoad {
    static final int WINDOW_SECONDS = 30;
    static final int LONG_WINDOW_SECONDS = 300;

    private static final int SLICE_SECONDS = 10;
    private static final int SLOT_SECONDS = 5;
    private static final int MIN_BURSTS = 3;

    /** A burst stands this far above the shard's average. */
    private static final double BURST_FACTOR = 1.5;

    private final Map<String, Windows> shards = new HashMap<>();

    /** One shard's operations. */
    record Windows(RateWindow recent, RateWindow longer) {
        void add(long atMillis, double count) {
            recent.add(atMillis, count);
            longer.add(atMillis, count);
        }

        void spread(double count, long fromMillis, long toMillis) {
            recent.spread(count, fromMillis, toMillis);
            longer.spread(count, fromMillis, toMillis);
        }
    }

    /** The rates by shard that make a collection hot, and the time between its bursts if it has any. */
    record Heat(Map<String, Double> rates, OptionalDouble intervalSeconds) {}

    /** Load is hot from this rate in all, with this share on one shard. */
    record Limits(double perSecond, double share) {
        Limits released() {
            return new Limits(perSecond / 2, share * 0.9);
        }

        boolean areMetBy(Map<String, Double> rates) {
            return total(rates) > 0 && total(rates) >= perSecond && topShare(rates) >= share;
        }
    }

    Windows of(String shard) {
        return shards.computeIfAbsent(shard, unused -> new Windows(new RateWindow(), new RateWindow(SLOT_SECONDS)));
    }

    Map<String, Double> rates(long endMillis, int seconds) {
        return rates(Windows::recent, endMillis, seconds);
    }

    private Map<String, Double> rates(Function<Windows, RateWindow> window, long endMillis, int seconds) {
        Map<String, Double> rates = new TreeMap<>();
        shards.forEach(
                (shard, windows) -> rates.put(shard, window.apply(windows).perSecond(endMillis, seconds)));
        return rates;
    }

    /** Hot in bursts, or in every slice of the window. Load that was hot is judged by the whole window. */
    Optional<Heat> heat(long endMillis, Limits limits, boolean wasHot, boolean wasBursty) {
        Map<String, Double> window = rates(endMillis, WINDOW_SECONDS);
        boolean steady = wasHot
                ? limits.released().areMetBy(window)
                : IntStream.range(0, WINDOW_SECONDS / SLICE_SECONDS)
                        .allMatch(slice ->
                                limits.areMetBy(rates(endMillis - 1000L * slice * SLICE_SECONDS, SLICE_SECONDS)));
        return hotBursts(endMillis, limits, wasHot && wasBursty)
                .or(() -> steady ? Optional.of(new Heat(window, OptionalDouble.empty())) : Optional.empty());
    }

    /**
     * Present if skewed bursts keep coming, and are hot with their pauses counted in. It takes three, or two if they
     * were hot before, and ends when the next is overdue by half.
     */
    private Optional<Heat> hotBursts(long endMillis, Limits limits, boolean wasHot) {
        Limits inForce = wasHot ? limits.released() : limits;
        Map<String, Double> overall = rates(Windows::longer, endMillis, LONG_WINDOW_SECONDS);
        if (total(overall) < limits.released().perSecond() / 10) {
            return Optional.empty();
        }
        String hot = busiest(overall);
        double least = Math.max(limits.released().perSecond(), BURST_FACTOR * overall.getOrDefault(hot, 0.0));
        List<Integer> startsAgo = new ArrayList<>();
        int endAgo = Integer.MAX_VALUE;
        int pauseSeconds = 0;
        for (int ago = LONG_WINDOW_SECONDS; ago > 0; ago -= SLOT_SECONDS) {
            Map<String, Double> slot = rates(Windows::longer, endMillis - 1000L * (ago - SLOT_SECONDS), SLOT_SECONDS);
            double own = slot.getOrDefault(hot, 0.0);
            if (own > 0 && own >= least && own / total(slot) >= inForce.share()) {
                if (endAgo != ago) {
                    pauseSeconds += startsAgo.isEmpty() ? 0 : endAgo - ago;
                    startsAgo.add(ago);
                }
                endAgo = ago - SLOT_SECONDS;
            }
        }
        if (startsAgo.size() < (wasHot ? MIN_BURSTS - 1 : MIN_BURSTS)) {
            return Optional.empty();
        }
        int lastAgo = startsAgo.get(startsAgo.size() - 1);
        int span = startsAgo.get(0) - lastAgo;
        double intervalSeconds = (double) span / (startsAgo.size() - 1);
        Map<String, Double> wholeCycles = rates(Windows::longer, endMillis - 1000L * lastAgo, span);
        // Steady load with a few hiccups is no run of bursts, or it would fire again after it has ended.
        boolean goesOn = wasHot
                ? endAgo <= 1.5 * intervalSeconds + SLOT_SECONDS
                : endAgo <= SLOT_SECONDS && 4 * pauseSeconds >= span;
        return goesOn && inForce.areMetBy(wholeCycles)
                ? Optional.of(new Heat(wholeCycles, OptionalDouble.of(intervalSeconds)))
                : Optional.empty();
    }

    int sizeBytes() {
        return shards.size() * (2 * RateWindow.BYTES + 72);
    }

    boolean isIdle(long nowMillis) {
        return shards.values().stream().allMatch(windows -> windows.longer().isIdle(nowMillis));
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
