package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;

/** How many write conflicts a collection has had on its primaries since they opened it. */
public record WriteConflicts(long atMillis, @Override Namespace subject, double total) implements Fact {
    @Override
    public boolean isKept() {
        return false;
    }
}
