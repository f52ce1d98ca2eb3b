package io.mongowatch.model.collection;

import static io.mongowatch.model.Unit.KIB;

import io.mongowatch.model.Fact;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Subject;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;

/** One collection's {@code $collStats}, by shard. A shard that never held it is absent. */
public record CollectionStats(long atMillis, Namespace namespace, boolean capped, Map<String, Part> shards, Kind kind)
        implements Fact {
    /** Why nothing is known of the work on an {@linkplain #isEncrypted encrypted} collection. */
    public static final String WORK_WITHHELD = "MongoDB withholds the workload of an encrypted collection";

    /** The storage engine reads a collection from disk in pages of about this size. */
    public static final double PAGE_BYTES = 32.0 * KIB;

    /** A document with nothing but a null {@code _id}. */
    private static final int SMALLEST_DOCUMENT_BYTES = 10;

    /** The counters must cover this many buckets, or half of all, to say how full the others are. */
    private static final int TELLING_BUCKETS = 1000;

    /** What the statistics show a collection to be, beyond its type in the catalog. */
    public enum Kind {
        ORDINARY,
        /** It has the name and the index that GridFS gives to the pieces of its files. */
        GRIDFS_CHUNKS,
        /** It uses Queryable Encryption, or holds the state of one that does. */
        ENCRYPTED
    }

    public CollectionStats(long atMillis, Namespace namespace, boolean capped, Map<String, Part> shards) {
        this(atMillis, namespace, capped, shards, Kind.ORDINARY);
    }

    /** One shard's part. The size includes orphans. The documents of a time series are its buckets. */
    public record Part(
            String host,
            double sizeBytes,
            double documents,
            double orphans,
            Work work,
            Optional<Buckets> buckets,
            double cachedBytes) {
        /** One of which nothing is known to be in the cache. */
        public Part(
                String host, double sizeBytes, double documents, double orphans, Work work, Optional<Buckets> buckets) {
            this(host, sizeBytes, documents, orphans, work, buckets, 0);
        }

        public double orphanBytes() {
            return orphans > 0 && documents > 0 ? sizeBytes * Math.min(1, orphans / documents) : 0;
        }

        public double ownedDocuments() {
            return documents - orphans;
        }

        public double ownedBytes() {
            return sizeBytes - orphanBytes();
        }
    }

    /**
     * A time series' buckets and measurements inserted since the member started.
     *
     * @param reasons how often each reason made the server take a new bucket, without those that never did
     */
    public record Buckets(double inserted, double measurements, Map<NewBucket, Double> reasons) {
        public Buckets(double inserted, double measurements) {
            this(inserted, measurements, Map.of());
        }
    }

    public double sum(ToDoubleFunction<Part> measure) {
        return shards.values().stream().mapToDouble(measure).sum();
    }

    /** The size of all its documents, orphans included. */
    public double dataBytes() {
        return sum(Part::sizeBytes);
    }

    public double averageDocumentBytes() {
        return dataBytes() / Math.max(1, documents());
    }

    /** The size of one document if all the others on its shard were as small as can be. */
    public double largestPossibleBytes() {
        return shards.values().stream()
                .mapToDouble(part -> part.sizeBytes() - SMALLEST_DOCUMENT_BYTES * Math.max(0, part.documents() - 1))
                .max()
                .orElse(0);
    }

    /** Whether the primaries hold nearly all of it in their caches, so that reading it pushes nothing else out. */
    public boolean isCached() {
        return shards.values().stream().allMatch(part -> part.cachedBytes() >= 0.9 * part.sizeBytes());
    }

    public boolean isTimeSeries() {
        return shards.values().stream().anyMatch(part -> part.buckets().isPresent());
    }

    /**
     * An estimate of a time series' measurements, from how full the buckets got that its members have opened since
     * they started. It is empty if those are too few to go by. The buckets are its {@link #documents}.
     */
    public OptionalDouble measurements() {
        double total = 0;
        for (Part part : shards.values()) {
            Buckets counted = part.buckets().orElse(null);
            if (counted == null || counted.inserted() < Math.min(TELLING_BUCKETS, part.ownedDocuments() / 2)) {
                return OptionalDouble.empty();
            }
            total += part.ownedDocuments() * counted.measurements() / Math.max(1, counted.inserted());
        }
        return OptionalDouble.of(Math.rint(total));
    }

    public boolean isGridFsChunks() {
        return kind == Kind.GRIDFS_CHUNKS;
    }

    /** Whether only its sizes are known. The counters in its {@link Part#work} then stay at zero, and mean nothing. */
    public boolean isEncrypted() {
        return kind == Kind.ENCRYPTED;
    }

    @Override
    public Subject subject() {
        return namespace;
    }

    @Override
    public int sizeBytes() {
        return 128 + (isTimeSeries() ? 400 : 200) * shards.size();
    }

    public double documents() {
        return sum(Part::documents);
    }
}
