package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.Map;
import java.util.Set;

/**
 * The watched collections. Views are listed apart.
 *
 * @param cut whether there are more than the agent polls
 * @param complete whether the agent may list every database
 * @param listedDatabases if it is not complete, the databases that were listed whole
 * @param unstreamedDatabases those that hold watched collections whose writes the agent may not read
 * @param views the watched views, as many as are kept
 */
public record Catalog(
        Map<Namespace, Type> collections,
        boolean cut,
        boolean complete,
        Set<String> listedDatabases,
        Set<String> unstreamedDatabases,
        Set<Namespace> views)
        implements Fact {
    /** The kinds of collection that hold data. */
    public enum Type {
        COLLECTION,
        TIMESERIES
    }

    /** A catalog without views. */
    public Catalog(
            Map<Namespace, Type> collections,
            boolean cut,
            boolean complete,
            Set<String> listedDatabases,
            Set<String> unstreamedDatabases) {
        this(collections, cut, complete, listedDatabases, unstreamedDatabases, Set.of());
    }

    /** The catalog of an agent that sees everything. */
    public Catalog(Map<Namespace, Type> collections) {
        this(collections, false, true, Set.of(), Set.of());
    }

    /** Whether a collection would be listed if it existed, and is not. */
    public boolean rulesOut(Namespace namespace) {
        return !cut
                && (complete || listedDatabases.contains(namespace.database()))
                && !collections.containsKey(namespace);
    }
}
