package io.mongowatch.web;

import io.mongowatch.output.api.CollectionQuery;
import io.vertx.core.MultiMap;

/** Reads the parameters of {@code /api/v1/collections} and {@code /api/v1/indexes}. */
final class CollectionsRoute {
    private static final int MAX_OFFSET = 1_000_000;

    private CollectionsRoute() {}

    static CollectionQuery forIndexes(MultiMap parameters) {
        CollectionQuery asked = query(parameters);
        return new CollectionQuery(
                asked.namespace(), asked.search(), CollectionQuery.Order.INDEX_ADVICE, asked.offset(), asked.limit());
    }

    static CollectionQuery query(MultiMap typed) {
        Parameters parameters = new Parameters(typed);
        return new CollectionQuery(
                parameters.text("namespace"),
                parameters.text("search").strip(),
                parameters.choice("sort", CollectionQuery.Order.values()).orElse(CollectionQuery.Order.SIZE_BYTES),
                parameters.number("offset", 0, MAX_OFFSET),
                parameters.number("limit", CollectionQuery.MAX_LIMIT, CollectionQuery.MAX_LIMIT));
    }
}
