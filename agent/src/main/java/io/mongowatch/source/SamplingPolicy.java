package io.mongowatch.source;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.RateWindow;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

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

    private final Map<Namespace, RateWindow> byCollection = new BoundedMap<>(64);
    private final RateWindow total = new RateWindow();
    private long changedMillis;

    void count(Namespace namespace, long atMillis, int weight) {
        total.add(atMillis, weight);
        byCollection.computeIfAbsent(namespace, unused -> new RateWindow()).add(atMillis, weight);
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
        int wanted = lagSeconds > FAR_BEHIND_SECONDS || rate > threshold * STEEP
                ? STEEPEST
                : lagSeconds > BEHIND_SECONDS || rate > threshold * LIGHT ? STEEP : LIGHT;
        boolean mayEase = atMillis - changedMillis >= 5 * CALM_SECONDS * 1000L && lagSeconds < BEHIND_SECONDS / 2;
        int oneIn = mayEase ? wanted : Math.max(wanted, current.oneIn());
        if (current.oneIn() > 1 && unsampledRate(current.flooding(), end, rate) <= threshold) {
            return new Sampling(oneIn, current.flooding());
        }
        Set<Namespace> flooding = new HashSet<>();
        byCollection.forEach((namespace, window) -> {
            if (window.perSecond(end, 2) > threshold / 4) {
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
                                .mapToDouble(window -> window.perSecond(end, 2))
                                .sum();
    }
}
