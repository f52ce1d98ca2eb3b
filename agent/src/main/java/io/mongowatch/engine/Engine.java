package io.mongowatch.engine;

import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Role;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.WriteBatch;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns observations into snapshots. Use it from one thread. */
public final class Engine {
    private static final Logger LOG = LoggerFactory.getLogger(Engine.class);
    private static final int LISTED_ROWS = 10;
    /** After a start, absence proves little until the rotating sources have been round, which may take long. */
    private static final long FIRST_ROUND_MILLIS = 600_000;

    private final String cluster;
    private final boolean redact;
    private final Inventory inventory;
    private final Supplier<Tuning> tuning;
    private final Consumer<Probe> probes;
    private final List<DetectorRunner> posts;
    private final Map<String, DetectorSpec> specs = new HashMap<>();
    private final SourceAvailability sight;
    private final FindingLifecycle findings = new FindingLifecycle();
    private final WriteMetrics writes = new WriteMetrics();
    private final ShardFigures shards;
    private final Map<String, Coverage> coverage = new TreeMap<>();
    private final Map<Gap.Reason, Long> gaps = new EnumMap<>(Gap.Reason.class);
    private final long startedMillis;
    private List<TrackedDocument> documents = List.of();
    private Role role = Role.UNDECIDED;

    public Engine(
            String cluster,
            boolean redact,
            List<Supplier<Detector>> detectors,
            Inventory inventory,
            Supplier<Tuning> tuning,
            Consumer<Probe> probes,
            long now) {
        this.cluster = cluster;
        this.redact = redact;
        this.inventory = inventory;
        this.tuning = tuning;
        this.probes = probes;
        this.startedMillis = now;
        posts = detectors.stream().map(DetectorRunner::new).toList();
        posts.forEach(post -> specs.put(post.spec.kind(), post.spec));
        sight = new SourceAvailability(inventory, now);
        shards = new ShardFigures(inventory);
    }

    /** The metrics that the engine exports besides the detectors' own. */
    public static List<Metric> metrics() {
        return Stream.of(HealthMetrics.METRICS, List.of(WriteMetrics.WRITES), ShardFigures.METRICS)
                .flatMap(List::stream)
                .toList();
    }

    public void restore(EngineCheckpoint memory, long now) {
        findings.restore(new EngineCheckpoint(known(memory.open()), known(memory.resolved()), List.of()), now);
        documents = memory.documents();
    }

    private List<Finding> known(List<Finding> saved) {
        return saved.stream()
                .filter(finding -> specs.containsKey(finding.kind()))
                .map(finding ->
                        new Finding(shown(finding.diagnosis()), finding.startedAt(), finding.resolvedAt(), null))
                .toList();
    }

    public EngineCheckpoint memory() {
        return new EngineCheckpoint(findings.open(), findings.resolved(), redact ? List.of() : documents);
    }

    public void assume(Role chosen, long now) {
        role = chosen;
        sight.roleChanged(now);
        inventory.standBy();
        writes.clear();
        coverage.clear();
        posts.stream().filter(post -> !post.spec.isLocal()).forEach(DetectorRunner::restart);
        if (chosen.watching()) {
            documents.forEach(document -> observe(document, now));
        }
    }

    public void observe(Observation observation, long now) {
        if (observation instanceof SourceHealth health && !health.source().isLocal() && !role.watching()) {
            return;
        }
        inventory.update(observation);
        shards.observe(observation);
        if (observation instanceof SourceHealth health) {
            sight.update(health, now);
            return;
        }
        if (observation instanceof WriteBatch batch) {
            writes.count(batch);
        } else if (observation instanceof Coverage covered) {
            coverage.put(covered.activity(), covered);
        } else if (observation instanceof Gap gap) {
            LOG.warn(
                    "Some writes{} were not read: {}",
                    gap.shard().isEmpty() ? "" : " on " + gap.shard(),
                    gap.reason().label());
            gaps.merge(gap.reason(), 1L, Long::sum);
            sight.gap(now);
        }
        Measurements unused = new Measurements();
        for (DetectorRunner post : posts) {
            if (runs(post)) {
                post.call(detector -> detector.observe(observation, round(post, unused, now)), now);
            }
        }
    }

    private boolean runs(DetectorRunner post) {
        return (role.watching() || post.spec.isLocal()) && tuning.get().enabledAnywhere(post.spec.kind());
    }

