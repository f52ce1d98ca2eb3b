package io.mongowatch.model;

import java.util.List;

/** A document key, shard-key value or range bound. It is user data, ordered as the server orders it. */
public interface Key extends Comparable<Key> {
    /** The server withholds longer keys, which MongoDB allows up to the size of a document. */
    int MAX_BYTES = 4096;

    /** Extended JSON that keeps each BSON type. */
    String json();

    /** The named fields in the given order, with null for a missing one, as the server routes it. */
    Key project(List<String> fields);

    /** Whether it is the key of the document that another key, which holds only an {@code _id}, names. */
    default boolean hasId(Key id) {
        return project(List.of("_id")).equals(id);
    }

    /** The memory that keeping this key costs. */
    int sizeBytes();
}
