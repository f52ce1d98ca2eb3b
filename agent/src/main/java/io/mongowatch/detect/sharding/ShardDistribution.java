package io.mongowatch.detect.sharding;

import static io.mongowatch.model.Unit.BYTES;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * How one sharded collection's bytes lie across the shards that are meant to hold data, and what the balancer does
 * about it.
 *
 * @param peers the shards that are compared. Zones make data uneven on purpose, so only shards that serve the same
 *     zones are peers, and of several such groups this is the least even.
 */
record ShardDistribution(
        ShardedCollection collection,
        BalancerStatus balancer,
        Map<String, Double> bytes,
        Map<String, Double> peers,
        double orphanBytes) {
    /** The balancer leaves a difference of up to three chunks alone. */
    private static final double TOLERATED_CHUNKS = 3;

    /** Judges every sharded collection. With one shard there is nothing to spread. */
    static void judgeEach(Assessment assessment, Function<ShardDistribution, Verdict> rule) {
        List<Topology.Shard> shards = assessment.topology().shards().stream()
                .filter(shard -> !shard.draining())
                .toList();
        Each.shardedCollection(
                assessment,
                collection -> shards.size() < 2
                        ? Verdict.CLEAR
                        : assessment
                                .read(CollectionStats.class, collection.namespace())
                                .judge(stats -> assessment
                                        .read(BalancerStatus.class)
                                        .judge(balancer -> rule.apply(of(collection, balancer, stats, shards)))));
    }

    private static ShardDistribution of(
            ShardedCollection collection, BalancerStatus balancer, CollectionStats stats, List<Topology.Shard> shards) {
        Set<String> zones =
                collection.zones().stream().map(ShardedCollection.Zone::name).collect(Collectors.toSet());
        Map<String, Double> bytes = new TreeMap<>();
        Map<Set<String>, Map<String, Double>> groups = new LinkedHashMap<>();
        for (Topology.Shard shard : shards) {
            double owned = Optional.ofNullable(stats.shards().get(shard.name()))
                    .map(CollectionStats.Part::ownedBytes)
                    .orElse(0.0);
            // Past the limit on zone ranges, any zone of a shard may be one of this collection's.
            Set<String> served = shard.zones().stream()
                    .filter(zone -> !collection.whole() || zones.contains(zone))
                    .collect(Collectors.toSet());
            bytes.put(shard.name(), owned);
            groups.computeIfAbsent(served, unused -> new TreeMap<>()).put(shard.name(), owned);
        }
        return new ShardDistribution(
                collection,
                balancer,
                bytes,
                Collections.max(groups.values(), Comparator.comparingDouble(ShardDistribution::spread)),
                stats.sum(CollectionStats.Part::orphanBytes));
    }

    private static double sum(Map<String, Double> bytes) {
        return bytes.values().stream().mapToDouble(Double::doubleValue).sum();
    }

    private static double spread(Map<String, Double> bytes) {
        return Collections.max(bytes.values()) - Collections.min(bytes.values());
    }

    Namespace namespace() {
        return collection.namespace();
    }

    String fullest() {
        return Collections.max(peers.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    double total() {
        return sum(bytes);
    }

    double mean() {
        return sum(peers) / peers.size();
    }

    /** The fullest shard's lead over the emptiest of its peers. */
    double difference() {
        return spread(peers);
    }

    double tolerated() {
        return TOLERATED_CHUNKS * collection.chunkSizeBytes();
    }

    /** Whether the balancer has work to do. */
    boolean isUneven() {
        return difference() > tolerated();
    }

    boolean isBalancingOn() {
        return balancer.enabled() && collection.balancingEnabled();
    }

    boolean movedWithin(Duration time) {
        return balancer.movedWithin(time, namespace());
    }

    List<BalancerStatus.Migration> migrations() {
        return balancer.migrationsOf(namespace());
    }

    Chart chart() {
        return new Chart.Bars("Bytes per shard", BYTES, peers, mean());
    }
}
