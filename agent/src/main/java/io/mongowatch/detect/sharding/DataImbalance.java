package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.EvidenceKeys.BYTES_PER_SHARD;
import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.EXCESS_BYTES;
import static io.mongowatch.model.Severity.INFO;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.signal.Condition;

/**
 * Reads each sharded collection's owned and orphaned bytes by shard, never its chunk counts. Only shards that serve the
 * same zones are compared.
 *
 * <p>Fires when, for 30 seconds, the fullest shard leads the emptiest by three chunks and by half the mean. Orphans
 * fire apart, at three chunks and a fifth of the owned bytes.
 *
 * <p>Alerts unless the balancer is moving the data or, for orphans, the range deleter may still be waiting, which is
 * about an hour.
 *
 * <p>Clears when the lead is within three chunks, or the figure is 10% under its threshold.
 */
public final class DataImbalance extends Detector {
    private static final Threshold DIFFERENCE = new Threshold(
            "max_difference",
            RATIO,
            0.5,
            "The fullest shard's lead over the emptiest, as a share of the mean. It must also pass three chunks.");
    private static final Threshold ORPHANS = new Threshold(
            "max_orphans", RATIO, 0.2, "Orphaned bytes as a share of owned ones. They must also pass three chunks.");
    private static final Metric LEAD =
            Metric.perCollection("imbalance_bytes", "The fullest shard's lead over the emptiest.");
    private static final Metric ORPHANED = Metric.perCollection(
            "orphaned_bytes", "Bytes that migrations left behind and the range deleter has not yet removed.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "data_imbalance", "Data unevenly spread", DetectorSpec.Scope.COLLECTION)
            .sees("A sharded collection whose bytes differ widely by shard, or whose orphans pile up.")
            .cannotSee("Imbalance between shards that serve different zones, which may be meant.")
            .remedy("See whether the balancer is off, or a jumbo chunk holds it back. Turn it on only if no "
                    + "backup or upgrade needs it off; it adds migration load.")
            .needs(ShardingMap.class, CollectionStats.class, BalancerStatus.class)
            .warmup(ofSeconds(35))
            .thresholds(DIFFERENCE, ORPHANS)
            .metrics(LEAD, ORPHANED)
            .causedBy("jumbo_chunk", "balancer_stalled", "hot_shard")
            .sizedBy(EXCESS_BYTES)
            .build();

    private static final EvidenceKey<Double> ORPHANED_BYTES = EvidenceKey.amount("orphaned_bytes", BYTES);

    /** The range deleter waits 15 minutes by default, and up to an hour on newer servers. */
    private static final double DELETER_WAIT_SECONDS = 4000;

    public DataImbalance() {
        super(SPEC);
    }

    @Override
    public void assess(Assessment assessment) {
        ShardDistribution.judgeEach(assessment, distribution -> {
            assessment.metrics().put(LEAD, distribution.difference(), distribution.namespace());
            assessment.metrics().put(ORPHANED, distribution.orphanBytes(), distribution.namespace());
            Verdict lead = distribution.isUneven() ? judgeLead(distribution, assessment) : Verdict.CLEAR;
            return lead.and(judgeOrphans(distribution, assessment));
        });
    }

    private static Condition over(double limitBytes) {
        return Condition.above(limitBytes).heldFor(ofSeconds(30)).releasedAt(0.9);
    }

    private static Verdict judgeLead(ShardDistribution distribution, Assessment assessment) {
        FindingId id = SPEC.id(distribution.namespace(), "bytes");
        double limit = distribution.mean() * assessment.limit(DIFFERENCE, distribution.namespace());
        return assessment.when(
                id, over(limit), distribution.difference(), assessment.now(), () -> lead(id, distribution));
    }

    private static Verdict judgeOrphans(ShardDistribution distribution, Assessment assessment) {
        Namespace namespace = distribution.namespace();
        FindingId id = SPEC.id(namespace, "orphans");
        double limit = Math.max(distribution.tolerated(), distribution.total() * assessment.limit(ORPHANS, namespace));
        return assessment.when(
                id,
                over(limit),
                distribution.orphanBytes(),
                assessment.now(),
                () -> orphans(id, distribution, assessment));
    }

    private static Diagnosis lead(FindingId id, ShardDistribution distribution) {
        boolean on = distribution.isBalancingOn();
        boolean moving = on && distribution.balancer().insideWindow() && distribution.movedWithin(ofMinutes(2));
        boolean zoned = distribution.peers().size() < distribution.bytes().size();
        String idle = on ? ", and nothing is being moved." : ", and the balancer is off.";
        return finding(id, distribution, "bytes", distribution.difference(), moving)
                .on(distribution.fullest())
                .summary(distribution.fullest() + " holds " + BYTES.format(distribution.difference()) + " more of "
                        + distribution.namespace() + " than the emptiest shard" + (zoned ? " of the same zones" : "")
                        + (moving ? "; the balancer is moving data." : idle))
                .confirmedBy(confirm(distribution.namespace()));
    }

    private static Diagnosis orphans(FindingId id, ShardDistribution distribution, Assessment assessment) {
        long since =
                assessment.findings().find(id).map(OpenFinding::startedMillis).orElse(assessment.now());
        boolean expected =
                assessment.secondsSince(since) < DELETER_WAIT_SECONDS || distribution.movedWithin(ofMinutes(10));
        return finding(id, distribution, "orphans", distribution.orphanBytes(), expected)
                .summary(BYTES.format(distribution.orphanBytes()) + " of " + distribution.namespace()
                        + " is orphaned and waits for the range deleter.")
                .remedy("Look for a cursor that has been open since before the migrations, which holds the "
                        + "range deleter back. Never delete orphans directly on a shard.")
                .confirmedBy(confirm(distribution.namespace()));
    }

    private static Diagnosis.Builder finding(
            FindingId id, ShardDistribution distribution, String cause, double excess, boolean expected) {
        return SPEC.diagnose(id, expected ? INFO : WARNING)
                .in(distribution.namespace())
                .culprit(cause)
                .with(CAUSE, cause)
                .headline(EXCESS_BYTES, excess)
                .with(BYTES_PER_SHARD, distribution.bytes())
                .with(ORPHANED_BYTES, distribution.orphanBytes())
                .chart(distribution.chart());
    }

    private static Confirm confirm(Namespace namespace) {
        return Confirm.of("db.getSiblingDB(\"admin\").aggregate([{$shardedDataDistribution: {}}, {$match: {ns: ")
                .name(namespace)
                .code("}}])");
    }
}
