package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.Severity.INFO;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Held;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import java.util.List;

/** Compares owned bytes, never chunk counts, across shards. While the balancer is at work on it, it is only context. */
public final class DataImbalance implements Detector {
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
    private static final DetectorSpec SPEC = new DetectorSpec(
            "data_imbalance",
            "Data unevenly spread",
            "A sharded collection whose bytes differ widely by shard, or whose orphans pile up.",
            "Imbalance inside a zone.",
            "See whether the balancer is on and whether a jumbo chunk holds it back. Turning it on adds migration load, so give it a window outside peak hours.",
            List.of(Source.CHUNKS, Source.COLLECTION_STATS, Source.BALANCER),
            ofSeconds(35),
            List.of(DIFFERENCE, ORPHANS),
            List.of(LEAD, ORPHANED),
            List.of("jumbo_chunk", "balancer_stalled", "hot_shard"));
    private static final double HELD_SECONDS = 30;

    private final Held held = new Held();

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void assess(Assessment round) {
        held.nextRound();
        for (ShardDistribution spread : ShardDistribution.all(round)) {
            Namespace namespace = spread.namespace();
            round.metrics.put(LEAD, spread.difference(), namespace);
            round.metrics.put(ORPHANED, spread.orphanBytes(), namespace);
            double easing = held.held(namespace, "bytes") ? 0.9 : 1;
            if (spread.isUneven()
                    && spread.difference() > spread.mean() * round.limit(DIFFERENCE, namespace) * easing
                    && held.seconds(round, namespace, "bytes") >= HELD_SECONDS) {
                boolean moving = ShardDistribution.movedWithin(120, namespace, round);
                round.report(finding(spread, "bytes", moving)
                        .on(spread.fullest())
                        .culprit("bytes")
                        .summary(spread.fullest() + " holds " + BYTES.format(spread.difference()) + " more of "
                                + namespace + " than the emptiest shard"
                                + (moving ? "; the balancer is moving data." : ", and nothing is being moved."))
                        .confirmedBy(confirm(namespace)));
            }
            if (spread.orphanBytes()
                            > Math.max(
                                    spread.tolerated(),
                                    ShardLoad.total(spread.bytes()) * round.limit(ORPHANS, namespace))
                    && held.seconds(round, namespace, "orphans") >= HELD_SECONDS) {
                // The range deleter waits 15 minutes by default, and up to an hour on newer servers.
                boolean expected = held.seconds(round, namespace, "orphans") < 4000
                        || ShardDistribution.movedWithin(600, namespace, round);
                round.report(finding(spread, "orphans", expected)
                        .culprit("orphans")
                        .summary(BYTES.format(spread.orphanBytes()) + " of " + namespace
                                + " is orphaned and waits for the range deleter.")
                        .remedy(
                                "Look for a cursor that has been open since before the migrations, which holds the range deleter back. Never delete orphans directly on a shard.")
                        .confirmedBy(confirm(namespace)));
            }
        }
    }

    private static Diagnosis.Builder finding(ShardDistribution spread, String cause, boolean expected) {
        return SPEC.diagnose(expected ? INFO : WARNING, spread.namespace(), cause)
                .in(spread.namespace())
                .text("cause", cause)
                .amount("excess_bytes", cause.equals("bytes") ? spread.difference() : spread.orphanBytes(), BYTES)
                .table("bytes_per_shard", spread.bytes(), BYTES)
                .amount("orphaned_bytes", spread.orphanBytes(), BYTES)
                .chart(spread.chart());
    }

    private static Confirm confirm(Namespace namespace) {
        return Confirm.of("db.getSiblingDB(\"admin\").aggregate([{$shardedDataDistribution: {}}, {$match: {ns: ")
                .name(namespace)
                .code("}}])");
    }
}
