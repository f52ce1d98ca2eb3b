package io.mongowatch.model;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a {@link Probe} found. */
public sealed interface Answer extends Observation {
    /**
     * A document's measured size, zero if it is gone. The sweep sends these too.
     *
     * @param fields if asked for, the size of each of its largest fields, under the deepest path that holds most of it
     */
    record DocumentSize(long atMillis, Namespace namespace, Key key, double sizeBytes, Map<String, Double> fields)
            implements Answer {
        public String largestField() {
            return fields.entrySet().stream()
                    .max(Map.Entry.comparingByValue())
                    .map(Map.Entry::getKey)
                    .orElse("");
        }
    }

    /**
     * A multi-document write that stopped half way.
     *
     * @param filterFields the paths that its filter names
     * @param setFields the paths that it sets to constants, if that is all it does
     */
    record FailedWrite(
            long atMillis,
            Namespace namespace,
            boolean delete,
            String error,
            String appName,
            List<String> filterFields,
            List<String> setFields,
            double remaining)
            implements Answer {}

    /** Shard-key values seen more than once in a sample, with the share of the sampled bytes under each. */
    record CommonValues(Namespace namespace, Map<Key, Double> shares) implements Answer {}

    /** A value in the range that starts at {@code min}, or null if the range is empty. */
    record RangeContent(
            Namespace namespace, Key min, @Nullable Key value) implements Answer {}

    /** The data under one value. {@code routedAs} is the value with its hashed field hashed. */
    record ValueSize(Namespace namespace, Key value, Key routedAs, double documents, double sizeBytes)
            implements Answer {}

    /** The collection most often named by slow queries that scattered. */
    record ScatterSuspect(Namespace namespace, String appName) implements Answer {}
}
