package io.mongowatch.detect.member;

import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** What was last known to live and run on each shard. None of it can be read once the shard is away. */
final class ShardContents {
    private static final int MAX_NAMED = 10;
    private static final long RECENT_MILLIS = 30_000;
    private static final EvidenceKey<String> NAMESPACES = EvidenceKey.text("namespaces");
    private static final EvidenceKey<Double> COLLECTIONS = EvidenceKey.amount("collections", COUNT);
    private static final EvidenceKey<String> RUNNING = EvidenceKey.text("was_running");

    private final SubjectMap<Namespace, Map<String, Double>> bytesByShard;
    private Map<Namespace, ShardedCollection> sharded = Map.of();
    private Operations running = new Operations(0, List.of(), false);

    ShardContents(SubjectMaps memory) {
        bytesByShard = memory.cache(shards -> 48 + 32 * shards.size());
    }

    void take(CollectionStats stats) {
        bytesByShard.put(
                stats.namespace(),
                stats.shards().entrySet().stream()
                        .filter(part -> part.getValue().documents() > 0)
                        .collect(Collectors.toUnmodifiableMap(
                                Map.Entry::getKey, part -> part.getValue().sizeBytes())));
    }

    void take(ShardingMap map) {
        sharded = map.collections();
    }

    void take(Operations operations) {
        running = operations;
    }

    /** Adds the evidence, and returns a sentence about it. */
    String describe(String shard, long sinceMillis, Diagnosis.Builder finding) {
        Map<Namespace, Double> bytes = bytesOn(shard);
        if (bytes.isEmpty()) {
            return "No collection had been seen on it.";
        }
        List<String> largest = bytes.keySet().stream()
                .sorted(Comparator.<Namespace, Double>comparing(bytes::get)
                        .reversed()
                        .thenComparing(Comparator.naturalOrder()))
                .limit(MAX_NAMED)
                .map(Namespace::toString)
                .toList();
        finding.with(NAMESPACES, String.join(", ", largest)).with(COLLECTIONS, (double) bytes.size());
        if (running.atMillis() >= sinceMillis - RECENT_MILLIS) {
            running.running().stream()
                    .filter(operation -> bytes.containsKey(operation.namespace()))
                    .max(Comparator.comparingDouble(Operations.Operation::seconds))
                    .ifPresent(longest -> finding.with(RUNNING, words(longest)));
        }
        return "It holds data of " + largest.get(0)
                + (bytes.size() == 1 ? "." : " and at least " + COUNT.format(bytes.size() - 1) + " more.");
    }

    private Map<Namespace, Double> bytesOn(String shard) {
        Map<Namespace, Double> bytes = new HashMap<>();
        sharded.values().stream()
                .filter(collection -> collection.chunksPerShard().containsKey(shard))
                .forEach(collection -> bytes.put(collection.namespace(), 0.0));
        bytesByShard
                .entries()
                .forEach((namespace, shards) ->
                        Optional.ofNullable(shards.get(shard)).ifPresent(size -> bytes.put(namespace, size)));
        return bytes;
    }

    private static String words(Operations.Operation operation) {
        return operation.op() + " on " + operation.namespace() + " for " + SECONDS.format(operation.seconds())
                + (operation.appName().isEmpty() ? "" : ", from " + operation.appName());
    }
}
