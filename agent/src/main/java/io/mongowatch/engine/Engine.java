package io.mongowatch.engine;

import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.alerting.Triage;
import io.mongowatch.engine.lifecycle.FindingLifecycle;
import io.mongowatch.engine.lifecycle.Journal;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.engine.lifecycle.Watch;
import io.mongowatch.engine.lifecycle.WatchLog;
import io.mongowatch.engine.run.DetectorRunner;
import io.mongowatch.engine.run.LedgerRunner;
import io.mongowatch.engine.run.SourceAvailability;
import io.mongowatch.engine.view.CollectionProfiles;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.engine.view.CollectionViews;
import io.mongowatch.engine.view.HealthMetrics;
import io.mongowatch.engine.view.HourlyFigures;
import io.mongowatch.engine.view.IndexProposals;
import io.mongowatch.engine.view.ShardFigures;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.engine.view.SnapshotAssembler;
import io.mongowatch.engine.view.WriteMetrics;
import io.mongowatch.finding.Finding;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.ledger.document.DocumentSizes;
import io.mongowatch.ledger.query.QueryLedger;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Role;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionHour;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Gap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns observations into snapshots. Use it from one thread. */
public final class Engine {
    private static final Logger LOG = LoggerFactory.getLogger(Engine.class);

    private final EngineContext context;
    private final Map<LedgerSpec<?>, LedgerRunner> ledgers = new LinkedHashMap<>();
    private final List<DetectorRunner> runners;
    private final Map<String, DetectorSpec> specs = new HashMap<>();
    private final FindingLifecycle findings;
    private final Triage triage;
    private final Journal journal;
    private final SnapshotAssembler assembler;

    /** The detectors that have run on after they were turned off, to see an alert to its end. */
    private final Set<String> seenOut = new HashSet<>();

    private List<TrackedDocument> documents = List.of();
    private Role role = Role.UNDECIDED;
    private Snapshot.@Nullable LookingBack lookingBack;
    private final CollectionProfiles profiles;
    private final LedgerRunner sizes;
    private final LedgerRunner queries;
    private final IndexProposals proposals;

    public Engine(EngineSettings settings, Inventory inventory, Consumer<Probe> probes, Clock clock) {
        context = new EngineContext(
                settings, inventory, new SourceAvailability(settings.sources(), inventory, clock), probes, clock);
        profiles = new CollectionProfiles(inventory.memory(), clock, probes);
        // The views read these ledgers too, so they are kept even if no detector declares them.
        sizes = new LedgerRunner(DocumentSizes.SPEC, context);
        ledgers.put(DocumentSizes.SPEC, sizes);
        queries = new LedgerRunner(QueryLedger.SPEC, context);
        ledgers.put(QueryLedger.SPEC, queries);
        proposals = new IndexProposals(context, () -> (QueryLedger) queries.ledger());
        triage = new Triage(context, specs);
        journal = new Journal(context);
        findings = new FindingLifecycle(context, this::ended);
        runners = settings.detectors().stream()
                .map(fresh -> new DetectorRunner(fresh, context, findings, ledgers))
                .toList();
        runners.forEach(runner -> specs.put(runner.spec().kind(), runner.spec()));
        assembler = new SnapshotAssembler(context);
    }

    private void ended(Finding finding) {
        triage.learn(finding);
        journal.ended(finding);
    }

    /** The metrics that the engine exports besides the detectors' own. */
    public static List<Metric> metrics() {
        return Stream.of(
                        HealthMetrics.METRICS,
                        List.of(WriteMetrics.WRITES, HourlyFigures.GROWTH, SnapshotAssembler.APPLICATIONS),
                        ShardFigures.METRICS)
                .flatMap(List::stream)
                .toList();
    }

