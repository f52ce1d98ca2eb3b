package io.mongowatch.source.write.changestream;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Namespace;
import io.mongowatch.signal.RateWindow;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** One stream's write rates in event time: in all, and for its busiest collections. */
final class WriteRates {
    /** The present rate spans the last whole second and the unfinished one, so it reads up to half too low. */
    private static final int PRESENT_SECONDS = 2;

    private static final int MAX_COLLECTIONS = 128;
    private static final int KEPT_COLLECTIONS = 32;

    private final Map<Namespace, Traffic> byCollection = new HashMap<>();
    private final RateWindow total = new RateWindow();

    private static final class Traffic {
        final RateWindow writes = new RateWindow();
        final RateWindow clusterTimes = new RateWindow();
        long lastClusterTime;
    }

    void count(Namespace namespace, long clusterTime, long atMillis, int weight) {
        if (byCollection.size() >= MAX_COLLECTIONS) {
            keepBusiest(atMillis);
        }
        total.add(atMillis, weight);
        Traffic traffic = byCollection.computeIfAbsent(namespace, unused -> new Traffic());
        traffic.writes.add(atMillis, weight);
        if (clusterTime != traffic.lastClusterTime) {
            traffic.lastClusterTime = clusterTime;
            traffic.clusterTimes.add(atMillis, weight);
        }
    }

    double present(long atMillis) {
        return present(total, atMillis);
    }

    /** The present rate outside these collections. */
    double besides(Set<Namespace> collections, long atMillis) {
        return present(atMillis)
                - collections.stream()
                        .map(byCollection::get)
                        .filter(Objects::nonNull)
                        .mapToDouble(traffic -> present(traffic.writes, atMillis))
                        .sum();
    }

    /** The average over whole seconds. */
    double average(long atMillis, int seconds) {
        return total.perSecond(atMillis, seconds);
    }

    Set<Namespace> fasterThan(double perSecond, long atMillis) {
        return byCollection.entrySet().stream()
                .filter(entry -> present(entry.getValue().writes, atMillis) > perSecond)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /** The cluster times a second of the collections that make over a quarter of the writes. */
    DoubleSummaryStatistics clusterTimes(long atMillis) {
        return fasterThan(present(atMillis) / 4, atMillis).stream()
                .mapToDouble(namespace -> present(requireNonNull(byCollection.get(namespace)).clusterTimes, atMillis))
                .summaryStatistics();
    }

    private void keepBusiest(long atMillis) {
        byCollection.entrySet().stream()
                .sorted(Comparator.comparingDouble(entry -> -present(entry.getValue().writes, atMillis)))
                .skip(KEPT_COLLECTIONS)
                .map(Map.Entry::getKey)
                .toList()
                .forEach(byCollection::remove);
    }

    private static double present(RateWindow window, long atMillis) {
        return window.perSecond(atMillis + 1000, PRESENT_SECONDS);
    }
}
