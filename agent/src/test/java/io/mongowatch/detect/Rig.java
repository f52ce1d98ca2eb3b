package io.mongowatch.detect;

import static io.mongowatch.model.Unit.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.engine.Engine;
import io.mongowatch.engine.EngineCheckpoint;
import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.engine.view.HealthMetrics;
import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.AlertSettings;
import io.mongowatch.model.Allowance;
import io.mongowatch.model.Answer;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.Clock;
import io.mongowatch.model.ClusterEvent;
import io.mongowatch.model.Fact;
import io.mongowatch.model.FeedSettings;
import io.mongowatch.model.Input;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.NamespacePattern;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Role;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.operation.IndexCheck;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One detector in the real engine, on a clock that the test moves a second at a time. Each input that the detector
 * declares has a source of its own, so that any one can be taken away.
 */
public final class Rig implements Clock {
    private static final long START_MILLIS = 1_800_000_000_000L;
    private static final long HEALTH_LASTS_MILLIS = 15_000;

    private static final long HEAP_BYTES = 96 * MIB;

    private final Supplier<Detector> detector;
    private final DetectorSpec spec;
    private final Function<Probe, Observation> answers;
    private final List<Class<? extends Input>> inputs;
    private final Map<Class<?>, Loss> lost = new HashMap<>();
    private final List<Probe> asked = new ArrayList<>();
    private final List<Probe> unanswered = new ArrayList<>();
    private final List<Tuning.Rule> rules = new ArrayList<>();
    private Tuning tuning = Tuning.DEFAULT;
    private Engine engine;
    private Snapshot snapshot;
    private int second;
    private int stride = 1;
    private int starts;
    private Records records = Records.NONE;

    /** The ways in which an input goes missing. */
    public enum Loss {
        /** Its source says that it cannot read. */
        BLIND,
        /** Its source says nothing at all, and a probe is never answered. */
        SILENT,
        /** Its source works, but each read or probe fails. */
        FAILING,
        /** The same, for lack of a grant. */
        REFUSED
    }

    /** The answers may be null, for a probe that finds nothing to say. */
    public Rig(Supplier<Detector> detector, Function<Probe, Observation> answers) {
        this.detector = detector;
        this.answers = answers;
        spec = detector.get().spec();
        inputs = Stream.of(List.<Class<? extends Input>>of(Topology.class), spec.needs(), spec.uses())
                .flatMap(List::stream)
                .distinct()
                .toList();
        start(EngineCheckpoint.EMPTY);
    }

    private void start(EngineCheckpoint saved) {
        List<Source> sources = inputs.stream()
                .map(input -> new Source(input.getSimpleName(), Set.of(input), input == Topology.class))
                .toList();
        starts++;
        unanswered.clear();
        engine = new Engine(
                new EngineSettings("test", false, sources, List.of(detector), () -> tuning),
                new Inventory(new MemoryBudget(HEAP_BYTES)),
                unanswered::add,
                this);
        engine.restore(saved);
        engine.assume(new Role(true, "this agent"));
    }

    /** The episodes that have ended, oldest first. */
    public List<Finding> ended() {
        records = records.and(engine.takeRecords());
        return records.ended();
    }

    /** Moves the clock on with nothing seen or judged, as while no agent runs. */
    public void skip(int seconds) {
        second += seconds;
    }

    /** Makes each round stand for this many seconds, for a test of days. */
    public void stride(int seconds) {
        stride = seconds;
        inputs.forEach(this::reportHealth);
    }

    /** Replaces the engine with a new one that knows only what the old one saved. */
    public void restart() {
        ended();
        start(engine.checkpoint());
    }

    @Override
    public long millis() {
        return START_MILLIS + second * 1000L;
    }

    @Override
    public long wallMillis() {
        return millis();
    }

    /** How many engines it has started. */
    public int starts() {
        return starts;
    }

    /** Seconds since the test began. */
    public int second() {
        return second;
    }

    /** Whether a poll with this interval is due. */
    public boolean every(int seconds) {
        return second % seconds == 1 % seconds;
    }

    /** Changes one of the detector's settings. */
    public void set(String name, double value) {
        rules.add(new Tuning.Rule(null, spec.kind(), name, value));
        applyRules();
    }

    /** Changes one of the detector's settings for some collections. */
    public void set(String pattern, String name, double value) {
        rules.add(new Tuning.Rule(new NamespacePattern(pattern), spec.kind(), name, value));
        applyRules();
    }

    private void applyRules() {
        tuning = new Tuning(
                List.of(),
                List.of(),
                List.copyOf(rules),
                List.of(),
                AlertSettings.DEFAULT,
                Allowance.DEFAULT,
                FeedSettings.DEFAULT);
    }

