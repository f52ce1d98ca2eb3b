package io.mongowatch.engine.view;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.engine.alerting.Triage;
import io.mongowatch.engine.run.SourceAvailability;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.ClusterId;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Role;
import io.mongowatch.model.Source;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.StreamProgress;
import io.mongowatch.model.write.UnknownEntries;
import io.mongowatch.model.write.WriteBatch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts the findings, the verdicts and the cluster's figures together for the outputs. */
public final class SnapshotAssembler {
    public static final Metric APPLICATIONS = Metric.of(
            "application_busy_ratio",
            "The seconds for which an application's operations ran on all members in each second, "
                    + "estimated over two minutes. Only the ten busiest have a series.",
            "app_name");

    private static final int LISTED_ROWS = 10;

    private final EngineContext context;

    private final WriteMetrics writes = new WriteMetrics();
    private final ShardFigures shards;
    private final MemoryShortage shortage;
    private final Map<String, Coverage> coverage = new TreeMap<>();
    private final Map<Gap.Reason, Long> gaps = new EnumMap<>(Gap.Reason.class);
    private long unknownEntries;

    public SnapshotAssembler(EngineContext context) {
        this.context = context;

        shards = new ShardFigures(context);
        shortage = new MemoryShortage(context);
    }

    public void observe(Observation observation) {
        shards.observe(observation);
        if (observation instanceof WriteBatch batch) {
            writes.count(batch);
        } else if (observation instanceof Coverage covered) {
            coverage.put(covered.activity(), covered);
        } else if (observation instanceof Gap gap) {
            gaps.merge(gap.reason(), 1L, Long::sum);
        } else if (observation instanceof UnknownEntries unknown) {
            unknownEntries += unknown.count();
        }
    }

    /** Gives each collection's rate, which is unknown while no writes are read. */
    public Function<Namespace, OptionalDouble> writesPerSecond() {
        boolean read = context.availability().canRead(WriteBatch.class);
        long endMillis = context.inventory().streams().throughMillis();
        return namespace -> read ? writes.perSecond(namespace, endMillis) : OptionalDouble.empty();
    }

    public void roleChanged() {
        writes.clear();
        coverage.clear();
    }

    public Snapshot assemble(
            Role role,
            Triage.Result open,
            List<Finding> resolved,
            List<CheckStatus> detectors,
            List<TrackedDocument> documents,
            Snapshot.Watched watched,
            Measurements metrics,
            long queriesSent) {
        SourceAvailability availability = context.availability();
        List<Finding> firing = open.firing();
        long streamed = context.inventory().streams().throughMillis();
        List<CheckStatus> sources = sources(role, metrics);
        List<Snapshot.StreamRow> streams = streams(metrics);
        List<Snapshot.ShardRow> rows = role.watching() ? shards.export(metrics, writes) : List.of();
        exportApplications(metrics);
        exportHealth(role, metrics, queriesSent);
        Instant readAt = availability.lastAnswerMillis().stream()
                .mapToObj(millis -> Instant.ofEpochSecond((millis + context.wallAheadMillis()) / 1000))
                .findFirst()
                .orElse(null);
        return new Snapshot(
                context.wallTime(),
                context.clock().millis(),
                context.settings().cluster(),
                role,
                availability.isUp(),
                context.inventory().topology(),
                firing,
                open.muted(),
                resolved,
                sources,
                detectors.stream().map(status -> withFindings(status, firing)).toList(),
                List.copyOf(coverage.values()),
                streams,
                rows,
                streams.stream().anyMatch(Snapshot.StreamRow::healthy) ? busiest(streamed) : List.of(),
                documents.stream()
                        .filter(document -> document.growthBytesPerSecond() > 0)
                        .limit(LISTED_ROWS)
                        .map(this::row)
                        .toList(),
                Omissions.basis(context, readAt, role, streams, shortage.report(metrics)),
                watched,
                metrics.capped());
    }

    private static CheckStatus withFindings(CheckStatus status, List<Finding> firing) {
        if (firing.stream().noneMatch(finding -> finding.kind().equals(status.name()))) {
            return status;
        }
        return new CheckStatus(
                status.name(),
                CheckStatus.State.FIRING,
                status.state() == CheckStatus.State.WARMING ? "" : status.reason(),
                status.unjudged());
    }

