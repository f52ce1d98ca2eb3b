package io.mongowatch.model.collection;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Subject;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** One collection's {@code $collStats}, by shard. A shard that never held it is absent. */
public record CollectionStats(long atMillis, Namespace namespace, boolean capped, Map<String, Part> shards)
        implements Fact {
    /** One shard's part. The size includes orphans. The documents of a time series are its buckets. */
    public record Part(
            String host, double sizeBytes, double documents, double orphans, Work work, Optional<Buckets> buckets) {
        public double orphanBytes() {
            return orphans > 0 && documents > 0 ? sizeBytes * Math.min(1, orphans / documents) : 0;
        }

        public double ownedBytes() {
            return sizeBytes - orphanBytes();
        }
    }

    /** A time series' buckets and measurements inserted since the member started. */
    public record Buckets(double inserted, double measurements) {}

    public double sum(ToDoubleFunction<Part> measure) {
        return shards.values().stream().mapToDouble(measure).sum();
    }

    public double averageDocumentBytes() {
        return sum(Part::sizeBytes) / Math.max(1, sum(Part::documents));
    }

    public boolean isTimeSeries() {
        return shards.values().stream().anyMatch(part -> part.buckets().isPresent());
    }

    @Override
    public Subject subject() {
        return namespace;
    }

    @Override
    public int sizeBytes() {
        return 128 + 192 * shards.size();
    }
}
