package io.mongowatch.model;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a {@link Probe} found. */
public interface Answer extends Observation {
    /** A document's measured size, which is zero if it is gone.
     *
     * @param swept whether the sweep came across it, perhaps on a secondary that is behind
     */
    record DocumentSize(long atMillis, DocumentId document, double sizeBytes, boolean swept) implements Answer {
        public DocumentSize(long atMillis, DocumentId document, double sizeBytes) {
            this(atMillis, document, sizeBytes, false);
        }
    }

    /** The size of each of a document's largest fields, under the deepest path that holds most of it.
     *
     * @param blobs the paths among those that lead, through no array, to one string or binary value
     */
    record FieldSizes(DocumentId document, Map<String, Double> fields, Set<String> blobs) implements Answer {
        public FieldSizes(DocumentId document, Map<String, Double> fields) {
            this(document, fields, Set.of());
        }

        public String largestField() {
            return fields.entrySet().stream()
                    .max(Map.Entry.comparingByValue())
                    .map(Map.Entry::getKey)
                    .orElse("");
        }
    }

    /**
     * The failed multi-document writes that the logs hold, at most one for each shard.
     *
     * @param complete false if a log no longer reaches back to the time asked about
     */
    record LogSearch(Probe.FindFailedWrite probe, List<FailedWrite> failures, boolean complete) implements Answer {}

    /**
     * A multi-document write that stopped half way.
     *
     * @param filterFields the paths that its filter names
     * @param setFields the paths that it sets to constants, if that is all it does
     * @param remaining the documents that it left unchanged, where they could be counted
     */
    record FailedWrite(
            long atMillis,
            boolean delete,
            String error,
            String appName,
            List<String> filterFields,
            List<String> setFields,
            OptionalDouble remaining) {}

    /** Shard-key values seen more than once in a sample, with the share of the sampled bytes under each. */
    record CommonValues(Namespace namespace, Map<Key, Double> shares) implements Answer {}

    /** A value in the range that was asked about, or null if the range is empty. */
    record RangeContent(Probe.PeekRange range, @Nullable Key value) implements Answer {}

    /** The data under one value. {@code routedAs} is the value with its hashed field hashed. */
    record ValueSize(Namespace namespace, Key value, Key routedAs, double documents, double sizeBytes)
            implements Answer {}

    /** The collection most often named by slow queries that scattered, if the log names one often enough. */
    record ScatterSuspects(Optional<ScatterSuspect> commonest) implements Answer {}

    /** A collection, and the application whose queries on it scatter. */
    record ScatterSuspect(Namespace namespace, String appName) {}

    /** The applications that hold most of a server's connections. Those without a name are under the empty one. */
    record ConnectionOwners(Subject server, Map<String, Double> byApplication) implements Answer {}
}
