package io.mongowatch.lab.month;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.write.Write;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** One collection: its part on each shard, and those of its documents that differ from the average. */
final class CollectionState {
    final Namespace namespace;
    final Layout layout;
    final int documentBytes;
    final List<Part> parts;
    final Map<Key, Outsize> outsize = new LinkedHashMap<>();

    List<ShardedCollection.Zone> zones = List.of();
    double conflicts;
    double mistypedShare;
    double invalidShare;
    /** What one tenant holds, if it stands out. */
    double largestTenantBytes;

    @Nullable
    TtlMonitor expiry;

    /** How its documents are placed. Ranges of {@code _id} or of tenants are dealt to the shards in order. */
    enum Layout {
        UNSHARDED,
        HASHED,
        BY_ID,
        BY_TENANT,
        TIME_SERIES;

        boolean isSharded() {
            return this != UNSHARDED && this != TIME_SERIES;
        }
    }

    /** A document with most of its bytes in one field, which is an array unless it is a blob. */
    record Outsize(String field, double bytes, boolean blob) {}

    /** What one shard holds, and the counters of its primary. */
    static final class Part {
        final ShardState shard;
        double documents;
        double bytes;
        double reads;
        double readSeconds;
        double scans;
        double measurements;
        double buckets;
        double writes;
        double examined;
        double modifies;
        double modifiedBytes;

        Part(ShardState shard, double documents, double bytes) {
            this.shard = shard;
            this.documents = documents;
            this.bytes = bytes;
        }

        /** Adds to a time series, whose documents are its buckets. */
        void measure(double more, double perBucket) {
            measurements += more;
            buckets += more / perBucket;
            documents += more / perBucket;
        }

        void resetCounters() {
            readSeconds = 0;
            scans = 0;
            measurements = 0;
            buckets = 0;
            reads = 0;
            writes = 0;
            examined = 0;
            modifies = 0;
            modifiedBytes = 0;
        }
    }

    static final long IDS_PER_SHARD = 1L << 40;
    static final long TENANTS_PER_SHARD = 10_000;

    CollectionState(Namespace namespace, Layout layout, List<ShardState> shards, double documents, int documentBytes) {
        this.namespace = namespace;
        this.layout = layout;
        this.documentBytes = documentBytes;
        double each = Math.rint(documents / shards.size());
        parts = shards.stream()
                .map(shard -> new Part(shard, each, each * documentBytes))
                .toList();
    }

    double documents() {
        return parts.stream().mapToDouble(part -> part.documents).sum();
    }

    double sizeOf(Key key) {
        Outsize known = outsize.isEmpty() ? null : outsize.get(key);
        return known == null ? documentBytes : known.bytes();
    }

    /** Gives a document on the first shard a new size. */
    void resize(Key key, String field, double bytes) {
        resize(key, new Outsize(field, bytes, false));
    }

    void resize(Key key, Outsize document) {
        parts.get(0).bytes += document.bytes() - sizeOf(key);
        outsize.put(key, document);
    }

    void resizeLargestTenant(double bytes) {
        parts.get(0).bytes += bytes - largestTenantBytes;
        parts.get(0).documents += Math.rint((bytes - largestTenantBytes) / documentBytes);
        largestTenantBytes = bytes;
    }

    /** Any document of a part. One that is inserted in a range of ids has the highest. */
    Key anyKey(int part, long atMillis, Write.Op op, SplittableRandom random) {
        long id = part * IDS_PER_SHARD
                + (op == Write.Op.INSERT
                        ? atMillis % IDS_PER_SHARD
                        : random.nextLong(1 + (long) parts.get(part).documents));
        return layout == Layout.BY_TENANT
                ? Keys.of(part * TENANTS_PER_SHARD + id % TENANTS_PER_SHARD, id)
                : Keys.of(id);
    }
}
