package io.mongowatch.engine.view;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.engine.run.SourceAvailability;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Observation;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.CounterRate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Function;

/** The figures about shards and the balancer that belong to no one detector. */
public final class ShardFigures {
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
    public static final List<Metric> METRICS =
            List.of(SIZE, CHUNKS, SHARE, COLLECTION_SIZE, COLLECTION_CHUNKS, VARIATION, BALANCER, ROUND);
    private static final int POLLS = 7;

    private final EngineContext context;
    private final Inventory inventory;
    private final Map<String, Primary> primaries = new BoundedMap<>(1000);

    private record Primary(MemberId member, CounterRate operations, CounterRate cpuSeconds) {}

    ShardFigures(EngineContext context) {
        this.context = context;
        inventory = context.inventory();
    }

    void observe(Observation observation) {
        if (observation instanceof MemberStatus status && status.primary()) {
            Primary primary = primaries.compute(
                    status.shard(),
                    (shard, last) -> last != null && last.member().equals(status.subject())
                            ? last
                            : new Primary(status.subject(), new CounterRate(POLLS), new CounterRate(POLLS)));
            status.load().operations().ifPresent(count -> primary.operations().add(status.atMillis(), count));
            status.load().cpuSeconds().ifPresent(seconds -> primary.cpuSeconds().add(status.atMillis(), seconds));
        } else if (observation instanceof CounterReset reset) {
            primaries.computeIfPresent(
                    reset.member().shard(), (shard, last) -> last.member().equals(reset.member()) ? null : last);
        }
    }

    /** Exports the figures of the sources that are readable, and returns a row for each shard. */
    List<Snapshot.ShardRow> export(Measurements metrics, WriteMetrics writes) {
        long through = inventory.streams().throughMillis();
        Function<String, OptionalDouble> writeShare = writes.shares(through);
        Map<String, Double> lastSizes = lastSizes();
        SourceAvailability availability = context.availability();
        Function<String, OptionalDouble> bytes = exportBytes(metrics, lastSizes);
        Function<String, OptionalDouble> chunks = exportChunks(metrics);
        context.readable(BalancerStatus.class).ifPresent(balancer -> {
            metrics.flag(BALANCER, balancer.enabled() && balancer.insideWindow());
            metrics.put(ROUND, balancer.roundSeconds());
        });
        if (availability.canRead(MemberStatus.class)) {
            metrics.put(VARIATION, variation(shard -> rate(shard, Primary::operations)), "operations");
            metrics.put(VARIATION, variation(shard -> rate(shard, Primary::cpuSeconds)), "cpu");
        }
        metrics.put(VARIATION, variation(bytes), "bytes");
        // A shard whose stream is far behind the others would seem to take no writes.
        boolean streamed =
                availability.canRead(WriteBatch.class) && inventory.streams().allReach(through);
        List<Snapshot.ShardRow> rows = new ArrayList<>();
        for (Topology.Shard each : inventory.topology().shards()) {
            String shard = each.name();
            Snapshot.ShardRow row = row(
                    shard,
                    streamed ? writeShare.apply(shard) : OptionalDouble.empty(),
                    availability.canRead(WriteBatch.class, shard)
                            ? writes.perSecondOn(shard, through)
                            : OptionalDouble.empty(),
                    lastSizes.isEmpty() ? bytes.apply(shard) : OptionalDouble.of(lastSizes.getOrDefault(shard, 0.0)));
            metrics.put(SIZE, bytes.apply(shard), shard);
            metrics.put(SHARE, row.writeShare(), shard);
            metrics.put(CHUNKS, chunks.apply(shard), shard);
            rows.add(row);
        }
        return rows;
    }

    /** The bytes on each shard, by the last statistics of each collection. */
    private Map<String, Double> lastSizes() {
        Map<String, Double> sums = new HashMap<>();
        inventory
                .all(CollectionStats.class)
                .forEach(stats ->
                        stats.shards().forEach((shard, part) -> sums.merge(shard, part.ownedBytes(), Double::sum)));
        return sums;
    }

    /** Exports each collection's bytes, and returns their sum by shard. */
    private Function<String, OptionalDouble> exportBytes(Measurements metrics, Map<String, Double> sums) {
        if (!context.availability().canRead(CollectionStats.class)) {
            return shard -> OptionalDouble.empty();
        }
        inventory
                .all(CollectionStats.class)
                .forEach(stats -> stats.shards()
                        .forEach((shard, part) ->
                                metrics.put(COLLECTION_SIZE, part.ownedBytes(), stats.namespace(), shard)));
        return shard -> OptionalDouble.of(sums.getOrDefault(shard, 0.0));
    }

    /** Exports each collection's chunks, and returns their sum by shard. */
    private Function<String, OptionalDouble> exportChunks(Measurements metrics) {
        if (!context.availability().canRead(ShardingMap.class)) {
            return shard -> OptionalDouble.empty();
        }
        Map<String, Integer> sums = new HashMap<>();
        inventory
                .sharded()
                .forEach((namespace, collection) -> collection.chunksPerShard().forEach((shard, count) -> {
                    sums.merge(shard, count, Integer::sum);
                    metrics.put(COLLECTION_CHUNKS, count, namespace, shard);
                }));
        return shard -> OptionalDouble.of(sums.getOrDefault(shard, 0));
    }

    private Snapshot.ShardRow row(
            String shard, OptionalDouble writeShare, OptionalDouble writesPerSecond, OptionalDouble sizeBytes) {
        long now = context.clock().millis();
        Optional<MemberStatus> primary = Optional.ofNullable(primaries.get(shard))
                .flatMap(known -> inventory.current(MemberStatus.class, known.member(), now));
        return new Snapshot.ShardRow(
                shard,
                writeShare,
                writesPerSecond,
                sizeBytes,
                inventory.current(ReplicaStatus.class, new ShardId(shard), now).stream()
                        .mapToDouble(ReplicaStatus::worstLagSeconds)
                        .findFirst(),
                primary.map(MemberStatus::historyStoreBytes).orElse(OptionalDouble.empty()),
                primary.flatMap(MemberStatus::oplog).stream()
                        .mapToDouble(MemberStatus.Oplog::windowSeconds)
                        .findFirst(),
                context.availability().troubleOn(shard));
    }

    private OptionalDouble rate(String shard, Function<Primary, CounterRate> counter) {
        return Optional.ofNullable(primaries.get(shard))
                .map(counter)
                .map(CounterRate::perSecond)
                .orElse(OptionalDouble.empty());
    }

    /** Empty unless there are several shards, the measure is known for each, and it is not zero on all. */
    private OptionalDouble variation(Function<String, OptionalDouble> measure) {
        List<String> shards = inventory.topology().activeShards();
        double[] values = shards.stream()
                .flatMapToDouble(shard -> measure.apply(shard).stream())
                .toArray();
        double mean = Arrays.stream(values).average().orElse(0);
        if (values.length < Math.max(2, shards.size()) || mean == 0) {
            return OptionalDouble.empty();
        }
        return OptionalDouble.of(Math.sqrt(Arrays.stream(values)
                                .map(value -> (value - mean) * (value - mean))
                                .sum()
                        / values.length)
                / mean);
    }
}