    /** Takes up what an earlier run saved. Its open findings stay open until their subjects are judged clear. */
    public void restore(EngineCheckpoint saved) {
        // What was saved by a clock that has since been set back would otherwise lie in the future.
        long ahead = context.wallAheadMillis()
                + Math.max(0, saved.watch().lastMillis() - context.clock().wallMillis());
        ofKnownKinds(saved.open())
                .forEach(finding -> findings.restoreOpen(requireNonNull(specs.get(finding.kind())), shown(finding)));
        ofKnownKinds(saved.resolved()).map(this::shown).forEach(findings::restoreResolved);
        documents = saved.documents().stream()
                .map(document -> document.shifted(-ahead))
                .toList();
        for (DetectorRunner runner : runners) {
            saved.memos().stream()
                    .filter(memo -> memo.kind().equals(runner.spec().kind()))
                    .forEach(memo ->
                            runner.memos().put(memo.name(), memo.shifted(-ahead).points()));
        }
        triage.restore(saved);
        journal.restore(saved.watch(), ahead);
    }

    /** Takes up the newest hourly figures, oldest first. */
    public void restoreHours(List<CollectionHour> hours) {
        journal.hours().restore(hours);
    }

    /**
     * The times that no agent with this history watched or has looked back over, on the agent's clock, oldest first.
     */
    public List<Watch.Span> unread() {
        return journal.watch().unread();
    }

    /** Notes that one of them has been looked back over, or is not to be. */
    public void settle(Watch.Span span) {
        journal.watch().settle(span);
    }

    /** Sets what the snapshots say of a look back; null for none. */
    public void lookingBack(Snapshot.@Nullable LookingBack progress) {
        lookingBack = progress;
    }

    /**
     * Adds the episodes of a look back to the history, and learns habits from them. None of them alerts. One that is
     * still going on becomes the start of the finding that is open now.
     */
    public void remember(PastReport past) {
        past.episodes().stream().filter(PastReport::isGoingOn).forEach(findings::beganEarlier);
        past.apartFrom(Stream.concat(findings.open().stream(), findings.resolved().stream())
                        .toList())
                .forEach(this::ended);
        journal.lookedBack(past);
    }

    private Stream<Finding> ofKnownKinds(List<Finding> saved) {
        return saved.stream().filter(finding -> specs.containsKey(finding.kind()));
    }

    private Finding shown(Finding saved) {
        return saved.reworded(context::redactedIfAsked);
    }

    public EngineCheckpoint checkpoint() {
        long ahead = context.wallAheadMillis();
        return new EngineCheckpoint(
                findings.recorded(),
                findings.resolved(),
                context.settings().redact()
                        ? List.of()
                        : documents.stream()
                                .map(document -> document.shifted(ahead))
                                .toList(),
                runners.stream()
                        .flatMap(runner -> runner.memos().entries().entrySet().stream()
                                .map(memo ->
                                        new Memo(runner.spec().kind(), memo.getKey(), memo.getValue()).shifted(ahead)))
                        .toList(),
                triage.habits(),
                triage.acceptances(),
                journal.watch().watch());
    }

    /**
     * What has been added to the history since the last call. Save it together with a checkpoint of the same moment.
     */
    public Records takeRecords() {
        return journal.take();
    }

    /** Starts afresh in a role, keeping only what every agent reads. */
    public void assume(Role chosen) {
        role = chosen;
        context.availability().roleChanged();
        context.inventory()
                .keepOnly(context.settings().sources().stream()
                        .filter(Source::local)
                        .flatMap(source -> source.offers().stream())
                        .toList());
        assembler.roleChanged();
        profiles.clear();
        journal.roleChanged();
        ledgers.values().forEach(LedgerRunner::restart);
        runners.stream().filter(runner -> !runner.isLocal()).forEach(DetectorRunner::restart);
        if (chosen.watching()) {
            documents.forEach(this::observe);
        }
    }

    public void observe(Observation observation) {
        if (observation instanceof SourceHealth health) {
            context.availability().update(health, role.watching());
            return;
        }
        context.inventory().update(observation);
        assembler.observe(observation);
        journal.observe(observation);
        profiles.observe(observation);
        if (observation instanceof CollectionGone gone) {
            findings.collectionGone(gone.namespace());
        } else if (observation instanceof Gap gap) {
            context.log(LOG)
                    .warn(
                            "Some writes{} were not read: {}",
                            gap.shard().isEmpty() ? "" : " on " + gap.shard(),
                            gap.reason().label());
            context.availability().gap();
        }
        if (role.watching()) {
            ledgers.values().forEach(ledger -> ledger.observe(observation));
        }
        for (DetectorRunner runner : runners) {
            if (isDue(runner)) {
                runner.observe(observation);
            }
        }
    }

