package io.mongowatch.web;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.model.Labelled;
import io.mongowatch.output.api.CollectionQuery;
import io.vertx.core.MultiMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the parameters of {@code /api/v1/collections} and {@code /api/v1/indexes}. */
final class CollectionsRoute {
    private static final int MAX_OFFSET = 1_000_000;

    private CollectionsRoute() {}

    static CollectionQuery forIndexes(MultiMap parameters) {
        CollectionQuery asked = query(parameters);
        return new CollectionQuery(
                asked.namespace(), asked.search(), CollectionQuery.Order.INDEX_ADVICE, asked.offset(), asked.limit());
    }

    static CollectionQuery query(MultiMap parameters) {
        String sort = requireNonNullElse(parameters.get("sort"), CollectionQuery.Order.SIZE_BYTES.label());
        return new CollectionQuery(
                requireNonNullElse(parameters.get("namespace"), ""),
                requireNonNullElse(parameters.get("search"), "").strip(),
                Labelled.find(CollectionQuery.Order.values(), sort)
                        .orElseThrow(() -> new IllegalArgumentException("sort must be one of "
                                + Stream.of(CollectionQuery.Order.values())
                                        .map(CollectionQuery.Order::label)
                                        .collect(Collectors.joining(", ")))),
                number(parameters, "offset", 0, MAX_OFFSET),
                number(parameters, "limit", CollectionQuery.MAX_LIMIT, CollectionQuery.MAX_LIMIT));
    }

    static int number(MultiMap parameters, String name, int fallback, int most) {
        String text = requireNonNullElse(parameters.get(name), String.valueOf(fallback))
                .strip();
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) > most) {
            throw new IllegalArgumentException(name + " must be a whole number from 0 to " + most);
        }
        return Integer.parseInt(text);
    }
}