    /** What can be taken away: the topology, and all that the detector declares. An answer goes with its probe. */
    public List<Class<? extends Input>> inputs() {
        return inputs.stream()
                .filter(input -> !Answer.class.isAssignableFrom(input))
                .toList();
    }

    public void lose(Class<? extends Input> input, Loss how) {
        boolean perSubject = Fact.class.isAssignableFrom(input) || Probe.class.isAssignableFrom(input);
        lost.put(input, how == Loss.SILENT || (perSubject && input != Topology.class) ? how : Loss.BLIND);
    }

    public void regain(Class<? extends Input> input) {
        lost.remove(input);
    }

    /** Hands over what the sources saw, except for what has been taken away. */
    public void emit(Observation... observations) {
        for (Observation observation : observations) {
            Loss loss = lost.get(observation.getClass());
            if (loss == null) {
                engine.observe(observation);
            } else if (observation instanceof Fact fact && (loss == Loss.FAILING || loss == Loss.REFUSED)) {
                engine.observe(new ReadFailure(fact.getClass(), fact.subject(), "the read failed"));
            }
        }
    }

    /**
     * Lets time pass. In each second the script emits what the sources see, probes are answered, and the detector
     * judges.
     */
    public void run(int seconds, Runnable script) {
        for (int i = 0; i < seconds; i += stride) {
            second += stride;
            inputs.forEach(this::reportHealth);
            script.run();
            List<Probe> due = List.copyOf(unanswered);
            unanswered.clear();
            due.forEach(this::answer);
            snapshot = engine.tick(0);
            if (snapshot.metrics().getOrDefault(HealthMetrics.ERRORS, Map.of()).getOrDefault(List.of(spec.kind()), 0.0)
                    > 0) {
                throw new AssertionError("the detector threw; see the log");
            }
        }
    }

    private void reportHealth(Class<? extends Input> input) {
        Loss loss = lost.get(input);
        if (loss != Loss.SILENT) {
            boolean blind = loss == Loss.BLIND;
            engine.observe(new SourceHealth(
                    input.getSimpleName(),
                    "",
                    blind ? SourceHealth.State.BLIND : SourceHealth.State.FINE,
                    blind ? "away" : "",
                    OptionalDouble.empty(),
                    millis() + HEALTH_LASTS_MILLIS + (stride - 1) * 1000L));
        }
    }

    private void answer(Probe probe) {
        // The engine follows every busy collection's indexes, whichever detector runs.
        if (probe instanceof IndexCheck && !inputs.contains(IndexCheck.class)) {
            return;
        }
        asked.add(probe);
        Loss loss = lost.get(probe.getClass());
        if (loss == null) {
            // A test plays the shapes as a poll, so a series of samples adds nothing to them.
            if (!(probe instanceof Probe.SampleOperations)) {
                Optional.ofNullable(answers.apply(probe)).ifPresent(this::emit);
            }
            engine.observe(ProbeOutcome.answered(probe));
        } else if (loss != Loss.SILENT) {
            engine.observe(new ProbeOutcome(
                    probe, loss == Loss.REFUSED ? ProbeOutcome.Result.REFUSED : ProbeOutcome.Result.FAILED, "no"));
        }
    }

    /** Every probe of a kind that has been sent, oldest first. */
    public <T extends Probe> List<T> asked(Class<T> kind) {
        return asked.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    public DetectorSpec spec() {
        return spec;
    }

    public Snapshot snapshot() {
        return snapshot;
    }

    public CheckStatus status() {
        return snapshot.detectors().get(0);
    }

    public CheckStatus.State state() {
        return status().state();
    }

    public List<Diagnosis> findings() {
        return snapshot.findings().stream().map(Finding::diagnosis).toList();
    }

    /** The one open finding. */
    public Diagnosis finding() {
        assertThat(findings()).as("the findings, with the status %s", status()).hasSize(1);
        return findings().get(0);
    }

    /** The one open finding's evidence, as people read it. */
    public Map<String, String> evidence() {
        Map<String, String> texts = new LinkedHashMap<>();
        finding().evidence().forEach((name, value) -> texts.put(name, value.text()));
        return texts;
    }

    /** One series, by its name without the prefix. */
    public OptionalDouble metric(String name, String... labels) {
        return snapshot.metrics().entrySet().stream()
                .filter(family -> family.getKey().name().equals("mongowatch_" + name))
                .flatMap(family -> Stream.ofNullable(family.getValue().get(List.of(labels))))
                .mapToDouble(Double::doubleValue)
                .findFirst();
    }

    /** The timeline's events, oldest first. */
    public List<ClusterEvent> events() {
        ended();
        return records.events();
    }

    public CollectionView collection(Namespace namespace) {
        return engine.views(snapshot).of(namespace);
    }
}