    private List<CheckStatus> sources(Role role, Measurements metrics) {
        SourceAvailability availability = context.availability();
        List<CheckStatus> statuses = new ArrayList<>();
        for (Source source : context.settings().sources()) {
            CheckStatus status = source.local() || role.watching()
                    ? availability.status(source, "")
                    : availability.notWatching(source.name(), role);
            if (status.isKnown() || status.isBlind()) {
                metrics.flag(HealthMetrics.SUCCESS, status.isKnown(), source.name());
                metrics.put(HealthMetrics.DURATION, availability.durationSeconds(source), source.name());
            }
            statuses.add(status);
        }
        return statuses;
    }

    private List<Snapshot.StreamRow> streams(Measurements metrics) {
        StreamProgress progress = context.inventory().streams();
        boolean up = context.availability().isUp();
        List<Snapshot.StreamRow> rows = new ArrayList<>();
        Set<String> read = new HashSet<>();
        Map<String, Double> sampled = new HashMap<>();
        for (WriteBatch stream : progress.lastBatches()) {
            boolean healthy = up && context.availability().isStreamFine(stream.stream());
            double silent = (context.clock().millis() - stream.throughMillis()) / 1000.0;
            double lag = silent > stream.lagSeconds() + 3 ? silent : stream.lagSeconds();
            rows.add(new Snapshot.StreamRow(stream.stream(), lag, stream.sampleRatio(), healthy));
            metrics.put(HealthMetrics.LAG, lag, stream.shard());
            sampled.merge(stream.shard(), stream.sampleRatio(), Math::min);
            if (healthy) {
                read.add(stream.shard());
            }
        }
        sampled.forEach((shard, ratio) -> metrics.put(HealthMetrics.SAMPLED, ratio, shard));
        writes.rebalance(context.inventory().topology().shards().size(), progress.throughMillis());
        writes.export(metrics, read::contains);
        return rows;
    }

    private void exportApplications(Measurements metrics) {
        context.readable(TopShapes.class).stream()
                .flatMap(top -> top.uses().stream())
                .collect(Collectors.toMap(
                        use -> use.appName().isEmpty() ? "(no name)" : use.appName(),
                        TopShapes.Use::seconds,
                        Double::sum))
                .entrySet()
                .stream()
                .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
                .limit(LISTED_ROWS)
                .forEach(app -> metrics.put(APPLICATIONS, app.getValue() / TopShapes.WINDOW_SECONDS, app.getKey()));
    }

    private void exportHealth(Role role, Measurements metrics, long queriesSent) {
        metrics.flag(HealthMetrics.UP, context.availability().isUp());
        metrics.flag(HealthMetrics.LOGIN, context.inventory().access().loginFailing());
        context.inventory()
                .last(ClusterId.class, Subject.CLUSTER)
                .ifPresent(cluster -> metrics.put(HealthMetrics.CLUSTER, 1, cluster.id()));
        metrics.flag(HealthMetrics.ROLE, role.watching());
        if (role.watching()) {
            metrics.put(HealthMetrics.WATCHING, context.availability().roleSeconds());
        }
        metrics.put(HealthMetrics.TIME, context.clock().wallMillis() / 1000.0);
        metrics.put(HealthMetrics.QUERIES, (double) queriesSent);
        metrics.put(HealthMetrics.UNKNOWN_ENTRIES, (double) unknownEntries);
        Stream.of(Gap.Reason.values())
                .forEach(reason ->
                        metrics.put(HealthMetrics.GAPS, (double) gaps.getOrDefault(reason, 0L), reason.label()));
        coverage.values().forEach(covered -> metrics.put(HealthMetrics.COVERAGE, covered.ratio(), covered.activity()));
    }

    private List<Snapshot.CollectionRow> busiest(long endMillis) {
        return writes.perSecond(endMillis).entrySet().stream()
                .filter(entry -> entry.getValue() > 0)
                .sorted(Map.Entry.<Namespace, Double>comparingByValue().reversed())
                .limit(LISTED_ROWS)
                .map(entry -> new Snapshot.CollectionRow(
                        entry.getKey(),
                        entry.getValue(),
                        context.inventory().last(CollectionStats.class, entry.getKey()).stream()
                                .mapToDouble(stats -> stats.sum(CollectionStats.Part::ownedBytes))
                                .findFirst()))
                .toList();
    }

    private Snapshot.DocumentRow row(TrackedDocument document) {
        return new Snapshot.DocumentRow(
                document.namespace(),
                context.shownKey(document.key()),
                context.shownPath(document.namespace(), document.field()),
                document.lastBytes(),
                document.growthBytesPerSecond());
    }
}
