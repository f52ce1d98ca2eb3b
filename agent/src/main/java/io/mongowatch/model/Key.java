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

    /** The memory that keeping this key costs. */
    int sizeBytes();
}