    private Assessment round(DetectorRunner post, Measurements metrics, long now) {
        return new Assessment(post.spec.kind(), now, inventory, tuning.get(), metrics, probes);
    }

    private boolean isMuted(Diagnosis diagnosis, Instant at) {
        return tuning.get().mutes(diagnosis.id(), diagnosis.kind(), diagnosis.namespace(), at);
    }

    private Diagnosis shown(Diagnosis diagnosis) {
        return redact ? diagnosis.redacted() : diagnosis;
    }

    /** Asks every detector for its verdict. */
    public Snapshot tick(long now, long queriesSent) {
        inventory.expire(now);
        Measurements metrics = new Measurements();
        boolean up = sight.isUp(now);
        Map<Source, CheckStatus> sources = new EnumMap<>(Source.class);
        Stream.of(Source.values())
                .forEach(source -> sources.put(
                        source,
                        source.isLocal() || role.watching()
                                ? sight.verdict(source, now)
                                : notWatching(source.label(), up)));
        List<TrackedDocument> tracked = new ArrayList<>();
        List<CheckStatus> sights = posts.stream()
                .map(post -> assess(post, sources, metrics, tracked, now))
                .toList();
        if (!role.equals(Role.UNDECIDED)) {
            documents = tracked.stream()
                    .sorted(Comparator.comparingDouble(document -> -document.growthBytesPerSecond()))
                    .toList();
        }
        Instant at = Instant.ofEpochMilli(now);
        Map<Boolean, List<Finding>> muted = findings.open().stream()
                .collect(Collectors.partitioningBy(finding -> isMuted(finding.diagnosis(), at)));
        List<Finding> firing = Causes.link(requireNonNull(muted.get(false)), specs);
        List<CheckStatus> verdicts = sights.stream()
                .map(seen -> firing.stream().anyMatch(finding -> finding.kind().equals(seen.name()))
                        ? new CheckStatus(
                                seen.name(),
                                CheckStatus.State.FIRING,
                                seen.state() == CheckStatus.State.WARMING ? "" : seen.reason())
                        : seen)
                .toList();
        Predicate<Source> readable =
                source -> up && requireNonNull(sources.get(source)).isKnown();
        long streamed = inventory.streamMillis();
        List<Snapshot.StreamRow> streams = streams(metrics, up, now);
        List<Snapshot.ShardRow> rows =
                role.watching() ? shards.export(metrics, readable, writes.shares(streamed)) : List.of();
        vitals(metrics, sources, up, queriesSent, now);
        return new Snapshot(
                at,
                cluster,
                role,
                up,
                inventory.topology(),
                firing,
                requireNonNull(muted.get(true)),
                findings.resolved(),
                List.copyOf(sources.values()),
                verdicts,
                List.copyOf(coverage.values()),
                streams,
                rows,
                readable.test(Source.STREAM) ? busiest(streamed) : List.of(),
                documents.stream()
                        .filter(document -> document.growthBytesPerSecond() > 0)
                        .limit(LISTED_ROWS)
                        .map(this::row)
                        .toList(),
                metrics.capped());
    }

    private CheckStatus notWatching(String name, boolean up) {
        if (role.equals(Role.UNDECIDED)) {
            return new CheckStatus(
                    name,
                    up ? CheckStatus.State.WARMING : CheckStatus.State.BLIND,
                    up ? "warming up" : "the database has not been reached");
        }
        return new CheckStatus(name, CheckStatus.State.STANDBY, "standby; the watcher is " + role.watcher());
    }

