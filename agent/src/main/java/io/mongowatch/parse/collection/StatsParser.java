package io.mongowatch.parse.collection;

import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Obstacle;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.GridFs;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.NewBucket;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.collection.WriteConflicts;
import io.mongowatch.parse.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** The pipeline for one collection's statistics, and the meaning of its reply. */
public final class StatsParser {
    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {$project: {shard: 1, host: 1, latencyStats: 1, scans: "$queryExecStats.collectionScans.total",
              size: "$storageStats.size", count: "$storageStats.count", capped: "$storageStats.capped",
              orphans: "$storageStats.numOrphanDocs",
              cached: "$storageStats.wiredTiger.cache.bytes currently in the cache",
              indexes: {$map: {input: {$objectToArray: "$storageStats.indexSizes"},
                in: {$substrCP: ["$$this.k", 0, 200]}}},
              cursor: "$storageStats.wiredTiger.cursor",
              conflicts: "$storageStats.wiredTiger.transaction.update conflicts",
              series: "$storageStats.timeseries", stored: "$storageStats.timeseries.bucketCount",
              buckets: "$storageStats.timeseries.numBucketInserts",
              measurements: "$storageStats.timeseries.numMeasurementsCommitted"}}""");

    public static final List<BsonDocument> STAGES = List.of(
            doc("$collStats", doc("latencyStats", doc(), "storageStats", doc(), "queryExecStats", doc())), FIELDS);

    /** From 6.3 the server archives, to be opened again, some buckets that it used to close. */
    private static final Map<String, NewBucket> BUCKET_COUNTERS = Map.of(
            "numBucketsClosedDueToSchemaChange", NewBucket.SCHEMA_CHANGE,
            "numBucketsClosedDueToTimeForward", NewBucket.TIME_FORWARD,
            "numBucketsClosedDueToTimeBackward", NewBucket.TIME_BACKWARD,
            "numBucketsArchivedDueToTimeBackward", NewBucket.TIME_BACKWARD,
            "numBucketsClosedDueToSize", NewBucket.SIZE,
            "numBucketsClosedDueToCachePressure", NewBucket.CACHE_PRESSURE,
            "numBucketsClosedDueToMemoryThreshold", NewBucket.MEMORY_LIMIT,
            "numBucketsArchivedDueToMemoryThreshold", NewBucket.MEMORY_LIMIT,
            "numBucketsOpenedDueToMetadata", NewBucket.CARDINALITY);

    private StatsParser() {}

    /** Only a mongos names the shard of each row. */
    public static CollectionStats parse(long now, Namespace namespace, String onlyShard, List<Reply> rows) {
        Map<String, CollectionStats.Part> parts = new HashMap<>();
        rows.forEach(row -> parts.put((row.has("shard") ? row.text("shard") : onlyShard).intern(), part(row)));
        return new CollectionStats(
                now,
                namespace,
                rows.stream().anyMatch(row -> row.isTrue("capped")),
                Map.copyOf(parts),
                kind(namespace, rows));
    }

    /** Only under Queryable Encryption does the server leave out the latencies that it was asked for. */
    private static CollectionStats.Kind kind(Namespace namespace, List<Reply> rows) {
        if (rows.stream().anyMatch(row -> !row.has("latencyStats"))) {
            return CollectionStats.Kind.ENCRYPTED;
        }
        return rows.stream().anyMatch(row -> GridFs.holdsChunks(namespace, row.texts("indexes")))
                ? CollectionStats.Kind.GRIDFS_CHUNKS
                : CollectionStats.Kind.ORDINARY;
    }

    /** Empty unless every shard lists its indexes. */
    public static Optional<IndexNames> indexes(long now, Namespace namespace, List<Reply> rows) {
        return Optional.of(new IndexNames(
                        now,
                        namespace,
                        rows.stream()
                                .flatMap(row -> row.texts("indexes").stream())
                                .distinct()
                                .sorted()
                                .toList()))
                .filter(found -> !rows.isEmpty()
                        && rows.stream().noneMatch(row -> row.texts("indexes").isEmpty()));
    }

    public static Observation conflicts(long now, Namespace namespace, List<Reply> rows) {
        return rows.stream().allMatch(row -> row.has("conflicts") || row.number("size") == 0)
                ? new WriteConflicts(
                        now,
                        namespace,
                        rows.stream()
                                .mapToDouble(row -> row.numberOr(0, "conflicts"))
                                .sum())
                : new ReadFailure(
                        WriteConflicts.class,
                        namespace,
                        "the server does not report its storage engine's counters",
                        Obstacle.WITHHELD);
    }

    private static CollectionStats.Part part(Reply row) {
        // A time series that nothing has been written to since the member started has no counters yet.
        Optional<CollectionStats.Buckets> buckets = row.has("stored")
                ? Optional.of(new CollectionStats.Buckets(
                        row.numberOr(0, "buckets"), row.numberOr(0, "measurements"), reasons(row.child("series"))))
                : Optional.empty();
        return new CollectionStats.Part(
                row.text("host").intern(),
                row.number("size"),
                row.number(buckets.isPresent() ? "stored" : "count"),
                row.numberOr(0, "orphans"),
                work(row),
                buckets,
                row.numberOr(0, "cached"));
    }

    private static Map<NewBucket, Double> reasons(Reply series) {
        return BUCKET_COUNTERS.entrySet().stream()
                .filter(counter -> series.numberOr(0, counter.getKey()) > 0)
                .collect(Collectors.toUnmodifiableMap(
                        Map.Entry::getValue, counter -> series.number(counter.getKey()), Double::sum));
    }

    private static Work work(Reply row) {
        if (!row.has("latencyStats")) {
            return new Work(0, 0, 0, 0, Optional.empty());
        }
        Reply latency = row.child("latencyStats");
        return new Work(
                latency.number("reads", "ops"),
                latency.number("writes", "ops"),
                latency.number("reads", "latency") / 1e6,
                latency.number("commands", "latency") / 1e6,
                cursors(row));
    }

    private static Optional<Work.Cursors> cursors(Reply row) {
        Reply cursor = row.child("cursor");
        String modifiedBytes = "modify key and value bytes affected";
        return row.has("scans")
                        && Stream.of("search calls", "next calls", "modify", modifiedBytes)
                                .allMatch(cursor::has)
                ? Optional.of(new Work.Cursors(
                        cursor.number("search calls") + cursor.number("next calls"),
                        cursor.number("modify"),
                        cursor.number(modifiedBytes),
                        row.number("scans")))
                : Optional.empty();
    }
}
