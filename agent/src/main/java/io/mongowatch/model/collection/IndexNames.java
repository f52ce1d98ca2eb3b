package io.mongowatch.model.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import java.util.List;

/** The names of a collection's indexes on any of its shards, in order. */
public record IndexNames(long atMillis, Namespace namespace, List<String> names) implements Observation {
    /** Those that another reading lacks. */
    public List<String> notIn(IndexNames other) {
        return names.stream().filter(name -> !other.names.contains(name)).toList();
    }

    /** An estimate of the memory that keeping it costs. */
    public int sizeBytes() {
        return 64 + names.stream().mapToInt(name -> 48 + name.length()).sum();
    }
}
