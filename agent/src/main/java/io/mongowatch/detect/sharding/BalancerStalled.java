package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Held;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.signal.Trend;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Looks for a reason why a collection that needs balancing is not getting it. */
public final class BalancerStalled implements Detector {
    private static final Threshold FAILURES =
            new Threshold("min_failures", COUNT, 3, "Migrations that failed since the last that succeeded.");
    private static final Threshold ROUND =
            new Threshold("max_round", SECONDS, 1800, "The longest that one balancer round may last.");
    private static final Metric FAILED =
            Metric.perCollection("recent_migration_failures", "Migrations that failed in the last ten minutes.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "balancer_stalled",
            "Balancer not keeping up",
            "A balancer that is off or outside its window while imbalance grows, fails, moves data back and forth, hangs, or is outrun.",
            "Why a migration failed: before 8.3 the changelog does not say. The balancing window is taken to be in UTC.",
            "Read the reason in the donor shard's log, and mend that first. Moving chunks by hand meets the same error and competes with the balancer.",
            List.of(Source.BALANCER, Source.CHUNKS, Source.COLLECTION_STATS),
            ofSeconds(35),
            List.of(FAILURES, ROUND),
            List.of(FAILED),
            List.of("jumbo_chunk", "hot_shard"));
    private static final long WINDOW_MILLIS = 600_000;
    private static final int BACK_AND_FORTH_MOVES = 4;

    private final Map<Namespace, Growth> uneven = new HashMap<>();
    private final Held held = new Held();

    private static final class Growth {
        final Trend difference = new Trend(120);
        final Trend total = new Trend(120);
        /** The least difference since balancing was last on. */
        double lowest = Double.MAX_VALUE;
    }

    private enum Cause implements Labelled {
        OFF(
                "the balancer is off while the imbalance grows",
                "Turn balancing back on, unless a backup or upgrade needs it off. Catching up adds migration load."),
        OUTSIDE_WINDOW(
                "the balancer is outside its window while the imbalance grows",
                "Widen the balancing window if the imbalance outlasts it. Migrations then compete with daytime traffic."),
        FAILING("its migrations keep failing", SPEC.remedy()),
        BACK_AND_FORTH(
                "one range keeps moving back and forth",
                "Look for a script or a zone that undoes the balancer's moves, and stop one of the two."),
        LONG_ROUND(
                "a balancer round does not end",
                "Find the migration in $currentOp, and look at its recipient's replication lag. Killing it only makes it start again."),
        JUMBO("only jumbo chunks are left to move", "Refine or change the shard key, as for the jumbo chunk itself."),
        TOO_SLOW(
                "data arrives on one shard faster than it is moved",
                "Spread new writes with a hashed or compound key; no balancer setting outruns a rising one.");

        final String words;
        final String remedy;

