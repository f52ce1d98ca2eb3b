package io.mongowatch.source;

import java.util.Collection;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/**
 * How much of its first pass over the collections a poll has behind it, counted in documents.
 */
public record Backlog(double done, double total) {
    /** One query takes about as long as reading this many documents. */
    public static final double QUERY = 1000;

    /** The backlog of a poll that spends one query on each of some items. */
    public static <T> Backlog of(Collection<T> items, Predicate<T> isDone) {
        return of(items, item -> 0, item -> isDone.test(item) ? 1 : 0);
    }

    /** The same for one that also reads documents, given the share of each item that is done. */
    public static <T> Backlog of(Collection<T> items, ToDoubleFunction<T> documents, ToDoubleFunction<T> doneShare) {
        return new Backlog(
                items.stream()
                        .mapToDouble(item -> (QUERY + documents.applyAsDouble(item)) * doneShare.applyAsDouble(item))
                        .sum(),
                items.stream()
                        .mapToDouble(item -> QUERY + documents.applyAsDouble(item))
                        .sum());
    }

    boolean isCleared() {
        return done >= total;
    }
}
