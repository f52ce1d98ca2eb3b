package io.mongowatch.engine;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Extremes;
import java.time.Instant;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of one collection, as the outputs may show it. Its times are on the wall clock.
 *
 * @param measuredAt when its statistics were read; null if they have not been
 * @param largestReach which documents the largest were found among; null if none has been looked at
 * @param indexes null if they have not been read
 * @param shardKey as mongosh writes it; empty if it is not sharded, and null if that is not known
 * @param keyProblems null if the key has not been tried and no finding blames it
 * @param findings those that are open, most urgent first
 * @param notCovered what is not known, in sentences
 * @param examined whether all that an audit reads of it has been read
 */
public record CollectionView(
        Namespace namespace,
        @Nullable Instant measuredAt,
        OptionalDouble documents,
        OptionalDouble sizeBytes,
        OptionalDouble growthBytesPerDay,
        OptionalDouble writesPerSecond,
        List<Document> largest,
        Extremes.@Nullable Reach largestReach,
        Extremes.@Nullable LongArray longestArray,
        Extremes.@Nullable Reach arrayReach,
        @Nullable List<Index> indexes,
        @Nullable String shardKey,
        @Nullable List<String> keyProblems,
        List<Part> shards,
        List<Query> queries,
        List<Finding> findings,
        List<String> notCovered,
        boolean examined) {

    /** One of the largest documents. Its key is Extended JSON, or empty if it is withheld. */
    public record Document(String key, double sizeBytes) {}

    /** One index. {@code redundantTo} names another that serves all its queries, or is empty. */
    public record Index(
            String name,
            String key,
            List<String> traits,
            double uses,
            double countedSeconds,
            boolean unused,
            String redundantTo) {}

    /** Its part on one shard. The rates count operations, between the last two readings of the statistics. */
    public record Part(
            String shard,
            double sizeBytes,
            double documents,
            OptionalDouble chunks,
            OptionalDouble writesPerSecond,
            OptionalDouble readsPerSecond) {}

    /** A shape that was caught running, with the seconds of the servers' time that it takes each second. */
    public record Query(String shape, String appName, double busyRatio) {}

    public OptionalDouble largestBytes() {
        return largest.stream().mapToDouble(Document::sizeBytes).max();
    }
}
