package io.mongowatch.model.sharding;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import java.time.Duration;
import java.util.List;

/**
 * The balancer and its recent work.
 *
 * @param roundSeconds how long the current round has lasted, or zero between rounds
 * @param migrations those of the last few minutes, oldest first
 */
public record BalancerStatus(
        long atMillis, boolean enabled, boolean insideWindow, double roundSeconds, List<Migration> migrations)
        implements Fact {
    /**
     * One finished or failed migration of one range. {@code min} stands for its lower bound, and is good only for
     * comparing.
     */
    public record Migration(
            long atMillis, Namespace namespace, Key min, String from, String to, boolean failed, double bytes) {}

    /** One collection's recent migrations, oldest first. */
    public List<Migration> migrationsOf(Namespace namespace) {
        return migrations.stream()
                .filter(migration -> migration.namespace().equals(namespace))
                .toList();
    }

    public boolean movedWithin(Duration time, Namespace namespace) {
        return migrationsOf(namespace).stream()
                .anyMatch(migration -> !migration.failed() && atMillis - migration.atMillis() < time.toMillis());
    }
}
