package io.mongowatch.engine;

import static io.mongowatch.model.Unit.MIB;
import static java.time.Duration.ofSeconds;

import io.mongowatch.config.Tunings;
import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.engine.run.SourceAvailability;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Role;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.member.RouterStatus;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An engine whose detectors do what a test says, on a clock that moves a second for each tick. Its sources report that
 * they are fine, on the shards a and b, until the test says otherwise.
 */
public final class ScriptedEngine implements Clock {
    public static final Role WATCHER = new Role(true, "me");
    public static final Role STANDBY = new Role(false, "other");
    static final List<Source> SOURCES = List.of(
            new Source("topology", Set.of(Topology.class), true),
            new Source("router", Set.of(RouterStatus.class), true),
            new Source("stream", Set.of(WriteBatch.class), false),
            new Source("members", Set.of(MemberStatus.class, Roster.class, ReplicaStatus.class), false),
            new Source(
                    "collections",
                    Set.of(Catalog.class, CollectionStats.class, ShardingMap.class, BalancerStatus.class),
                    false));

    /** What each kind of detector does when it is asked for its verdicts. */
    public final Map<String, Consumer<Assessment>> scripts = new HashMap<>();

    public final List<Probe> sent = new ArrayList<>();
    public final List<TrackedDocument> handedBack = new ArrayList<>();
    /** The sources that say nothing. */
    public final Set<String> silent = new HashSet<>();

    public Tuning tuning = Tuning.DEFAULT;
    public boolean redact;
    public long wallAheadMillis;
    public long heapBytes = 128 * MIB;

    private final List<DetectorSpec> specs;
    private final Map<List<String>, SourceHealth> healths = new LinkedHashMap<>();
    private long now = 1_800_000_000_000L;
    private Engine engine;
    private Snapshot snapshot;

    public ScriptedEngine(DetectorSpec... specs) {
        this.specs = List.of(specs);
        List.of("topology", "router", "collections").forEach(source -> fine(source, ""));
        List.of("stream", "members").forEach(source -> List.of("a", "b").forEach(shard -> fine(source, shard)));
        start(EngineCheckpoint.EMPTY, WATCHER);
    }

    /** A detector that needs the stream, and five seconds to warm up. */
    public static DetectorSpec.Builder spec(String kind, DetectorSpec.Scope scope) {
        return DetectorSpec.of(kind, kind, scope).needs(WriteBatch.class).warmup(ofSeconds(5));
    }

    public static Diagnosis.Builder diagnosis(String kind, Subject subject, Severity severity) {
        List<Object> parts = subject instanceof DocumentId id ? List.of(id.namespace(), id.key()) : List.of(subject);
        return Diagnosis.of(new FindingId(kind, parts), severity)
                .in(subject.namespace())
                .on(subject.shard())
                .with(EvidenceKeys.MEMBER, subject instanceof MemberId member ? member.host() : null)
                .with(EvidenceKeys.DOCUMENT_KEY, subject instanceof DocumentId document ? document.key() : null);
    }

    public static Verdict firing(Diagnosis.Builder diagnosis) {
        return Verdict.firing(diagnosis.confirmedBy(Confirm.of("db.hello()")));
    }

    /** What stays the same while an episode lasts and its fault does not change. */
    public static List<List<Object>> essence(List<Finding> findings) {
        return findings.stream()
                .map(finding -> List.of(finding.diagnosis(), finding.episode().id(), finding.startedAt()))
                .map(List::<Object>copyOf)
                .toList();
    }

    public static Namespace collection(int number) {
        return new Namespace("tenants", "c" + number);
    }

    public void start(EngineCheckpoint saved, Role role) {
        List<Supplier<Detector>> detectors = specs.stream()
                .<Supplier<Detector>>map(spec -> () -> new Scripted(spec))
                .toList();
        engine = new Engine(
                new EngineSettings("prod", redact, SOURCES, detectors, () -> tuning),
                new Inventory(new MemoryBudget(heapBytes)),
                sent::add,
                this);
        engine.restore(saved);
        if (!role.equals(Role.UNDECIDED)) {
            engine.assume(role);
        }
    }

