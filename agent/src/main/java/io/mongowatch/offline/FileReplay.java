package io.mongowatch.offline;

import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Detector;
import io.mongowatch.detect.Detectors;
import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Alerting;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Role;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.load.FirstConnections;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.operation.Cost;
import io.mongowatch.model.operation.QueryWork;
import io.mongowatch.model.operation.Runs;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Drives an engine of its own through the files, step by step, on the servers' clock. */
final class FileReplay implements Clock {
    private static final String SLOWDOWN = "slowdown";

    /** The rules whose inputs the files have. */
    private static final Set<String> KINDS = Set.of(
            SLOWDOWN,
            "plan_regression",
            "retry_loop",
            "cursor_leak",
            "replication_lag",
            "oplog_window",
            "history_store_growth",
            "memory_pressure",
            "connection_storm",
            "election_storm",
            "collection_sprawl");

    private static final Source FILES = new Source(
            "files",
            Set.of(
                    Topology.class,
                    Roster.class,
                    HostLimits.class,
                    MemberStatus.class,
                    Connections.OfMember.class,
                    CounterReset.class,
                    ReplicaStatus.class,
                    Leadership.class,
                    MemberWork.class,
                    LoadSample.class,
                    FirstConnections.class,
                    QueryWork.class,
                    IndexNames.class,
                    CollectionWork.class),
            false);
    private static final String NOTE_WITHOUT_A_BASELINE =
            "The files do not show the time before this, so it is compared with the server's sums since its start.";
    private static final String NOTE_ON_NEW = "Only slow operations are logged, so its earlier runs would not show.";
    private static final String NOTE_ON_MORE = "Only slow operations are logged, so it may also be a new query.";
    private static final String REMEDY_WITHOUT_A_CAUSE =
            "Compare the onset with releases and the timeline, and explain any query that is named."
                    + " Change nothing on a guess.";
    private static final int MAX_EPISODES = 500;
    private static final int MAX_ROWS = 150_000;
    private static final int MAX_SHAPES_IN_A_STEP = 400;

    final List<MemberReplay> members;

    /** Every member that any set was seen to have. */
    final Set<MemberId> named = new HashSet<>();

    long droppedEpisodes;
    private final Collected collected;
    private final Map<Server, MemberReplay> byServer;
    private final Map<String, List<MemberReplay>> sets;
    private final Engine engine;
    private final PriorityQueue<RunLog.Row> coming =
            new PriorityQueue<>(Comparator.comparingLong(RunLog.Row::firstMillis));
    private final List<RunLog.Row> running = new ArrayList<>();
    private final PriorityQueue<Finding> episodes = new PriorityQueue<>(Postmortem.GRAVEST_FIRST.reversed());
    private final SlowdownParts slowdown = new SlowdownParts();
    private long rowsReadMillis = Long.MIN_VALUE / 2;
    private long now;

    FileReplay(Collected collected, String cluster, Tuning tuning) {
        this.collected = collected;
        members = collected.servers.all().stream()
                .filter(server -> !server.chunks.isEmpty())
                .map(server -> new MemberReplay(server, collected))
                .toList();
        byServer = members.stream().collect(Collectors.toMap(member -> member.server, member -> member));
        sets = members.stream()
                .filter(member -> !member.server.router)
                .collect(Collectors.groupingBy(member -> member.server.set, TreeMap::new, Collectors.toList()));
        now = nextMillis().orElse(0);
        List<Supplier<Detector>> detectors = Detectors.ALL.stream()
                .filter(maker -> KINDS.contains(maker.get().spec().kind()))
                .toList();
        engine = new Engine(
                new EngineSettings(cluster, true, List.of(FILES), detectors, () -> tuning, true),
                new Inventory(MemoryBudget.ofHeap()),
                probe -> {},
                this);
    }

    @Override
    public long millis() {
        return now;
    }

    @Override
    public long wallMillis() {
        return now;
    }

    private OptionalLong nextMillis() {
        return members.stream()
                .flatMap(member -> member.samples.peek().stream())
                .mapToLong(Sample::atMillis)
                .min();
    }

    /** The episodes of the period that was asked for, oldest first. */
    List<Finding> run(Progress progress) {
        progress.begin(
                "Judging",
                members.stream()
                        .flatMap(member -> member.server.chunks.stream())
                        .mapToLong(chunk ->
                                chunk.period().within(collected.replayed).millis() + Period.STEP_MILLIS)
                        .sum());
        engine.assume(new Role(true, ""));
        engine.observe(SourceHealth.lasting(FILES.name(), "", SourceHealth.State.FINE, ""));
        Topology topology = topology();
        engine.observe(topology);
        engine.observe(collected.connectionAges.first(topology.kind() == Topology.Kind.SHARDED));
        Snapshot last = engine.tick(0);
        for (OptionalLong next = nextMillis(); next.isPresent(); next = nextMillis()) {
            long before = now;
            now = next.getAsLong();
            progress.advance(Period.STEP_MILLIS * step(before));
            last = engine.tick(0);
            engine.takeRecords().ended().forEach(this::keep);
            openIn(last).filter(open -> open.kind().equals(SLOWDOWN)).forEach(slowdown::take);
        }
        openIn(last).forEach(this::keep);
        return episodes.stream()
                .sorted(Comparator.comparing(Finding::startedAt).thenComparing(Finding::id))
                .toList();
    }

    private static Stream<Finding> openIn(Snapshot snapshot) {
        return Stream.concat(snapshot.findings().stream(), snapshot.muted().stream());
    }

