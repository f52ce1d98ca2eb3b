package io.mongowatch.detect.sharding;

import io.mongowatch.model.FadingSum;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.WriteGroup;
import io.mongowatch.signal.RateWindow;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One shard's recent writes, and those of its busiest unsharded collections. */
final class UnshardedLoad {
    private static final int MAX_COLLECTIONS = 12;

    static final int BYTES = (MAX_COLLECTIONS + 1) * (RateWindow.BYTES + 200);

    /** With more than this in one collection, moving the others gains little. */
    private static final double MOST_IN_ONE = 0.8;

    final RateWindow all = new RateWindow();

    private final Map<Namespace, Writes> collections = new HashMap<>();
    private long sampledMillis;

    private record Writes(RateWindow window, FadingSum recent) {}

    void take(CollectionWrites written, boolean sharded) {
        Writes own = sharded ? null : admitted(written);
        for (WriteGroup group : written.groups()) {
            all.add(group.lastMillis(), group.count());
            sampledMillis = group.isEstimated() ? group.lastMillis() : sampledMillis;
            if (own != null) {
                own.window().add(group.lastMillis(), group.count());
                own.recent().add(group.lastMillis(), group.count());
            }
        }
    }

    /** A newcomer takes the place of one that has lately been written less than its one batch. */
    private @Nullable Writes admitted(CollectionWrites written) {
        if (collections.size() >= MAX_COLLECTIONS && !collections.containsKey(written.namespace())) {
            long atMillis = written.groups().get(0).lastMillis();
            Map.Entry<Namespace, Writes> least = Collections.min(
                    collections.entrySet(),
                    Comparator.comparingDouble(each -> each.getValue().recent().at(atMillis)));
            if (least.getValue().recent().at(atMillis) >= written.count()) {
                return null;
            }
            collections.remove(least.getKey());
        }
        return collections.computeIfAbsent(
                written.namespace(), unused -> new Writes(new RateWindow(), new FadingSum(2000)));
    }

    /** The writes a second to each collection of the busiest database, if several share them. */
    Map<Namespace, Double> busiestDatabase(long endMillis, int seconds, Predicate<Namespace> judged) {
        Map<String, Map<Namespace, Double>> databases = new HashMap<>();
        collections.forEach((namespace, writes) -> {
            double rate = writes.window().perSecond(endMillis, seconds);
            if (rate > 0 && judged.test(namespace)) {
                databases
                        .computeIfAbsent(namespace.database(), unused -> new TreeMap<>())
                        .put(namespace, rate);
            }
        });
        return databases.values().stream()
                .filter(rates -> Collections.max(rates.values()) <= MOST_IN_ONE * total(rates))
                .max(Comparator.comparingDouble(UnshardedLoad::total))
                .orElse(Map.of());
    }

    /** Whether some writes of the span were counted from a sample. */
    boolean isEstimated(long endMillis, int seconds) {
        return endMillis - sampledMillis <= 1000L * seconds;
    }

    static double total(Map<Namespace, Double> rates) {
        return rates.values().stream().mapToDouble(Double::doubleValue).sum();
    }
}
