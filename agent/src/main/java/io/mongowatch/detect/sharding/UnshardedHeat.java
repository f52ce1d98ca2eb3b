package io.mongowatch.detect.sharding;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Unit;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Finds a shard that is hot because several unsharded collections of one database all live on it. */
final class UnshardedHeat {
    private static final String UNSHARDED = "unsharded";

    private static final EvidenceKey<Map<String, Double>> COLLECTIONS =
            EvidenceKey.table("writes_by_collection", Unit.PER_SECOND);
    private static final int SLICE_SECONDS = 10;

    private final DetectorSpec spec;
    private final SubjectMap<ShardId, UnshardedLoad> shards;

    UnshardedHeat(DetectorSpec spec, SubjectMaps memory) {
        this.spec = spec;
        shards = memory.windows(load -> UnshardedLoad.BYTES);
    }

    /** A merged stream does not say which shard took a write. */
    void take(WriteBatch batch, Set<Namespace> sharded) {
        if (!batch.shard().isEmpty()) {
            UnshardedLoad load = shards.touch(new ShardId(batch.shard()), UnshardedLoad::new);
            batch.summary().collections().forEach(written -> load.take(written, sharded.contains(written.namespace())));
        }
    }

    void assess(Assessment assessment, ShardLoad.Limits limits) {
        long end = assessment.streams().throughMillis();
        shards.entries().forEach((shard, load) -> {
            Map<Namespace, Double> rates = load.busiestDatabase(end, ShardLoad.WINDOW_SECONDS, assessment::covers);
            if (rates.isEmpty()) {
                return;
            }
            Namespace busiest = Collections.max(rates.entrySet(), Map.Entry.comparingByValue())
                    .getKey();
            FindingId id = spec.id(busiest.database(), shard.shard());
            Optional<Diagnosis> open = assessment.findings().lastSaid(id);
            boolean hot = open.isPresent()
                    ? isHot(load, end, ShardLoad.WINDOW_SECONDS, limits.released(), assessment)
                    : IntStream.range(0, ShardLoad.WINDOW_SECONDS / SLICE_SECONDS)
                            .allMatch(slice -> isHot(
                                    load, end - 1000L * slice * SLICE_SECONDS, SLICE_SECONDS, limits, assessment));
            if (hot) {
                // The collection is a label of the alert, so it stays the first that was named.
                Namespace named = open.map(Diagnosis::namespace).orElse(busiest);
                assessment.judge(named, Verdict.firing(diagnose(id, named, shard, rates, assessment)));
            }
        });
    }

    private boolean isHot(UnshardedLoad load, long end, int seconds, ShardLoad.Limits limits, Assessment assessment) {
        double own = UnshardedLoad.total(load.busiestDatabase(end, seconds, assessment::covers));
        return own >= limits.perSecond() && own >= limits.share() * all(end, seconds);
    }

    private double all(long end, int seconds) {
        return shards.values().stream()
                .mapToDouble(load -> load.all.perSecond(end, seconds))
                .sum();
    }

    private Diagnosis diagnose(
            FindingId id, Namespace named, ShardId shard, Map<Namespace, Double> rates, Assessment assessment) {
        double own = UnshardedLoad.total(rates);
        long end = assessment.streams().throughMillis();
        double share = own / all(end, ShardLoad.WINDOW_SECONDS);
        boolean estimated = shards.values().stream().anyMatch(load -> load.isEstimated(end, ShardLoad.WINDOW_SECONDS));
        Map<String, Double> byName = new TreeMap<>();
        rates.forEach((namespace, rate) -> byName.put(namespace.toString(), rate));
        return spec.diagnose(id, Severity.WARNING)
                .in(named)
                .on(shard.shard())
                .summary(shard.shard() + " takes " + Unit.RATIO.format(share) + " of the cluster's writes for "
                        + rates.size() + " unsharded collections: " + String.join(", ", byName.keySet()) + ".")
                .culprit(UNSHARDED)
                .remedy("Spread them over the shards with moveCollection, from MongoDB 8.0 on, or shard the busiest."
                        + " A move copies the collection, so it needs free disk and a quiet time. If the shard has"
                        + " capacity to spare, mute this.")
                .headline(EvidenceKeys.MEASURED_SHARE, share)
                .with(EvidenceKeys.WRITE_RATE, own)
                .with(EvidenceKeys.CAUSE, UNSHARDED)
                .with(COLLECTIONS, byName)
                .with(EvidenceKeys.ESTIMATED, estimated)
                .since(assessment.now() - ShardLoad.WINDOW_SECONDS * 1000L)
                .chart(new Chart.Bars("Writes by collection", Unit.PER_SECOND, byName))
                .confirmedBy(Confirm.on(named).code(HotShard.OPERATIONS_BY_SHARD));
    }
}
