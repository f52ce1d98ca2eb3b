package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.ESTIMATED;
import static io.mongowatch.finding.EvidenceKeys.KEY_VALUE;
import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.RANGE_MAX;
import static io.mongowatch.finding.EvidenceKeys.RANGE_MIN;
import static io.mongowatch.finding.EvidenceKeys.WRITE_RATE;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Key;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.load.ReadKey;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.CollectionWrites;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads each shard's share of a sharded collection's writes, from the stream, and of its reads, from its counters.
 *
 * <p>Fires when, in each third of the last 30 seconds, one shard took three times its fair share of at least 50
 * operations a second. With few shards, half way from fair to all is enough. Bursts that keep coming count with their
 * pauses. Skew that zones pin in place is context. While one shard's writes are late or unread, the collection is
 * unknown.
 *
 * <p>Also fires when several unsharded collections of one database take that share of all the cluster's writes, and 200
 * a second. One unsharded collection alone does not count.
 *
 * <p>Clears when the whole window falls to half the rate, or 10% under the share.
 */
public final class HotShard extends Detector {
    private static final Threshold RATE =
            new Threshold("min_rate", PER_SECOND, 50, "Quieter collections are not judged.");
    private static final Threshold MULTIPLE = new Threshold(
            "times_fair_share",
            COUNT,
            3,
            "Hot from this many fair shares, or from half way between fair and all if that is less.");
    private static final Threshold UNSHARDED_RATE = new Threshold(
            "min_unsharded_rate", PER_SECOND, 200, "Unsharded collections count from this many writes together.");
    private static final Metric SHARE = Metric.perCollection(
            "top_shard_share", "The busiest shard's share of a collection's operations over 30 s.", "op");
    private static final DetectorSpec SPEC = DetectorSpec.of("hot_shard", "Hot shard", DetectorSpec.Scope.COLLECTION)
            .sees("One shard that takes most of a collection's writes or reads, and the key or range behind it.")
            .cannotSee("The number of reads on secondaries, reads of unsharded collections, and bursts more than"
                    + " two minutes apart.")
            .remedy("Try other keys with mongowatch shard-key, then reshard or refine the key; a reshard"
                    + " needs about 1.2 times the collection in free disk. The balancer evens out bytes, not"
                    + " load.")
            .needs(WriteBatch.class, ShardingMap.class, CollectionStats.class, CollectionWork.class)
            .uses(ReadKey.class)
            .warmup(ofSeconds(35))
            .window(
                    (open, assessment) ->
                            open.diagnosis().has(HotShard.BURST_INTERVAL) ? ShardLoad.LONG_WINDOW_SECONDS : 0,
                    "not watched for long enough to see its bursts again")
            .thresholds(RATE, MULTIPLE, UNSHARDED_RATE)
            .metrics(SHARE)
            .sizedBy(WRITE_RATE)
            .looksBack(DetectorSpec.Past.REPLAYED)
            .blames((finding, shape) ->
                    shape.verb().writes() != finding.get(CAUSE).equals(Optional.of("reads")))
            .build();

    private static final EvidenceKey<Double> READ_RATE = EvidenceKey.amount("reads_per_second", PER_SECOND);
    private static final EvidenceKey<Double> BURST_INTERVAL =
            EvidenceKey.amount("burst_interval_seconds", Unit.SECONDS);
    private static final EvidenceKey<String> SHARD_KEY = EvidenceKey.text("shard_key");

    static final String OPERATIONS_BY_SHARD = ".aggregate([{$collStats: {latencyStats: {}}},"
            + " {$project: {shard: 1, reads: \"$latencyStats.reads.ops\", writes: \"$latencyStats.writes.ops\"}}])";

    private static final Verdict UNCOMPARED = Verdict.partial("the shards' writes cannot be compared now");

    /** Two thirds of the window, each of which must be skewed by itself. */
    private static final long MIN_COMMON_MILLIS = 20_000;

    /** The event time from which each shard's writes have been read without a gap. */
    private final SubjectMap<ShardId, Long> streamedFromMillis = memory.windows(from -> 16);

    private final SubjectMap<Namespace, CollectionTraffic> traffic = memory.windows(CollectionTraffic::sizeBytes);
    /** Since when the reads of each collection have been counted. */
    private final SubjectMap<Namespace, Long> countedMillis = memory.windows(since -> 16);

    private final UnshardedHeat unsharded = new UnshardedHeat(SPEC, memory);

    public HotShard() {
        super(SPEC);
        on(
                ReadKey.class,
                (read, assessment) -> traffic.find(read.namespace()).ifPresent(seen -> {
                    seen.take(read, assessment.now());
                    traffic.put(read.namespace(), seen);
                }));
        on(WriteBatch.class, this::take);
        on(
                CollectionWork.class,
                (done, assessment) -> done.fromMillis().ifPresent(from -> take(done, from, assessment)));
    }

