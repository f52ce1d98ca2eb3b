package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.Severity.INFO;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.RateWindow;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Compares each shard's share of a sharded collection's writes, and of its reads, with the fair share. */
public final class HotShard implements Detector {
    private static final Threshold RATE =
            new Threshold("min_rate", PER_SECOND, 50, "Quieter collections are not judged.");
    private static final Threshold MULTIPLE = new Threshold(
            "times_fair_share",
            COUNT,
            3,
            "Hot from this many fair shares, or from half way between fair and all if that is less.");
    private static final Metric SHARE = Metric.perCollection(
            "top_shard_share", "The busiest shard's share of a collection's operations over 30 s.", "op");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "hot_shard",
            "Hot shard",
            "One shard that takes most of a collection's writes or reads, and the key or range behind it.",
            "Reads on secondaries, and the keys of reads. Unsharded collections are not judged.",
            "Try other keys with mongowatch shard-key, then reshard or refine the key; a reshard needs about 1.2 times the collection in free disk. The balancer evens out bytes, not load.",
            List.of(Source.STREAM, Source.CHUNKS, Source.COLLECTION_STATS),
            ofSeconds(35),
            List.of(RATE, MULTIPLE),
            List.of(SHARE),
            List.of());
    private static final int SAMPLE = 120;
    private static final int SAMPLED_PER_BATCH = 4;
    private static final int MAX_KEY_BYTES = 1024;

    private final Map<Namespace, Traffic> traffic = new BoundedMap<>(300);
    private final Map<Namespace, CollectionStats> lastStats = new HashMap<>();

    private static final class Traffic {
        final ShardLoad writes = new ShardLoad();
        final ShardLoad reads = new ShardLoad();
        /** Writes from a merged stream, whose shard is unknown. */
        final RateWindow unplaced = new RateWindow();

        final Deque<Write> sample = new ArrayDeque<>();
        long polledMillis;
        long sampledMillis;
        /** The shard whose keys are sampled, since the pattern is sought in its writes; empty for any. */
        String busiest = "";

        @Nullable
        Diagnosis last;
    }

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof WriteBatch batch
                && !round.inventory.sharded().isEmpty()) {
            batch.events().stream()
                    .collect(Collectors.groupingBy(Write::namespace))
                    .forEach((namespace, writes) -> {
                        if (round.inventory.sharded().containsKey(namespace)) {
                            take(traffic.computeIfAbsent(namespace, unused -> new Traffic()), writes, batch.shard());
                        }
                    });
        } else if (observation instanceof CollectionStats stats
                && round.inventory.sharded().containsKey(stats.namespace())) {
            CollectionStats earlier = lastStats.put(stats.namespace(), stats);
            if (earlier != null) {
                take(stats, earlier);
            }
        } else if (observation instanceof CollectionGone gone) {
            traffic.remove(gone.namespace());
            lastStats.remove(gone.namespace());
        } else if (observation instanceof Gap) {
            traffic.clear();
        }
    }

    private static void take(Traffic seen, List<Write> writes, String shard) {
        RateWindow window = shard.isEmpty() ? seen.unplaced : seen.writes.of(shard);
        writes.forEach(write -> window.add(write.atMillis(), write.weight()));
        Write newest = writes.get(writes.size() - 1);
        if (newest.weight() > 1) {
            seen.sampledMillis = newest.atMillis();
        }
        if (!shard.isEmpty() && !seen.busiest.isEmpty() && !shard.equals(seen.busiest)) {
            return;
        }
        int stride = Math.max(3, writes.size() / SAMPLED_PER_BATCH);
        for (int i = Math.floorMod(
                        writes.get(0).key().hashCode() + writes.get(0).atMillis(), stride);
                i < writes.size();
                i += stride) {
            if (writes.get(i).key().sizeBytes() <= MAX_KEY_BYTES) {
                seen.sample.add(writes.get(i));
            }
            if (seen.sample.size() > SAMPLE) {
                seen.sample.remove();
            }
        }
    }

    private void take(CollectionStats stats, CollectionStats earlier) {
        Map<String, CollectionStats.Work> done = stats.workSince(earlier);
        if (!traffic.containsKey(stats.namespace()) && done.values().stream().allMatch(work -> work.reads() < 20)) {
            return;
        }
        Traffic seen = traffic.computeIfAbsent(stats.namespace(), unused -> new Traffic());
        seen.polledMillis = stats.atMillis();
        double operations =
                done.values().stream().mapToDouble(CollectionStats.Work::writes).sum();
        // A merged stream may be ten seconds late, and the poll counts a batch as one operation.
        double documents = Math.max(
                operations,
                seen.unplaced.perSecond(stats.atMillis(), 20) * (stats.atMillis() - earlier.atMillis()) / 1000);
        done.forEach((shard, work) -> {
            seen.reads.spread(shard, work.reads(), earlier.atMillis(), stats.atMillis());
            if (!seen.unplaced.isIdle(stats.atMillis()) && operations > 0) {
                seen.writes.spread(shard, work.writes() / operations * documents, earlier.atMillis(), stats.atMillis());
            }
        });
    }

    @Override
    public void assess(Assessment round) {
        long streamed = round.inventory.streamMillis();
        traffic.values()
                .removeIf(seen ->
                        seen.writes.isIdle(streamed) && seen.reads.isIdle(round.now) && seen.unplaced.isIdle(streamed));
        int shards = round.inventory.topology().activeShards().size();
        // Shares cannot be compared while one shard's writes are missing, so the last verdict stands.
        boolean comparable = round.inventory.streamsReach(streamed);
        traffic.forEach((namespace, seen) -> {
            ShardedCollection collection = round.inventory.sharded().get(namespace);
            if (collection == null || shards < 2) {
                return;
            }
            if (comparable) {
                seen.last = judge(collection, seen, streamed, hotShare(shards, namespace, round), round);
            }
            Optional.ofNullable(seen.last).ifPresent(round::report);
        });
    }

    private static @Nullable Diagnosis judge(
            ShardedCollection collection, Traffic seen, long streamed, double limit, Assessment round) {
        Namespace namespace = collection.namespace();
        long writesEnd = seen.unplaced.isIdle(round.now) ? streamed : seen.polledMillis;
        Map<String, Double> writes = seen.writes.rates(writesEnd, ShardLoad.WINDOW_SECONDS);
        Map<String, Double> reads = seen.reads.rates(seen.polledMillis, ShardLoad.WINDOW_SECONDS);
        double floor = round.limit(RATE, namespace);
        round.metrics.put(SHARE, ShardLoad.topShare(writes), namespace, "write");
        round.metrics.put(
                SHARE, ShardLoad.total(reads) >= 5 ? ShardLoad.topShare(reads) : Double.NaN, namespace, "read");
        boolean hotReads = seen.reads.judge(seen.polledMillis, floor, limit);
        seen.busiest = writes.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse("");
        boolean hotWrites = seen.writes.judge(writesEnd, floor, limit);
        if (!hotWrites && !hotReads) {
            return null;
        }
        KeyPattern pattern = hotWrites
                ? KeyPattern.of(List.copyOf(seen.sample), collection)
                : new KeyPattern("reads", null, null, null);
        return diagnose(
                collection,
                hotWrites ? writes : reads,
                pattern,
                ShardLoad.total(writes),
                writesEnd - seen.sampledMillis < ShardLoad.WINDOW_SECONDS * 1000L,
                round);
    }

    private static double hotShare(long shards, Namespace namespace, Assessment round) {
        return Math.min(round.limit(MULTIPLE, namespace) / shards, (1 + 1.0 / shards) / 2);
    }

    /** Whether the hot shard serves one of the collection's zones, and is not hot among the shards of that zone. */
    private static boolean isPinned(ShardedCollection collection, String hot, double share, Assessment round) {
        List<Topology.Shard> shards = round.inventory.topology().shards();
        return collection.zones().stream()
                .map(ShardedCollection.Zone::name)
                .distinct()
                .map(zone -> shards.stream()
                        .filter(shard -> shard.zones().contains(zone))
                        .map(Topology.Shard::name)
                        .toList())
                .anyMatch(serving -> serving.contains(hot)
                        && (serving.size() == 1 || share < hotShare(serving.size(), collection.namespace(), round)));
    }

    private static Diagnosis diagnose(
            ShardedCollection collection,
            Map<String, Double> rates,
            KeyPattern pattern,
            double writesPerSecond,
            boolean estimated,
            Assessment round) {
        Namespace namespace = collection.namespace();
        String hot =
                Collections.max(rates.entrySet(), Map.Entry.comparingByValue()).getKey();
        double share = ShardLoad.topShare(rates);
        List<String> active = round.inventory.topology().activeShards();
        Map<String, Double> shares = new TreeMap<>();
        active.forEach(shard -> shares.put(shard, rates.getOrDefault(shard, 0.0) / ShardLoad.total(rates)));
        boolean pinned = isPinned(collection, hot, share, round);
        boolean reads = pattern.cause().equals("reads");
        String key = String.join(", ", collection.keyFields());
        String because = pinned
                ? "zones keep that data there"
                : switch (pattern.cause()) {
                    case "monotonic_key" ->
                        "the key " + key + " only moves one way, so every insert lands in the same chunk";
                    case "hot_key" -> "one value of " + key + " dominates";
                    case "reads" -> "the data in demand lives there";
                    default -> "the writes fall in one range of " + key;
                };
        String figure = RATIO.format(share) + " of " + (reads ? "reads" : "writes");
        return SPEC.diagnose(pinned ? INFO : WARNING, namespace)
                .in(namespace)
                .on(hot)
                .summary(hot + " takes " + figure + " on " + namespace + ", where " + RATIO.format(1.0 / active.size())
                        + " is fair; " + because + ".")
                .culprit(pattern.cause() + " on " + key)
                .amount("share", share, RATIO)
                .amount("writes_per_second", writesPerSecond, PER_SECOND)
                .amount("reads_per_second", reads ? ShardLoad.total(rates) : Double.NaN, PER_SECOND)
                .flag("estimated", estimated)
                .text("cause", pattern.cause())
                .text("shard_key", key)
                .key("key", pattern.key())
                .key("min", pattern.min())
                .key("max", pattern.max())
                .chart(new Chart.Bars(reads ? "Share of reads" : "Share of writes", RATIO, shares, 1.0 / active.size()))
                .confirmedBy(
                        Confirm.on(namespace)
                                .code(
                                        ".aggregate([{$collStats: {latencyStats: {}}}, {$project: {shard: 1, reads: \"$latencyStats.reads.ops\", writes: \"$latencyStats.writes.ops\"}}])"));
    }
}