    public void restart() {
        start(engine.checkpoint(), WATCHER);
    }

    private final class Scripted extends Detector {
        Scripted(DetectorSpec spec) {
            super(spec);
            if (spec.uses().contains(TrackedDocument.class)) {
                on(TrackedDocument.class, (document, assessment) -> handedBack.add(document));
            }
            if (spec.uses().contains(Coverage.class)) {
                // Room for one collection, so that each report of coverage evicts the one before.
                SubjectMap<Namespace, Boolean> seen = memory.map(
                        value -> (int) (new MemoryBudget(heapBytes).bytes(MemoryBudget.Share.DETECTORS) * 0.6));
                on(Coverage.class, (coverage, assessment) -> seen.put(collection(coverage.done()), true));
            }
        }

        @Override
        public void assess(Assessment assessment) {
            scripts.getOrDefault(spec().kind(), unused -> {}).accept(assessment);
        }
    }

    @Override
    public long millis() {
        return now;
    }

    @Override
    public long wallMillis() {
        return now + wallAheadMillis;
    }

    /** For a test of one part of the engine. */
    public EngineContext context() {
        Inventory inventory = new Inventory(new MemoryBudget(heapBytes));
        return new EngineContext(
                new EngineSettings("prod", redact, SOURCES, List.of(), () -> tuning),
                inventory,
                new SourceAvailability(SOURCES, inventory, this),
                sent::add,
                this);
    }

    public Engine engine() {
        return engine;
    }

    public void says(String kind, Subject subject, Verdict verdict) {
        scripts.put(kind, assessment -> assessment.judge(subject, verdict));
    }

    public void fires(String kind, Subject subject, Severity severity) {
        says(kind, subject, firing(diagnosis(kind, subject, severity)));
    }

    public void fine(String source, String part) {
        health(source, part, SourceHealth.State.FINE, "");
    }

    public void blind(String source, String part) {
        health(source, part, SourceHealth.State.BLIND, "away");
    }

    public void health(String source, String part, SourceHealth.State state, String note) {
        healths.put(List.of(source, part), SourceHealth.lasting(source, part, state, note));
    }

    public void emit(Observation... observations) {
        Stream.of(observations).forEach(engine::observe);
    }

    public void reload(List<NamespacePattern> exclude, List<Tuning.Rule> rules, List<Tuning.Mute> mutes) {
        tuning = new Tuning(
                List.of(), exclude, rules, mutes, AlertSettings.DEFAULT, Allowance.DEFAULT, FeedSettings.DEFAULT);
    }

    public void settings(String yaml) {
        tuning = Tunings.of(yaml, specs);
    }

    public Snapshot last() {
        return snapshot;
    }

    public void turn(String kind, boolean on) {
        reload(List.of(), List.of(new Tuning.Rule(null, kind, Tuning.ENABLED, on ? 1 : 0)), List.of());
    }

    /** Moves the clock on without a tick. */
    public void skip(Duration time) {
        now += time.toMillis();
    }

    public Snapshot after(int seconds) {
        for (int i = 0; i < seconds; i++) {
            now += 1000;
            healths.values().stream()
                    .filter(health -> !silent.contains(health.source()))
                    .forEach(health -> engine.observe(new SourceHealth(
                            health.source(),
                            health.part(),
                            health.state(),
                            health.note(),
                            OptionalDouble.of(0.25),
                            now + 10_000)));
            snapshot = engine.tick(7);
        }
        return snapshot;
    }

    /** The first detector's status. */
    public CheckStatus statusAfter(int seconds) {
        return after(seconds).detectors().get(0);
    }

    public CheckStatus.State stateAfter(int seconds) {
        return statusAfter(seconds).state();
    }

    /** A family of the last snapshot, by its name without the prefix, with each series' labels joined by spaces. */
    public Map<String, Double> series(String name) {
        return snapshot.metrics().entrySet().stream()
                .filter(family -> family.getKey().name().equals("mongowatch_" + name))
                .flatMap(family -> family.getValue().entrySet().stream())
                .collect(Collectors.toMap(each -> String.join(" ", each.getKey()), Map.Entry::getValue));
    }
}
