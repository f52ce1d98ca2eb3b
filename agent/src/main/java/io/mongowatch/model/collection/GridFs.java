package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import java.util.Collection;
import java.util.Set;

/** Recognises the chunks into which GridFS cuts files. They are large on purpose, and never grow. */
public final class GridFs {
    /** Every driver builds this index before it stores the first file. */
    private static final String INDEX = "files_id_1_n_1";

    private static final Set<String> FIELDS = Set.of("_id", "files_id", "n", "data");

    private GridFs() {}

    /** Whether a collection with these indexes holds chunks. */
    public static boolean holdsChunks(Namespace namespace, Collection<String> indexNames) {
        return isNamedForChunks(namespace) && indexNames.contains(INDEX);
    }

    /** Whether one document is a chunk, for a collection that lacks the index, as after a restore of the data alone. */
    public static boolean isChunk(Namespace namespace, Set<String> fields, String largestField) {
        return isNamedForChunks(namespace) && fields.equals(FIELDS) && largestField.equals("data");
    }

    private static boolean isNamedForChunks(Namespace namespace) {
        return namespace.collection().endsWith(".chunks");
    }
}