    private void take(WriteBatch batch, Assessment assessment) {
        streamedFromMillis.touch(new ShardId(batch.shard()), batch::fromMillis);
        Set<Namespace> sharded = assessment.sharded().keySet();
        unsharded.take(batch, sharded);
        for (CollectionWrites written : batch.summary().collections()) {
            if (sharded.contains(written.namespace())) {
                update(written.namespace(), seen -> seen.take(written, batch.shard()));
            }
        }
    }

    private void take(CollectionWork done, long fromMillis, Assessment assessment) {
        Namespace namespace = done.namespace();
        if (assessment.sharded().containsKey(namespace)) {
            countedMillis.touch(namespace, () -> fromMillis);
            if (traffic.get(namespace) != null || CollectionTraffic.hasReads(done)) {
                update(namespace, seen -> seen.take(done, fromMillis));
            }
        }
    }

    private void update(Namespace namespace, Consumer<CollectionTraffic> change) {
        CollectionTraffic seen = traffic.find(namespace).orElseGet(CollectionTraffic::new);
        change.accept(seen);
        traffic.put(namespace, seen);
    }

    @Override
    public void assess(Assessment assessment) {
        long streamed = assessment.streams().throughMillis();
        traffic.removeIf((namespace, seen) -> seen.isIdle(streamed));
        boolean comparable = assessment.streams().allReach(streamed);
        boolean allRead = isEveryShardStreamed(assessment);
        // After a start or a gap, a stream that is behind delivers writes from before the others' first.
        boolean overlapping =
                streamedFromMillis.values().stream().allMatch(from -> streamed - from >= MIN_COMMON_MILLIS);
        boolean oneShard = assessment.topology().activeShards().size() < 2;
        if (!oneShard
                && !assessment.isPast()
                && assessment.read(ShardingMap.class).ifKnown().isPresent()) {
            if (allRead && comparable && overlapping) {
                int shards = assessment.topology().activeShards().size();
                unsharded.assess(
                        assessment,
                        new ShardLoad.Limits(assessment.limit(UNSHARDED_RATE), hotShare(shards, null, assessment)));
            } else {
                assessment.findings().all().forEach(open -> assessment.judge(open.subject(), UNCOMPARED));
            }
        }
        Each.shardedCollection(assessment, collection -> {
            if (oneShard) {
                return Verdict.CLEAR;
            }
            if (!allRead) {
                String reason = "one shard's writes have not been read, so shares cannot be compared";
                return assessment.runningSeconds() < ShardLoad.WINDOW_SECONDS
                        ? Verdict.warming(reason)
                        : Verdict.blind(reason);
            }
            if (!comparable) {
                return Verdict.blind("one shard's writes are late, so shares cannot be compared");
            }
            Verdict verdict = traffic.find(collection.namespace())
                    .map(seen -> judge(collection, seen, streamed, assessment))
                    .orElse(Verdict.CLEAR);
            if (!overlapping) {
                return Verdict.warming("its shards' writes have not been read side by side for long enough");
            }
            return assessment.isPast() ? verdict : verdict.and(readsCounted(collection.namespace(), assessment));
        });
    }

    /** A stream that never opened is not late, and its shard would pass for idle. A merged stream covers them all. */
    private static boolean isEveryShardStreamed(Assessment assessment) {
        Set<String> streamed = assessment.streams().lastBatches().stream()
                .map(WriteBatch::shard)
                .collect(Collectors.toSet());
        return streamed.contains("")
                || streamed.containsAll(assessment.topology().activeShards());
    }

    private Verdict readsCounted(Namespace namespace, Assessment assessment) {
        return assessment
                .read(CollectionStats.class, namespace)
                .judge(stats -> countedMillis
                                .find(namespace)
                                .filter(since -> stats.atMillis() - since >= ShardLoad.WINDOW_SECONDS * 1000L)
                                .isPresent()
                        ? Verdict.CLEAR
                        : Verdict.partial("its reads have not been counted for half a minute yet"));
    }

