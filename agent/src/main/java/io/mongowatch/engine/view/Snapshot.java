package io.mongowatch.engine.view;

import io.mongowatch.finding.Finding;
import io.mongowatch.model.Access;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Role;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Topology;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that the outputs show, as of one moment. Nothing in it changes after it is published.
 *
 * @param at on the wall clock, which can jump
 * @param monotonicMillis the same moment on the clock for durations
 * @param findings firing, most urgent first, with each cause ahead of its effects
 * @param resolved most recent first
 */
public record Snapshot(
        Instant at,
        long monotonicMillis,
        String cluster,
        Role role,
        boolean up,
        Topology topology,
        List<Finding> findings,
        List<Finding> muted,
        List<Finding> resolved,
        List<CheckStatus> sources,
        List<CheckStatus> detectors,
        List<Coverage> coverage,
        List<StreamRow> streams,
        List<ShardRow> shards,
        List<CollectionRow> busiest,
        List<DocumentRow> documents,
        Basis basis,
        Watched watched,
        Map<Metric, Map<List<String>, Double>> metrics) {
    /** A cluster that cannot be seen may hide anything, so only a critical finding comes before that. */
    public static final Comparator<Snapshot> WORST_FIRST = Comparator.comparingLong(
                    (Snapshot each) -> -each.count(Severity.CRITICAL))
            .thenComparing(Snapshot::up)
            .thenComparing(each -> !each.isBlind())
            .thenComparingLong(each -> -each.count(Severity.WARNING))
            .thenComparing(Snapshot::cluster);

    /** How many findings of a severity are firing. */
    public long count(Severity severity) {
        return findings.stream()
                .filter(finding -> finding.severity() == severity)
                .count();
    }

    /** Whether something that should be readable is not. */
    public boolean isBlind() {
        return !up || Stream.concat(sources.stream(), detectors.stream()).anyMatch(CheckStatus::isBlind);
    }

    /** What the cluster's figures rest on.
     *
     * @param readAt when the database last answered; null if it never has
     * @param sizesPartial whether the sums of sizes lack some collections
     * @param writesPartial whether the counts of writes do
     * @param leftOut what they lack, and what was dropped for lack of memory, in sentences
     */
    public record Basis(
            @Nullable Instant readAt,
            Access access,
            boolean sizesPartial,
            boolean writesPartial,
            List<String> leftOut) {}

    /**
     * How far back the history knows what happened.
     *
     * @param since null if nothing has been watched yet
     * @param lookingBack null unless a look back is waiting or under way
     */
    public record Watched(@Nullable Instant since, @Nullable LookingBack lookingBack) {}

    /** The span that a look back covers, and the share of it that has been read. */
    public record LookingBack(Instant since, Instant until, double share, OptionalDouble secondsLeft) {}

    /** One change stream. */
    public record StreamRow(String name, double lagSeconds, double sampleRatio, boolean healthy) {}

    /** One shard at a glance.
     *
     * @param sizeBytes as last read, also while the shard is out of sight
     * @param trouble why it cannot be read, or empty
     */
    public record ShardRow(
            String name,
            OptionalDouble writeShare,
            OptionalDouble writesPerSecond,
            OptionalDouble sizeBytes,
            OptionalDouble lagSeconds,
            OptionalDouble historyStoreBytes,
            OptionalDouble oplogWindowSeconds,
            String trouble) {}

    /** One of the fastest-growing documents, with its key as Extended JSON. */
    public record DocumentRow(
            Namespace namespace, String key, String field, double sizeBytes, double growthBytesPerSecond) {}

    /** One of the busiest collections. */
    public record CollectionRow(Namespace namespace, double writesPerSecond, OptionalDouble sizeBytes) {}
}
