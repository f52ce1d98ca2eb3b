package io.mongowatch.diagnose;

import io.mongowatch.model.load.Activity;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.Vital;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds a storm of new connections, whose cost lies outside the operations that samples show. */
final class Logins {
    private static final double LEAST_PER_SECOND = 20;
    private static final double LEAST_FACTOR = 5;

    /** One sample in five asks whose the newest connection is, so this is three answers in a window. */
    private static final double LEAST_SHARE_OF_SAMPLES = 0.08;

    private Logins() {}

    /** Pools also grow as the effect of a slowdown, but only once. A storm goes on through the whole window. */
    static Optional<Blame> storm(Situation situation) {
        double least = Math.max(LEAST_PER_SECOND, LEAST_FACTOR * situation.usualRate(Vital.CONNECTIONS_MADE));
        boolean lasts = situation.thirds().stream()
                .allMatch(third -> third.of(Vital.CONNECTIONS_MADE).orElse(0) >= least);
        return lasts ? Optional.of(new Blame(Cause.MORE_TRAFFIC, Optional.of(owner(situation)), 0)) : Optional.empty();
    }

    /** An application is named only if it opens two thirds of the connections. */
    private static Activity owner(Situation situation) {
        List<Map.Entry<LoadSample.Holder, Double>> newest = situation.now().holders().entrySet().stream()
                .filter(held -> held.getKey().hold() == LoadSample.Hold.NEWEST_CONNECTION)
                .toList();
        double all = newest.stream().mapToDouble(Map.Entry::getValue).sum();
        return newest.stream()
                .filter(held -> held.getValue() >= Math.max(LEAST_SHARE_OF_SAMPLES, 0.66 * all))
                .map(held -> held.getKey().activity())
                .findFirst()
                .orElse(Activity.logins(""));
    }
}
