package io.mongowatch.model.operation;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.List;

/** Some of the plans that a collection's primaries have chosen among several, however quick their queries are. */
public record CachedPlans(long atMillis, Namespace namespace, List<Entry> entries) implements Observation {
    /**
     * One entry of a plan cache.
     *
     * @param search as {@link Shape#search} gives it
     * @param hash the server's name for the entry's shape
     * @param createdMillis on the server's clock
     */
    public record Entry(String search, Plan plan, String hash, long createdMillis) {}
}
