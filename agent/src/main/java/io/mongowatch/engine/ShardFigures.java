package io.mongowatch.engine;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Topology;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.sharding.BalancerStatus;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** The figures about shards and the balancer that belong to no one detector. */
final class ShardFigures {
    private static final Metric SIZE =
            Metric.of("shard_bytes", "Owned bytes of the watched collections on a shard.", "shard");
    private static final Metric CHUNKS =
            Metric.of("shard_chunks", "Chunks of the watched collections on a shard.", "shard");
    private static final Metric SHARE =
            Metric.of("shard_write_share", "A shard's share of all writes over 30 s.", "shard");
    private static final Metric COLLECTION_SIZE =
            Metric.perCollection("collection_bytes", "Owned bytes of a collection on a shard.", "shard");
    private static final Metric COLLECTION_CHUNKS =
            Metric.perCollection("collection_chunks", "Chunks of a collection on a shard.", "shard");
    private static final Metric VARIATION = Metric.of(
            "shard_variation_ratio",
            "Standard deviation over mean, across shards, of operations, cpu or bytes. Under 0.2 is healthy.",
            "measure");
    private static final Metric BALANCER =
            Metric.of("balancer_enabled", "1 if the balancer is on and inside its window.");
    private static final Metric ROUND =
            Metric.of("balancer_round_seconds", "How long the current balancer round has lasted; 0 between rounds.");
    static final List<Metric> METRICS =
            List.of(SIZE, CHUNKS, SHARE, COLLECTION_SIZE, COLLECTION_CHUNKS, VARIATION, BALANCER, ROUND);
    private static final int POLLS = 7;

    private final Inventory inventory;
    private final Map<String, Deque<MemberStatus>> primaries = new BoundedMap<>(1000);

    ShardFigures(Inventory inventory) {
        this.inventory = inventory;
    }

    void observe(Observation observation) {
        if (observation instanceof MemberStatus member && member.primary()) {
            Deque<MemberStatus> polls = primaries.computeIfAbsent(member.shard(), unused -> new ArrayDeque<>());
            polls.removeIf(poll -> !poll.member().equals(member.member()));
            polls.add(member);
            if (polls.size() > POLLS) {
                polls.remove();
            }
        } else if (observation instanceof CounterReset reset) {
            primaries.remove(reset.shard());
        }
    }

    /** Exports the figures of the sources that are readable, and returns a row for each shard. */
    List<Snapshot.ShardRow> export(
            Measurements metrics, Predicate<Source> readable, ToDoubleFunction<String> writeShare) {
        Map<String, Double> bytes = new HashMap<>();
        Map<String, Double> chunks = new HashMap<>();
        if (readable.test(Source.COLLECTION_STATS)) {
            inventory
                    .stats()
                    .forEach((namespace, stats) -> stats.shards().forEach((shard, part) -> {
                        bytes.merge(shard, Double.isNaN(part.ownedBytes()) ? 0 : part.ownedBytes(), Double::sum);
                        metrics.put(COLLECTION_SIZE, part.ownedBytes(), namespace, shard);
                    }));
        }
        if (readable.test(Source.CHUNKS)) {
            inventory
                    .sharded()
                    .forEach((namespace, collection) -> collection
                            .chunksPerShard()
                            .forEach((shard, count) -> {
                                chunks.merge(shard, (double) count, Double::sum);
                                metrics.put(COLLECTION_CHUNKS, count, namespace, shard);
                            }));
        }
        BalancerStatus balancer = inventory.balancer();
        if (balancer != null && readable.test(Source.BALANCER)) {
            metrics.flag(BALANCER, balancer.enabled() && balancer.insideWindow());
            metrics.put(ROUND, balancer.roundSeconds());
        }
        if (readable.test(Source.MEMBERS)) {
            metrics.put(VARIATION, variation(shard -> rate(shard, MemberStatus.Load::operations)), "operations");
            metrics.put(VARIATION, variation(shard -> rate(shard, MemberStatus.Load::cpuSeconds)), "cpu");
        }
        metrics.put(VARIATION, variation(shard -> bytes.getOrDefault(shard, 0.0)), "bytes");
        Map<String, MemberStatus> members = inventory.members().stream()
                .filter(MemberStatus::primary)
                .collect(Collectors.toMap(MemberStatus::shard, member -> member, (one, other) -> other));
        List<Snapshot.ShardRow> rows = new ArrayList<>();
        for (Topology.Shard each : inventory.topology().shards()) {
            String shard = each.name();
            MemberStatus primary = members.get(shard);
            ReplicaStatus set = inventory.replicaSets().get(shard);
            Snapshot.ShardRow row = new Snapshot.ShardRow(
                    shard,
                    readable.test(Source.STREAM) ? writeShare.applyAsDouble(shard) : Double.NaN,
                    bytes.getOrDefault(shard, readable.test(Source.COLLECTION_STATS) ? 0 : Double.NaN),
                    set == null ? Double.NaN : set.worstLagSeconds(),
                    primary == null ? Double.NaN : primary.historyStoreBytes(),
                    primary == null ? Double.NaN : primary.oplog().windowSeconds());
            metrics.put(SIZE, row.sizeBytes(), shard);
            metrics.put(SHARE, row.writeShare(), shard);
            metrics.put(CHUNKS, chunks.getOrDefault(shard, readable.test(Source.CHUNKS) ? 0 : Double.NaN), shard);
            rows.add(row);
        }
        return rows;
    }

    private double rate(String shard, ToDoubleFunction<MemberStatus.Load> counter) {
        Deque<MemberStatus> polls = primaries.get(shard);
        return polls == null
                ? Double.NaN
                : (counter.applyAsDouble(polls.getLast().load())
                                - counter.applyAsDouble(polls.getFirst().load()))
                        / (polls.getLast().atMillis() - polls.getFirst().atMillis());
    }

    private double variation(ToDoubleFunction<String> measure) {
        double[] values = inventory.topology().activeShards().stream()
                .mapToDouble(measure)
                .toArray();
        double mean = Arrays.stream(values).average().orElse(Double.NaN);
        return values.length < 2
                ? Double.NaN
                : Math.sqrt(Arrays.stream(values)
                                        .map(value -> (value - mean) * (value - mean))
                                        .sum()
                                / values.length)
                        / mean;
    }
}
