package io.mongowatch.detect.sharding;

import static io.mongowatch.model.Unit.BYTES;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Chart;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** How one sharded collection's bytes lie across the shards that are meant to hold data. */
record ShardDistribution(ShardedCollection collection, Map<String, Double> bytes, double orphanBytes) {
    /** The balancer leaves a difference of up to three chunks alone. */
    private static final double TOLERATED_CHUNKS = 3;

    static List<ShardDistribution> all(Assessment round) {
        List<String> shards = round.inventory.topology().activeShards();
        List<ShardDistribution> all = new ArrayList<>();
        round.inventory.sharded().forEach((namespace, collection) -> {
            CollectionStats stats = round.inventory.stats().get(namespace);
            if (stats != null && shards.size() > 1) {
                Map<String, Double> bytes = new HashMap<>();
                shards.forEach(shard -> bytes.put(
                        shard,
                        Optional.ofNullable(stats.shards().get(shard))
                                .map(CollectionStats.Part::ownedBytes)
                                .orElse(0.0)));
                all.add(new ShardDistribution(collection, bytes, stats.sum(CollectionStats.Part::orphanBytes)));
            }
        });
        return all;
    }

    Namespace namespace() {
        return collection.namespace();
    }

    String fullest() {
        return Collections.max(bytes.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    double mean() {
        return ShardLoad.total(bytes) / bytes.size();
    }

    /** The fullest shard's lead over the emptiest. */
    double difference() {
        return Collections.max(bytes.values()) - Collections.min(bytes.values());
    }

    double tolerated() {
        return TOLERATED_CHUNKS * collection.chunkSizeBytes();
    }

    /** Whether the balancer has work to do. Zoned data is uneven on purpose. */
    boolean isUneven() {
        return collection.zones().isEmpty() && difference() > tolerated();
    }

    /** The collection's recent migrations, oldest first. */
    static List<BalancerStatus.Migration> migrations(Namespace namespace, Assessment round) {
        BalancerStatus balancer = round.inventory.balancer();
        return balancer == null
                ? List.of()
                : balancer.migrations().stream()
                        .filter(migration -> migration.namespace().equals(namespace))
                        .toList();
    }

    static boolean movedWithin(double seconds, Namespace namespace, Assessment round) {
        return migrations(namespace, round).stream()
                .anyMatch(migration -> !migration.failed() && round.secondsSince(migration.atMillis()) < seconds);
    }

    Chart chart() {
        return new Chart.Bars("Bytes per shard", BYTES, new TreeMap<>(bytes), mean());
    }
}