        Cause(String words, String remedy) {
            this.words = words;
            this.remedy = remedy;
        }
    }

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void assess(Assessment round) {
        held.nextRound();
        BalancerStatus balancer = round.inventory.balancer();
        List<ShardDistribution> spreads = ShardDistribution.all(round);
        uneven.keySet()
                .retainAll(spreads.stream()
                        .filter(ShardDistribution::isUneven)
                        .map(ShardDistribution::namespace)
                        .collect(Collectors.toSet()));
        for (ShardDistribution spread : balancer == null ? List.<ShardDistribution>of() : spreads) {
            Namespace namespace = spread.namespace();
            Growth growth =
                    spread.isUneven() ? uneven.computeIfAbsent(namespace, unused -> new Growth()) : new Growth();
            if (round.secondsSince(growth.total.last().atMillis()) >= 5) {
                growth.difference.add(round.now, spread.difference());
                growth.total.add(round.now, ShardLoad.total(spread.bytes()));
            }
            boolean on =
                    requireNonNull(balancer).enabled() && spread.collection().balancingEnabled();
            growth.lowest = Math.min(on ? Double.MAX_VALUE : growth.lowest, spread.difference());
            double rise =
                    on ? growth.difference.riseSince(round.now - WINDOW_MILLIS) : spread.difference() - growth.lowest;
            List<BalancerStatus.Migration> migrations = ShardDistribution.migrations(namespace, round);
            double failures = (double)
                    migrations.stream().filter(BalancerStatus.Migration::failed).count();
            round.metrics.put(FAILED, migrations.isEmpty() ? Double.NaN : failures, namespace);
            Cause cause = cause(balancer, on, spread, rise, migrations, round);
            if (cause == null
                    || held.seconds(round, namespace) < (cause == Cause.JUMBO || cause == Cause.TOO_SLOW ? 30 : 10)) {
                continue;
            }
            double seconds = migrations.isEmpty()
                    ? 1
                    : Math.max(30, round.secondsSince(migrations.get(0).atMillis()));
            round.report(SPEC.diagnose(WARNING, namespace)
                    .in(namespace)
                    .summary(namespace + " is not being balanced: " + cause.words + ".")
                    .culprit(cause.label())
                    .remedy(cause.remedy)
                    .text("cause", cause.label())
                    .amount("excess_bytes", spread.difference(), BYTES)
                    .amount("failures", failures, COUNT)
                    .amount(
                            "migration_bytes_per_second",
                            migrations.stream()
                                            .mapToDouble(BalancerStatus.Migration::bytes)
                                            .sum()
                                    / seconds,
                            BYTES_PER_SECOND)
                    .amount(
                            "ingest_bytes_per_second",
                            growth.total.points().size() < 2 ? 0 : Math.max(0, Trend.slope(growth.total.points())),
                            BYTES_PER_SECOND)
                    .table("bytes_per_shard", spread.bytes(), BYTES)
                    .chart(spread.chart())
                    .confirmedBy(Confirm.of(
                                    "[db.adminCommand({balancerStatus: 1}), db.getSiblingDB(\"config\").changelog.find({what: /^moveChunk/, ns: ")
                            .name(namespace)
                            .code("}).sort({time: -1}).limit(5).toArray()]")));
        }
    }

    private static @Nullable Cause cause(
            BalancerStatus balancer,
            boolean on,
            ShardDistribution spread,
            double rise,
            List<BalancerStatus.Migration> migrations,
            Assessment round) {
        Namespace namespace = spread.namespace();
        int failedInARow = 0;
        for (BalancerStatus.Migration migration : migrations) {
            failedInARow = migration.failed() ? failedInARow + 1 : 0;
        }
        if (spread.isUneven() && rise >= spread.collection().chunkSizeBytes() && !(on && balancer.insideWindow())) {
            return on ? Cause.OUTSIDE_WINDOW : Cause.OFF;
        }
        String fullest = spread.fullest();
        // The balancer fails once on each chunk that it then flags.
        long jumbo = spread.collection().flagged().stream()
                .filter(chunk -> chunk.shard().equals(fullest))
                .count();
        if (failedInARow - jumbo >= Math.max(1, round.limit(FAILURES, namespace))) {
            return Cause.FAILING;
        }
        boolean moving = balancer.roundSeconds() >= 10 || ShardDistribution.movedWithin(20, namespace, round);
        if (on && spread.isUneven() && jumbo > 0 && !moving) {
            return Cause.JUMBO;
        }
        if (migrations.stream()
                        .filter(migration -> !migration.failed())
                        .collect(Collectors.groupingBy(
                                migration -> List.of(migration.min(), migration.from(), migration.to()),
                                Collectors.counting()))
                        .values()
                        .stream()
                        .filter(moves -> moves >= BACK_AND_FORTH_MOVES / 2)
                        .count()
                >= 2) {
            return Cause.BACK_AND_FORTH;
        }
        if (spread.isUneven() && balancer.roundSeconds() > round.limit(ROUND, namespace)) {
            return Cause.LONG_ROUND;
        }
        return spread.isUneven() && rise >= spread.tolerated() && ShardDistribution.movedWithin(600, namespace, round)
                ? Cause.TOO_SLOW
                : null;
    }
}