    private CheckStatus assess(
            DetectorRunner post,
            Map<Source, CheckStatus> sources,
            Measurements metrics,
            List<TrackedDocument> tracked,
            long now) {
        String kind = post.spec.kind();
        if (!runs(post)) {
            boolean off = !tuning.get().enabledAnywhere(kind);
            if (off || !role.equals(Role.UNDECIDED)) {
                findings.drop(kind);
            }
            return off
                    ? new CheckStatus(kind, CheckStatus.State.OFF, "turned off in the settings")
                    : notWatching(kind, sight.isUp(now));
        }
        CheckStatus verdict = post.sight(sources, sight, now);
        // What a detector last measured is stale once the whole database is away.
        Assessment round = round(post, sight.isUp(now) ? metrics : new Measurements(), now);
        post.call(detector -> detector.assess(round), now);
        boolean firstRound = now - startedMillis
                        < Math.max(
                                FIRST_ROUND_MILLIS,
                                1000L * inventory.collections().size())
                && post.spec.needs().contains(Source.COLLECTION_STATS)
                && coverage.values().stream().anyMatch(covered -> covered.ratio() < 1);
        Set<String> restored = firstRound
                ? findings.open().stream()
                        .filter(finding -> finding.startedAt().toEpochMilli() < startedMillis - 1000)
                        .map(Finding::id)
                        .collect(Collectors.toSet())
                : Set.of();
        findings.update(
                kind,
                round.diagnoses().stream()
                        .filter(diagnosis ->
                                diagnosis.namespace() == null || tuning.get().watches(diagnosis.namespace()))
                        .map(this::shown)
                        .toList(),
                diagnosis -> isMuted(diagnosis, Instant.ofEpochMilli(now)),
                absent -> post.isSettled(sight, absent.shard(), now) && !restored.contains(absent.id()),
                now);
        tracked.addAll(round.documents());
        if (verdict.state() != CheckStatus.State.NOT_APPLICABLE) {
            metrics.flag(HealthMetrics.BLIND, verdict.state() == CheckStatus.State.BLIND, kind);
            metrics.flag(HealthMetrics.SETTLED, verdict.isKnown(), kind);
            metrics.put(HealthMetrics.ERRORS, (double) post.errors(), kind);
        }
        return verdict;
    }

    private List<Snapshot.StreamRow> streams(Measurements metrics, boolean up, long now) {
        List<Snapshot.StreamRow> rows = new ArrayList<>();
        Set<String> read = new HashSet<>();
        for (WriteBatch stream : inventory.streams()) {
            boolean healthy = up && sight.isFine(Source.STREAM, stream.stream(), now);
            double silent = (now - stream.throughMillis()) / 1000.0;
            double lag = silent > stream.lagSeconds() + 3 ? silent : stream.lagSeconds();
            rows.add(new Snapshot.StreamRow(stream.stream(), lag, stream.sampleRatio(), healthy));
            metrics.put(HealthMetrics.LAG, lag, stream.shard());
            metrics.put(HealthMetrics.SAMPLED, stream.sampleRatio(), stream.shard());
            if (healthy) {
                read.add(stream.shard());
            }
        }
        writes.rebalance(inventory.topology().shards().size(), inventory.streamMillis());
        writes.export(metrics, read::contains);
        return rows;
    }

    private void vitals(
            Measurements metrics, Map<Source, CheckStatus> sources, boolean up, long queriesSent, long now) {
        metrics.flag(HealthMetrics.UP, up);
        metrics.flag(HealthMetrics.ROLE, role.watching());
        metrics.put(HealthMetrics.TIME, now / 1000.0);
        metrics.put(HealthMetrics.QUERIES, (double) queriesSent);
        Stream.of(Gap.Reason.values())
                .forEach(reason ->
                        metrics.put(HealthMetrics.GAPS, (double) gaps.getOrDefault(reason, 0L), reason.label()));
        coverage.values().forEach(covered -> metrics.put(HealthMetrics.COVERAGE, covered.ratio(), covered.activity()));
        sources.forEach((source, verdict) -> {
            if (verdict.isKnown() || verdict.state() == CheckStatus.State.BLIND) {
                metrics.flag(HealthMetrics.SUCCESS, verdict.isKnown(), source.label());
                metrics.put(HealthMetrics.DURATION, sight.durationSeconds(source), source.label());
            }
        });
    }

    private List<Snapshot.CollectionRow> busiest(long endMillis) {
        return writes.perSecond(endMillis).entrySet().stream()
                .filter(entry -> entry.getValue() > 0)
                .sorted(Map.Entry.<Namespace, Double>comparingByValue().reversed())
                .limit(LISTED_ROWS)
                .map(entry -> new Snapshot.CollectionRow(
                        entry.getKey(),
                        entry.getValue(),
                        Optional.ofNullable(inventory.stats().get(entry.getKey()))
                                .map(stats -> stats.sum(CollectionStats.Part::ownedBytes))
                                .orElse(Double.NaN)))
                .toList();
    }

    private Snapshot.DocumentRow row(TrackedDocument document) {
        return new Snapshot.DocumentRow(
                document.namespace(),
                redact ? Evidence.REDACTED : document.key().json(),
                redact ? FieldPaths.root(document.field()) : document.field(),
                document.sizes().get(document.sizes().size() - 1).value(),
                document.growthBytesPerSecond());
    }
}
