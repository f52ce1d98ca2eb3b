package io.mongowatch.model.collection;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import java.util.Map;

/** A ledger of the collections in which a probe has found a document whose top-level names are user data. */
public final class MapCollections {
    private final Map<Namespace, Boolean> found = new BoundedMap<>(1000);

    public void add(Namespace namespace) {
        found.put(namespace, true);
    }

    /** As {@link FieldPaths#sayable}, for a path in a collection's documents. */
    public String sayable(Namespace namespace, String path) {
        return !path.isEmpty() && found.get(namespace) != null ? FieldPaths.HIDDEN : FieldPaths.sayable(path);
    }
}
