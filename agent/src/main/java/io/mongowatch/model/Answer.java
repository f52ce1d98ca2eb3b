package io.mongowatch.model;

import io.mongowatch.model.write.FailedWrite;
import io.mongowatch.model.write.FinishedWrite;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
     * How the slow writes to a collection ended, by the logs.
     *
     * @param failures those that failed, unless the log shows that they could change only one document
     * @param complete false if a log could not be read, or no longer reaches back to the time asked about
     */
    record LogSearch(
            Probe.FindFailedWrite probe, List<FailedWrite> failures, List<FinishedWrite> finished, boolean complete)
            implements Answer {}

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
