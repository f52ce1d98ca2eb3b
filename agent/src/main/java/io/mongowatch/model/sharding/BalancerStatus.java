package io.mongowatch.model.sharding;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.List;

/**
 * The balancer and its recent work.
 *
 * @param roundSeconds how long the current round has lasted, or zero between rounds
 * @param migrations those of the last few minutes, oldest first
 */
public record BalancerStatus(
        long atMillis, boolean enabled, boolean insideWindow, double roundSeconds, List<Migration> migrations)
        implements Observation {
    /** One finished or failed migration of the range that starts at {@code min}. */
    public record Migration(
            long atMillis, Namespace namespace, Key min, String from, String to, boolean failed, double bytes) {}
}
