package io.mongowatch.model.sharding;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import java.util.List;

/**
 * What a sample shows to be wrong with a collection's present shard key, under the names that {@code shard-key} uses.
 */
public record KeyProblems(@Override Namespace subject, List<String> problems) implements Fact {
    @Override
    public boolean isKept() {
        return false;
    }
}