    private boolean isDue(DetectorRunner runner) {
        return role.watching() || runner.isLocal();
    }

    /** What is known of each collection now, in no order. */
    public List<CollectionView> collections(Snapshot latest) {
        CollectionViews views = views(latest);
        return views.names().map(views::of).toList();
    }

    /** The same, one collection at a time. Use it before the next observation. */
    public CollectionViews views(Snapshot latest) {
        return new CollectionViews(
                context,
                profiles,
                journal.hours()::growthBytesPerDay,
                assembler.writesPerSecond(),
                latest.findings(),
                (DocumentSizes) sizes.ledger(),
                proposals);
    }

    /**
     * Tells the detectors that the watch is about to end, so that they report what they would otherwise have watched
     * for longer.
     */
    public void windUp() {
        runners.forEach(DetectorRunner::windUp);
    }

    /** Asks every detector for its verdicts. */
    public Snapshot tick(long queriesSent) {
        ledgers.values().forEach(LedgerRunner::beginRound);
        Measurements metrics = new Measurements();
        List<TrackedDocument> tracked = new ArrayList<>();
        List<CheckStatus> detectors =
                runners.stream().map(runner -> assess(runner, metrics, tracked)).toList();
        ledgers.values().forEach(LedgerRunner::endRound);
        if (!role.equals(Role.UNDECIDED)) {
            documents = tracked.stream()
                    .sorted(Comparator.comparingDouble(document -> -document.growthBytesPerSecond()))
                    .toList();
        }
        journal.compareIndexes((QueryLedger) queries.ledger());
        journal.endRound(sight());
        if (role.watching() && context.availability().canRead(CollectionStats.class)) {
            journal.hours().export(metrics);
        }
        Triage.Result open = triage.sort(findings.open(), journal.watch().seconds());
        open.firing().forEach(findings::triaged);
        open.muted().forEach(findings::triaged);
        Snapshot.Watched watched = new Snapshot.Watched(journal.watch().since().orElse(null), lookingBack);
        return assembler.assemble(role, open, findings.resolved(), detectors, documents, watched, metrics, queriesSent);
    }

    /** A standby knows only of its own router, and a refused login is no outage. */
    private WatchLog.Sight sight() {
        SourceAvailability availability = context.availability();
        if (availability.isUp()) {
            return role.watching() ? WatchLog.Sight.WATCHING : WatchLog.Sight.AWAY;
        }
        boolean outage = (role.watching() || role.equals(Role.UNDECIDED))
                && availability.blindness(List.of(), "").isPresent()
                && !context.inventory().access().loginFailing();
        return outage ? WatchLog.Sight.OUTAGE : WatchLog.Sight.AWAY;
    }

    private CheckStatus assess(DetectorRunner runner, Measurements metrics, List<TrackedDocument> tracked) {
        String kind = runner.spec().kind();
        boolean runs = runner.followSettings();
        if (!runs || (!isDue(runner) && !role.equals(Role.UNDECIDED))) {
            findings.drop(kind);
        }
        if (context.tuning().enabledAnywhere(kind)) {
            return isDue(runner)
                    ? runner.assess(metrics, tracked)
                    : context.availability().notWatching(kind, role);
        }
        if (runs && isDue(runner)) {
            runner.assess(new Measurements(), new ArrayList<>());
            seenOut.add(kind);
        }
        if (seenOut.contains(kind)) {
            // The rules hold an alert that has ended until its detector has settled.
            metrics.flag(HealthMetrics.SETTLED, true, kind);
        }
        return new CheckStatus(kind, CheckStatus.State.OFF, "turned off in the settings");
    }
}