    private Topology topology() {
        boolean sharded = sets.size() > 1 || collected.servers.all().stream().anyMatch(server -> server.router);
        return new Topology(
                sharded
                        ? Topology.Kind.SHARDED
                        : sets.containsKey("") ? Topology.Kind.STANDALONE : Topology.Kind.REPLICA_SET,
                members.stream()
                        .map(member -> member.server.version.text())
                        .min(Comparator.naturalOrder())
                        .orElse(""),
                sets.keySet().stream()
                        .map(set -> new Topology.Shard(set, List.of(), Set.of(), false))
                        .toList());
    }

    /** Returns how many servers had a sample. */
    private int step(long beforeMillis) {
        takeRuns(beforeMillis);
        // The ledger finds a drop by comparing two lists of names.
        collected.indexDrops.subMap(beforeMillis, false, now, true).forEach((at, collection) -> {
            engine.observe(new IndexNames(at, collection, List.of("_id_", "?")));
            engine.observe(new IndexNames(at, collection, List.of("_id_")));
        });
        List<Observation> facts = new ArrayList<>();
        List<MemberReplay> due = members.stream()
                .filter(member -> member.samples
                        .peek()
                        .filter(sample -> sample.atMillis() == now)
                        .isPresent())
                .toList();
        due.forEach(member -> member.take(member.samples.next().orElseThrow(), facts::add));
        sets.forEach(this::describeSet);
        facts.forEach(engine::observe);
        return due.size();
    }

    /** The primary's view of a set counts, as it does for an agent. */
    private void describeSet(String name, List<MemberReplay> own) {
        Optional<ReplicaStatus> status = own.stream()
                .flatMap(member -> member.current(now).stream())
                .filter(sample -> sample.set().isPresent())
                .max(Comparator.comparingLong((Sample sample) ->
                                sample.leadership().map(Leadership::term).orElse(-1L))
                        .thenComparingLong(Sample::atMillis))
                .flatMap(Sample::set);
        if (status.isEmpty() && !name.isEmpty()) {
            return;
        }
        Set<MemberId> roster = status.map(
                        set -> set.members().stream().map(member -> new MemberId(name, member.name())))
                .orElseGet(() -> own.stream().map(member -> member.server.id()))
                .collect(Collectors.toSet());
        named.addAll(roster);
        engine.observe(new Roster(new ShardId(name), roster, true));
        status.ifPresent(engine::observe);
    }

    private void takeRuns(long beforeMillis) {
        if (rowsReadMillis <= now) {
            rowsReadMillis = collected.runs.each(new Period(rowsReadMillis, now), row -> {
                // The counters still have the time of a row that is left out.
                if (byServer.containsKey(row.server())
                        && row.runner().isPresent()
                        && coming.size() + running.size() < MAX_ROWS
                        && row.lastMillis() > now - MemberReplay.GAP_MILLIS) {
                    coming.add(row);
                }
            });
        }
        while (!coming.isEmpty() && coming.element().firstMillis() <= now) {
            running.add(coming.remove());
        }
        List<QueryWork.Row> shapes = new ArrayList<>();
        for (RunLog.Row row : running) {
            long from = Math.max(
                    row.firstMillis(), Math.max(beforeMillis + Period.STEP_MILLIS, now - MemberReplay.GAP_MILLIS));
            for (long step = from; step <= Math.min(now, row.lastMillis()); step += Period.STEP_MILLIS) {
                requireNonNull(byServer.get(row.server())).load.add(row, step);
            }
            row.runner()
                    .filter(runner -> row.lastMillis() <= now && !runner.routed())
                    .ifPresent(runner -> runner.shape()
                            .ifPresent(shape -> shapes.add(new QueryWork.Row(
                                    shape,
                                    runner.plan(),
                                    runner.activity().appName(),
                                    new Cost(Cost.Sampled.NONE, row.runs(), Runs.NONE),
                                    row.runs().executions() > 0,
                                    ""))));
        }
        running.removeIf(row -> row.lastMillis() <= now);
        shapes.sort(Comparator.comparingDouble(row -> -row.cost().seconds()));
        engine.observe(new QueryWork(
                now,
                Math.min(now - beforeMillis, MemberReplay.GAP_MILLIS) / 1000.0,
                shapes.subList(0, Math.min(MAX_SHAPES_IN_A_STEP, shapes.size())),
                0));
    }

    private void keep(Finding finding) {
        slowdown.of(finding).stream()
                .filter(part -> Postmortem.periodOf(part).meets(collected.asked))
                .forEach(part -> episodes.add(
                        part.withDiagnosis(fromFiles(part.diagnosis())).withAlerting(Alerting.LOOKED_BACK)));
        while (episodes.size() > MAX_EPISODES) {
            episodes.remove();
            droppedEpisodes++;
        }
    }

    /** A slowdown's words otherwise speak of an agent and its page. */
    private static Diagnosis fromFiles(Diagnosis said) {
        if (!said.kind().equals(SLOWDOWN)) {
            return said;
        }
        String cause = said.get(EvidenceKeys.CAUSE).orElse("");
        return said.withRemedy(cause.equals("unexplained") ? REMEDY_WITHOUT_A_CAUSE : said.remedy())
                .with(EvidenceKeys.NOTE, note(said, cause));
    }

    private static String note(Diagnosis said, String cause) {
        if (said.get(EvidenceKeys.ESTIMATED).orElse(false)) {
            return NOTE_WITHOUT_A_BASELINE;
        }
        return switch (said.has(EvidenceKeys.QUERY_SHAPE) ? cause : "") {
            case "new_query", "unexplained" -> NOTE_ON_NEW;
            case "more_traffic" -> NOTE_ON_MORE;
            default -> "";
        };
    }
}
