package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.EvidenceKeys.BYTES_PER_SHARD;
import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.EXCESS_BYTES;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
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
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.Trend;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Reads each sharded collection's bytes by shard, the balancer's state and its recent migrations.
 *
 * <p>Fires when one of these has held for 10 seconds. The imbalance has grown by a chunk while the balancer is off or
 * outside its window. Three migrations in a row have failed. One range has gone there and back twice. A round has
 * lasted half an hour. Two more causes take 30 seconds: only jumbo chunks are left, or the imbalance grew by three
 * chunks in ten minutes although data is moving.
 *
 * <p>Clears when none holds. With the balancer off, that takes an even collection.
 */
public final class BalancerStalled extends Detector {
    private static final Threshold FAILURES =
            new Threshold("min_failures", COUNT, 3, "Migrations that failed since the last that succeeded.");
    private static final Threshold ROUND =
            new Threshold("max_round", SECONDS, 1800, "The longest that one balancer round may last.");
    private static final Metric FAILED =
            Metric.perCollection("recent_migration_failures", "Migrations that failed in the last ten minutes.");
    private static final Duration WINDOW = ofMinutes(10);
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "balancer_stalled", "Balancer not keeping up", DetectorSpec.Scope.COLLECTION)
            .sees("A balancer that is off or outside its window while imbalance grows, fails, moves data back "
                    + "and forth, hangs, or is outrun.")
            .cannotSee("Why a migration failed: before 8.3 the changelog does not say. The window is read in the "
                    + "time zone of the config servers' newest changelog entry, which can be an hour "
                    + "off after a change to or from summer time.")
            .remedy(StallCause.FAILING.remedy)
            .needs(BalancerStatus.class, ShardingMap.class, CollectionStats.class)
            .warmup(ofSeconds(35))
            .window(
                    (finding, assessment) -> wasOutrun(finding) ? WINDOW.toSeconds() : 0,
                    "its imbalance has not been watched for ten minutes yet")
            .thresholds(FAILURES, ROUND)
            .metrics(FAILED)
            .causedBy("jumbo_chunk", "hot_shard")
            .sizedBy(EXCESS_BYTES)
            .build();

    private static final EvidenceKey<Double> FAILURE_COUNT = EvidenceKey.amount("failures", COUNT);
    private static final EvidenceKey<Double> MIGRATION_RATE =
            EvidenceKey.amount("migration_bytes_per_second", BYTES_PER_SECOND);
    private static final EvidenceKey<Double> INGEST_RATE =
            EvidenceKey.amount("ingest_bytes_per_second", BYTES_PER_SECOND);
    private static final int POINTS = 60;

    private final SubjectMap<Namespace, Imbalance> uneven = memory.map(imbalance -> 2 * Trend.sizeBytes(POINTS));

    private static final class Imbalance {
        final Trend difference = new Trend(POINTS);
        final Trend total = new Trend(POINTS);
        /** The least difference since balancing was last on. */
        double lowest = Double.MAX_VALUE;

        /** Takes the present distribution, and returns how far the imbalance has risen. */
        double rise(ShardDistribution distribution, long now) {
            boolean on = distribution.isBalancingOn();
            if (now - total.lastMillis() >= WINDOW.toMillis() / POINTS) {
                difference.add(now, distribution.difference());
                total.add(now, distribution.total());
            }
            lowest = Math.min(on ? Double.MAX_VALUE : lowest, distribution.difference());
            return on ? difference.riseSince(now - WINDOW.toMillis()) : distribution.difference() - lowest;
        }
    }

    public BalancerStalled() {
        super(SPEC);
    }

    @Override
    public void assess(Assessment assessment) {
        ShardDistribution.judgeEach(assessment, distribution -> judge(distribution, assessment));
    }

    private static boolean wasOutrun(OpenFinding finding) {
        return finding.diagnosis().culprit().equals(StallCause.TOO_SLOW.label());
    }

    private Verdict judge(ShardDistribution distribution, Assessment assessment) {
        Namespace namespace = distribution.namespace();
        if (!distribution.isUneven()) {
            uneven.remove(namespace);
        }
        Imbalance imbalance = distribution.isUneven() ? uneven.touch(namespace, Imbalance::new) : new Imbalance();
        if (!distribution.migrations().isEmpty()) {
            assessment.metrics().put(FAILED, failures(distribution.migrations()), namespace);
        }
        FindingId id = SPEC.id(namespace);
        return cause(distribution, imbalance.rise(distribution, assessment.now()), assessment)
                .map(cause -> assessment.when(
                        id,
                        true,
                        cause.hold(),
                        assessment.now(),
                        () -> diagnose(cause, distribution, imbalance, assessment)))
                .orElseGet(() -> distribution.isUneven()
                        ? Verdict.CLEAR
                        : assessment.findings().apart(id, Verdict.CLEAR));
    }

    /** The first cause that holds. */
    private static Optional<StallCause> cause(ShardDistribution distribution, double rise, Assessment assessment) {
        Namespace namespace = distribution.namespace();
        BalancerStatus balancer = distribution.balancer();
        boolean on = distribution.isBalancingOn();
        Condition grown =
                Condition.above(distribution.collection().chunkSizeBytes()).onlyToOpen();
        if (distribution.isUneven()
                && !(on && balancer.insideWindow())
                && assessment.meets(SPEC.id(namespace), grown, rise)) {
            return Optional.of(on ? StallCause.OUTSIDE_WINDOW : StallCause.OFF);
        }
        List<BalancerStatus.Migration> migrations = distribution.migrations();
        String fullest = distribution.fullest();
        // The balancer fails once on each chunk that it then flags.
        long jumbo = distribution.collection().flagged().stream()
                .filter(chunk -> chunk.shard().equals(fullest))
                .count();
        if (failedInARow(migrations) - jumbo >= Math.max(1, assessment.limit(FAILURES, namespace))) {
            return Optional.of(StallCause.FAILING);
        }
        if (goesBackAndForth(migrations)) {
            return Optional.of(StallCause.BACK_AND_FORTH);
        }
        if (!distribution.isUneven()) {
            return Optional.empty();
        }
        if (balancer.roundSeconds() > assessment.limit(ROUND, namespace)) {
            return Optional.of(StallCause.LONG_ROUND);
        }
        if (on && jumbo > 0 && balancer.roundSeconds() < 10 && !distribution.movedWithin(ofSeconds(20))) {
            return Optional.of(StallCause.JUMBO);
        }
        return Optional.of(StallCause.TOO_SLOW)
                .filter(cause -> rise >= distribution.tolerated() && distribution.movedWithin(WINDOW));
    }

    private static double failures(List<BalancerStatus.Migration> migrations) {
        return (double)
                migrations.stream().filter(BalancerStatus.Migration::failed).count();
    }

    private static int failedInARow(List<BalancerStatus.Migration> migrations) {
        int failed = 0;
        for (BalancerStatus.Migration migration : migrations) {
            failed = migration.failed() ? failed + 1 : 0;
        }
        return failed;
    }

    /** Whether two moves, such as one range's there and back, were each made twice. */
    private static boolean goesBackAndForth(List<BalancerStatus.Migration> migrations) {
        Map<List<Object>, Long> repeats = migrations.stream()
                .filter(migration -> !migration.failed())
                .collect(Collectors.groupingBy(
                        migration -> List.of(migration.min(), migration.from(), migration.to()),
                        Collectors.counting()));
        return repeats.values().stream().filter(times -> times >= 2).count() >= 2;
    }

    private static Diagnosis diagnose(
            StallCause cause, ShardDistribution distribution, Imbalance imbalance, Assessment assessment) {
        List<BalancerStatus.Migration> migrations = distribution.migrations();
        Namespace namespace = distribution.namespace();
        double seconds = migrations.isEmpty()
                ? 1
                : Math.max(30, assessment.secondsSince(migrations.get(0).atMillis()));
        double movedBytes =
                migrations.stream().mapToDouble(BalancerStatus.Migration::bytes).sum();
        double ingestRate = Trend.slope(imbalance.total.points()).orElse(0);
        return SPEC.diagnose(SPEC.id(namespace), WARNING)
                .in(namespace)
                .summary(namespace + " is not being balanced: " + cause.words + ".")
                .culprit(cause.label())
                .remedy(cause.remedy)
                .with(CAUSE, cause.label())
                .headline(EXCESS_BYTES, distribution.difference())
                .with(FAILURE_COUNT, failures(migrations))
                .with(MIGRATION_RATE, movedBytes / seconds)
                .with(INGEST_RATE, Math.max(0, ingestRate))
                .with(BYTES_PER_SHARD, distribution.bytes())
                .chart(distribution.chart())
                .confirmedBy(Confirm.of("[db.adminCommand({balancerStatus: 1}), "
                                + "db.getSiblingDB(\"config\").changelog.find({what: /^moveChunk/, ns: ")
                        .name(namespace)
                        .code("}).sort({time: -1}).limit(5).toArray()]"));
    }
}
