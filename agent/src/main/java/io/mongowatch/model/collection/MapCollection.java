package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;

/** A probe has found a document in this collection whose top-level names are user data. */
public record MapCollection(@Override Namespace subject) implements Fact {
    /** It must be kept even when memory is short, since the names would otherwise be said. */
    @Override
    public int sizeBytes() {
        return 0;
    }
}
