package io.mongowatch.source;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.RateWindow;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/** Chooses one stream's sampling from its write rate in event time, so that catching up on light traffic stays exact. */
final class SamplingPolicy {
    private static final int LIGHT = 7;
    private static final int STEEP = 31;
    private static final int STEEPEST = 127;
    private static final double BEHIND_SECONDS = 2;
    private static final double FAR_BEHIND_SECONDS = 60;
    /** Sampling starts on two seconds of evidence and eases only after this many, so that it does not flap. */
    private static final int CALM_SECONDS = 6;

    private static final int MAX_NAMED = 4;

    /** A batch is kept or dropped whole, so a count is only as good as the number of cluster times kept each second. */
    private static final int TIMES_TO_STEEPEN = 10;

    private static final int TIMES_TO_STAY = 4;

    private final Map<Namespace, Traffic> byCollection = new BoundedMap<>(64);
    private final RateWindow total = new RateWindow();
    private long changedMillis;

    private static final class Traffic {
        final RateWindow writes = new RateWindow();
        final RateWindow clusterTimes = new RateWindow();
        long lastClusterTime;
    }

    void count(Namespace namespace, long clusterTime, long atMillis, int weight) {
        total.add(atMillis, weight);
        Traffic traffic = byCollection.computeIfAbsent(namespace, unused -> new Traffic());
        traffic.writes.add(atMillis, weight);
        if (clusterTime != traffic.lastClusterTime) {
            traffic.lastClusterTime = clusterTime;
            traffic.clusterTimes.add(atMillis, weight);
        }
    }

    /** The sampling to use from event time {@code atMillis} on. */
    Sampling choose(Sampling current, long atMillis, double lagSeconds, double threshold) {
        long end = atMillis + 1000;
        double rate = total.perSecond(end, 2);
        if (threshold <= 0) {
            return Sampling.NONE;
        }
        boolean settled = atMillis - changedMillis >= CALM_SECONDS * 1000L;
        if (rate <= threshold) {
            return settled && total.perSecond(end, CALM_SECONDS) < threshold * 0.7 ? Sampling.NONE : current;
        }
        double clusterTimes = fewestClusterTimes(end, rate / 4);
        int wanted = Math.min(needed(rate / threshold, lagSeconds), steepestKeeping(clusterTimes / TIMES_TO_STEEPEN));
        boolean mayEase = atMillis - changedMillis >= 5 * CALM_SECONDS * 1000L && lagSeconds < BEHIND_SECONDS / 2;
        int oneIn = mayEase
                ? wanted
                : Math.max(wanted, Math.min(current.oneIn(), steepestKeeping(clusterTimes / TIMES_TO_STAY)));
        if (current.oneIn() > 1 && unsampledRate(current.flooding(), end, rate) <= threshold) {
            return new Sampling(oneIn, current.flooding());
        }
        Set<Namespace> flooding = new HashSet<>();
        byCollection.forEach((namespace, traffic) -> {
            if (traffic.writes.perSecond(end, 2) > threshold / 4) {
                flooding.add(namespace);
            }
        });
        return new Sampling(
                oneIn,
                flooding.size() > MAX_NAMED || unsampledRate(flooding, end, rate) > threshold ? Set.of() : flooding);
    }

    void changed(long atMillis) {
        changedMillis = atMillis;
    }

    private double unsampledRate(Set<Namespace> flooding, long end, double rate) {
        return flooding.isEmpty()
                ? 0
                : rate
                        - flooding.stream()
                                .map(byCollection::get)
                                .filter(Objects::nonNull)
                                .mapToDouble(traffic -> traffic.writes.perSecond(end, 2))
                                .sum();
    }

    private static int needed(double timesThreshold, double lagSeconds) {
        if (lagSeconds > FAR_BEHIND_SECONDS || timesThreshold > STEEP) {
            return STEEPEST;
        }
        return lagSeconds > BEHIND_SECONDS || timesThreshold > LIGHT ? STEEP : LIGHT;
    }

    /** The fewest cluster times a second among the collections that write faster than this. */
    private double fewestClusterTimes(long end, double writesPerSecond) {
        return byCollection.values().stream()
                .filter(traffic -> traffic.writes.perSecond(end, 2) > writesPerSecond)
                .mapToDouble(traffic -> traffic.clusterTimes.perSecond(end, 2))
                .min()
                .orElse(Double.MAX_VALUE);
    }

    private static int steepestKeeping(double oneIn) {
        return IntStream.of(STEEPEST, STEEP)
                .filter(step -> step <= oneIn)
                .findFirst()
                .orElse(LIGHT);
    }
}
