package io.mongowatch.engine.view;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.RateWindow;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Counts writes. The busiest collections have series of their own, and the rest share one. */
public final class WriteMetrics {
    public static final Metric WRITES = Metric.perCollection(
            "writes_total",
            "Writes read from the stream; scaled estimates while it is sampled."
                    + " The less busy collections are summed under an empty database and the collection (other).",
            "shard",
            "op");
    private static final Namespace OTHER = new Namespace("", "(other)");
    private static final int MAX_NAMED = 100;
    private static final int MAX_NAMED_ON_SHARDS = 400;
    private static final int MAX_RATES = 2000;
    private static final int RATE_SECONDS = 30;

    private final Map<Namespace, Map<String, Map<Write.Op, Double>>> counts = new HashMap<>();
    private final Map<Namespace, RateWindow> rates = new BoundedMap<>(MAX_RATES);
    private final Map<String, RateWindow> shardRates = new BoundedMap<>(1000);
    private int places = MAX_NAMED;
    /** The event time from which writes have been counted. */
    private long sinceMillis = Long.MAX_VALUE;

    void count(WriteBatch batch) {
        sinceMillis = Math.min(sinceMillis, batch.fromMillis());
        RateWindow shardRate = shardRates.computeIfAbsent(batch.shard(), unused -> new RateWindow());
        for (WriteGroup group : batch.summary().groups()) {
            Namespace namespace = group.namespace();
            Namespace series = counts.containsKey(namespace) || counts.size() < places ? namespace : OTHER;
            counts.computeIfAbsent(series, unused -> new HashMap<>())
                    .computeIfAbsent(batch.shard(), unused -> new EnumMap<>(Write.Op.class))
                    .merge(group.op(), group.count(), Double::sum);
            rates.computeIfAbsent(namespace, unused -> new RateWindow()).add(group.lastMillis(), group.count());
            shardRate.add(group.lastMillis(), group.count());
        }
    }

    void clear() {
        counts.clear();
        sinceMillis = Long.MAX_VALUE;
        rates.clear();
        shardRates.clear();
    }

    /** Names fewer collections the more shards there are, and gives the quietest one's place to a much busier one. */
    void rebalance(int shards, long endMillis) {
        places = Math.max(5, Math.min(MAX_NAMED, MAX_NAMED_ON_SHARDS / Math.max(1, shards)));
        rates.values().removeIf(window -> window.isIdle(endMillis));
        if (!counts.containsKey(OTHER) && counts.size() <= places) {
            return;
        }
        Map<Namespace, Double> recent = perSecond(endMillis, RATE_SECONDS);
        ToDoubleFunction<Namespace> rate = namespace -> recent.getOrDefault(namespace, 0.0);
        List<Namespace> named = counts.keySet().stream()
                .filter(namespace -> !namespace.equals(OTHER))
                .sorted(Comparator.comparingDouble(rate))
                .toList();
        int surplus = Math.max(0, named.size() - places);
        named.subList(0, surplus).forEach(counts::remove);
        Namespace quietest = named.get(surplus);
        recent.keySet().stream()
                .filter(namespace -> !counts.containsKey(namespace)
                        && rate.applyAsDouble(namespace) > Math.max(0.2, 2 * rate.applyAsDouble(quietest)))
                .max(Comparator.comparingDouble(rate))
                .ifPresent(busier -> {
                    counts.remove(quietest);
                    counts.put(busier, new HashMap<>());
                });
    }

    /** A shard whose stream is not being read has no series, since a flat one would say that nothing is written. */
    void export(Measurements metrics, Predicate<String> isRead) {
        counts.forEach((namespace, shards) -> shards.forEach((shard, byOp) -> {
            if (isRead.test(shard)) {
                Stream.of(Write.Op.values())
                        .forEach(op -> metrics.put(WRITES, byOp.getOrDefault(op, 0.0), namespace, shard, op.label()));
            }
        }));
    }

    /** A collection without a window was idle, unless so many are written that its window may have made room. */
    OptionalDouble perSecond(Namespace namespace, long endMillis) {
        RateWindow window = rates.get(namespace);
        if (window == null) {
            return rates.size() < MAX_RATES ? OptionalDouble.of(0) : OptionalDouble.empty();
        }
        return OptionalDouble.of(window.perSecond(endMillis, rateSeconds(endMillis)));
    }

    Map<Namespace, Double> perSecond(long endMillis) {
        return perSecond(endMillis, rateSeconds(endMillis));
    }

    private Map<Namespace, Double> perSecond(long endMillis, int seconds) {
        Map<Namespace, Double> recent = new HashMap<>();
        rates.forEach((namespace, window) -> recent.put(namespace, window.perSecond(endMillis, seconds)));
        return recent;
    }

    /** Empty for a shard that has not been read by itself. */
    OptionalDouble perSecondOn(String shard, long endMillis) {
        RateWindow own = shardRates.get(shard);
        return own == null
                ? OptionalDouble.empty()
                : OptionalDouble.of(own.perSecond(endMillis, rateSeconds(endMillis)));
    }

    /** Soon after a start, a rate is taken over the time that has been read. */
    private int rateSeconds(long endMillis) {
        return (int) Math.max(1, Math.min(RATE_SECONDS, endMillis / 1000 - sinceMillis / 1000));
    }

    /**
     * Each shard's share of the recent writes. It has none if it has not been read, or nothing was written anywhere.
     */
    Function<String, OptionalDouble> shares(long endMillis) {
        double all = shardRates.values().stream()
                .mapToDouble(window -> window.sum(endMillis, RATE_SECONDS))
                .sum();
        return shard -> {
            RateWindow own = shardRates.get(shard);
            return own == null || all == 0
                    ? OptionalDouble.empty()
                    : OptionalDouble.of(own.sum(endMillis, RATE_SECONDS) / all);
        };
    }
}
