package io.mongowatch.model;

import static io.mongowatch.model.Unit.MIB;

/** One document. With the shard key in it, the same {@code _id} on two shards is two documents. */
public record DocumentId(@Override Namespace namespace, Key key) implements Subject {
    /** The size at which the server refuses a document. */
    public static final double LIMIT_BYTES = 16 * MIB;

    /** Begins each path in a document that is itself a map, so that its keys do not pass for the names of fields. */
    public static final String ROOT = "$$ROOT";

    @Override
    public String label() {
        return "a document in " + namespace;
    }

    @Override
    public int sizeBytes() {
        return 64 + key.sizeBytes();
    }
}
