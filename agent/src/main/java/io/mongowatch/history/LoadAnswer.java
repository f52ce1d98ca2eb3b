package io.mongowatch.history;

import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * Mean active operations over time.
 *
 * @param steps the start of each step on the wall clock, with those in which nothing was sampled
 * @param sampled for each step, whether any member was
 * @param series the greatest first
 * @param cores those of the members that are included, if all are known
 */
public record LoadAnswer(
        long stepMillis, List<Long> steps, List<Boolean> sampled, List<Series> series, OptionalDouble cores) {
    static final LoadAnswer NONE = new LoadAnswer(1000, List.of(), List.of(), List.of(), OptionalDouble.empty());

    /** One value of a dimension. The name is null for the sum of those that are too small to list. */
    public record Series(@Nullable String name, List<Double> values) {}
}
