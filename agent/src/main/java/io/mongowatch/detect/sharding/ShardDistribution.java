package io.mongowatch.detect.sharding;

import static io.mongowatch.model.Unit.BYTES;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;

/** How one sharded collection's bytes lie across the shards that are meant to hold data. */
record ShardDistribution(ShardedCollection collection, Map<String, Double> bytes, double orphanBytes) {
    /** The balancer leaves a difference of up to three chunks alone. */
    private static final double TOLERATED_CHUNKS = 3;

    /** Judges every sharded collection by its distribution and the balancer's state. With one shard there is nothing to spread. */
    static void judgeEach(Assessment assessment, BiFunction<ShardDistribution, BalancerStatus, Verdict> rule) {
        List<String> shards = assessment.topology().activeShards();
        assessment.eachShardedCollection(collection -> shards.size() < 2
                ? Verdict.CLEAR
                : assessment
                        .read(CollectionStats.class, collection.namespace())
                        .judge(stats -> assessment
                                .read(BalancerStatus.class)
                                .judge(balancer -> rule.apply(of(collection, stats, shards), balancer))));
    }

    private static ShardDistribution of(ShardedCollection collection, CollectionStats stats, List<String> shards) {
        Map<String, Double> bytes = new HashMap<>();
        shards.forEach(shard -> bytes.put(
                shard,
                Optional.ofNullable(stats.shards().get(shard))
                        .map(CollectionStats.Part::ownedBytes)
                        .orElse(0.0)));
        return new ShardDistribution(collection, bytes, stats.sum(CollectionStats.Part::orphanBytes));
    }

    Namespace namespace() {
        return collection.namespace();
    }

    String fullest() {
        return Collections.max(bytes.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    double total() {
        return ShardLoad.total(bytes);
    }

    double mean() {
        return total() / bytes.size();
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

    Chart chart() {
        return new Chart.Bars("Bytes per shard", BYTES, new TreeMap<>(bytes), mean());
    }
}
