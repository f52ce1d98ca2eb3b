package io.mongowatch.detect;

import static io.mongowatch.finding.EvidenceKeys.SECONDS_TO_LIMIT;

import io.mongowatch.finding.Finding;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Ranks findings by the harm that they do: by severity, then by what is at stake, then by deadline, and within a kind
 * by size. When a finding began says nothing about its harm, so that plays no part.
 */
public final class Harm {
    /** A deadline that is further off than this is no more pressing than any other limit that is near. */
    private static final Duration SOON = Duration.ofDays(7);

    /** What is at stake, gravest first, and the kinds of finding that put it at stake, gravest first. */
    private enum Stake {
        FAILING(
                "data_loss",
                "shard_unavailable",
                "blocked_operations",
                "fanout_interrupted",
                "slowdown",
                "election_storm"),
        BREAKING_SOON,
        NEAR_A_LIMIT(
                "disk_space",
                "memory_pressure",
                "connection_storm",
                "large_document",
                "document_growth",
                "oplog_window",
                "replication_lag",
                "history_store_growth",
                "cursor_leak",
                "collection_sprawl"),
        SLOW(
                "mass_change",
                "fanout_storm",
                "retry_loop",
                "write_scan",
                "query_scan",
                "hot_document",
                "hot_shard",
                "array_rewrite",
                "jumbo_chunk",
                "timeseries_cardinality",
                "scatter_gather"),
        UNTIDY(
                "zone_violation",
                "ttl_backlog",
                "balancer_stalled",
                "data_imbalance",
                "reshard",
                "validator_violations",
                "schema_drift");

        @SuppressWarnings("ImmutableEnumChecker") // List.of gives an immutable list.
        private final List<String> kinds;

        Stake(String... kinds) {
            this.kinds = List.of(kinds);
        }
    }

    private final Map<String, DetectorSpec> specs;

    private Harm(Map<String, DetectorSpec> specs) {
        this.specs = specs;
    }

    /** The most harmful first. */
    public static Comparator<Finding> order(Map<String, DetectorSpec> specs) {
        Harm harm = new Harm(specs);
        return Comparator.comparing(Finding::severity)
                .thenComparing(harm::stake)
                .thenComparingDouble(finding -> Math.min(secondsLeft(finding), (double) SOON.toSeconds()))
                .thenComparingInt(finding -> harm.stake(finding).kinds.indexOf(finding.kind()))
                .thenComparing(Finding::kind)
                .thenComparingDouble(Harm::secondsLeft)
                .thenComparingDouble(finding -> -harm.size(finding))
                .thenComparing(Finding::id);
    }

    /** Infinite for a finding without a deadline. */
    public static double secondsLeft(Finding finding) {
        return finding.diagnosis().get(SECONDS_TO_LIMIT).orElse(Double.POSITIVE_INFINITY);
    }

    private Stake stake(Finding finding) {
        if (secondsLeft(finding) < SOON.toSeconds()) {
            return Stake.BREAKING_SOON;
        }
        for (Stake stake : Stake.values()) {
            if (stake.kinds.contains(finding.kind())) {
                return stake;
            }
        }
        return specOf(finding).filter(DetectorSpec::isHarm).isPresent() ? Stake.FAILING : Stake.SLOW;
    }

    private double size(Finding finding) {
        return specOf(finding)
                .map(spec -> spec.sizeOf(finding.diagnosis()).orElse(0))
                .orElse(0.0);
    }

    private Optional<DetectorSpec> specOf(Finding finding) {
        return Optional.ofNullable(specs.get(finding.kind()));
    }
}