    private static Verdict judge(
            ShardedCollection collection, CollectionTraffic seen, long streamed, Assessment assessment) {
        Namespace namespace = collection.namespace();
        long writesEnd = seen.writesEndMillis(streamed, assessment.now());
        Map<String, Double> writes = seen.writes.rates(writesEnd, ShardLoad.WINDOW_SECONDS);
        Map<String, Double> reads = seen.reads.rates(seen.polledMillis(), ShardLoad.WINDOW_SECONDS);
        if (ShardLoad.total(writes) > 0) {
            assessment.metrics().put(SHARE, ShardLoad.topShare(writes), namespace, "write");
            seen.focusOn(ShardLoad.busiest(writes));
        }
        if (ShardLoad.total(reads) >= 5) {
            assessment.metrics().put(SHARE, ShardLoad.topShare(reads), namespace, "read");
        }
        ShardLoad.Limits limits = new ShardLoad.Limits(
                assessment.limit(RATE, namespace),
                hotShare(assessment.topology().activeShards().size(), namespace, assessment));
        // Only the kind of load that an open finding is about has its limits eased.
        Optional<Diagnosis> open = assessment.findings().lastSaid(SPEC.id(namespace));
        boolean readsWereHot = open.filter(finding -> finding.has(READ_RATE)).isPresent();
        boolean wasBursty = open.filter(finding -> finding.has(BURST_INTERVAL)).isPresent();
        Optional<ShardLoad.Heat> hotWrites =
                seen.writes.heat(writesEnd, limits, open.isPresent() && !readsWereHot, wasBursty);
        return hotWrites
                .or(() -> seen.reads.heat(seen.polledMillis(), limits, readsWereHot, wasBursty))
                .map(heat -> Verdict.firing(diagnose(
                        collection,
                        heat,
                        hotWrites.isPresent()
                                ? seen.pattern(collection)
                                : readPattern(namespace, seen, heat, assessment),
                        ShardLoad.total(hotWrites.map(ShardLoad.Heat::rates).orElse(writes)),
                        seen.isEstimated(writesEnd),
                        assessment)))
                .orElse(Verdict.CLEAR);
    }

    private static KeyPattern readPattern(
            Namespace namespace, CollectionTraffic seen, ShardLoad.Heat heat, Assessment assessment) {
        List<Key> caught = seen.keysRead(ShardLoad.busiest(heat.rates()), assessment.now());
        if (caught.size() < KeyPattern.ENOUGH_READS) {
            assessment.wantSamples(namespace);
        }
        return KeyPattern.ofReads(caught);
    }

    private static double hotShare(long shards, @Nullable Namespace namespace, Assessment assessment) {
        return Math.min(assessment.limit(MULTIPLE, namespace) / shards, (1 + 1.0 / shards) / 2);
    }

    /** Whether the hot shard serves one of the collection's zones, and is not hot among the shards of that zone. */
    private static boolean isPinned(ShardedCollection collection, String hot, double share, Assessment assessment) {
        List<Topology.Shard> shards = assessment.topology().shards();
        return collection.zones().stream()
                .map(ShardedCollection.Zone::name)
                .distinct()
                .map(zone -> shards.stream()
                        .filter(shard -> shard.zones().contains(zone))
                        .map(Topology.Shard::name)
                        .toList())
                .anyMatch(serving -> serving.contains(hot)
                        && (serving.size() == 1
                                || share < hotShare(serving.size(), collection.namespace(), assessment)));
    }

    private static Diagnosis diagnose(
            ShardedCollection collection,
            ShardLoad.Heat heat,
            KeyPattern pattern,
            double writesPerSecond,
            boolean estimated,
            Assessment assessment) {
        Map<String, Double> rates = heat.rates();
        Namespace namespace = collection.namespace();
        String hot = ShardLoad.busiest(rates);
        double share = ShardLoad.topShare(rates);
        List<String> active = assessment.topology().activeShards();
        Map<String, Double> shares = new TreeMap<>();
        active.forEach(shard -> shares.put(shard, rates.getOrDefault(shard, 0.0) / ShardLoad.total(rates)));
        boolean pinned = isPinned(collection, hot, share, assessment);
        boolean reads = pattern.isOfReads();
        String key = String.join(", ", collection.keyFields());
        return SPEC.diagnose(SPEC.id(namespace), pinned ? INFO : WARNING)
                .in(namespace)
                .on(hot)
                .summary(hot + " takes " + RATIO.format(share) + " of " + (reads ? "reads" : "writes") + " on "
                        + namespace + ", where " + RATIO.format(1.0 / active.size()) + " is fair; "
                        + (pinned ? "zones keep that data there" : pattern.explanation(key)) + ".")
                .culprit(pattern.cause() + " on " + key)
                .headline(MEASURED_SHARE, share)
                .with(WRITE_RATE, writesPerSecond)
                .with(READ_RATE, reads ? OptionalDouble.of(ShardLoad.total(rates)) : OptionalDouble.empty())
                .with(BURST_INTERVAL, heat.intervalSeconds())
                .with(ESTIMATED, estimated)
                .since(assessment.now() - ShardLoad.WINDOW_SECONDS * 1000L)
                .with(CAUSE, pattern.cause())
                .with(SHARD_KEY, key)
                .with(KEY_VALUE, pattern.key())
                .with(RANGE_MIN, pattern.min())
                .with(RANGE_MAX, pattern.max())
                .chart(new Chart.Bars(reads ? "Share of reads" : "Share of writes", RATIO, shares, 1.0 / active.size()))
                .confirmedBy(Confirm.on(namespace).code(OPERATIONS_BY_SHARD));
    }
}
