package io.mongowatch.engine.run;

import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorHost;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.OpenFindings;
import io.mongowatch.engine.EngineContext;
import io.mongowatch.engine.lifecycle.FindingLifecycle;
import io.mongowatch.engine.view.HealthMetrics;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Doubt;
import io.mongowatch.finding.Finding;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Outcome;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.Access;
import io.mongowatch.model.CheckStatus;
import io.mongowatch.model.DatabaseId;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Fact;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Memo;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.MemoryPool;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.Source;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Stopwatches;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.SubjectMaps;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one detector, and replaces it with a new one if it throws. It believes a clear verdict only if the detector
 * could see.
 */
public final class DetectorRunner implements DetectorHost {
    private static final Logger LOG = LoggerFactory.getLogger(DetectorRunner.class);
    private static final Duration BROKEN = ofSeconds(60);
    private static final Duration FORGOTTEN = ofSeconds(60);
    private static final int NEW_IN_FULL = 500;
    private static final int TURNS = 16;
    private static final Doubt EVICTED =
            new Doubt(Doubt.Kind.PARTIAL, "partly forgotten, to stay within the memory limit");

    private static final Doubt PASSED_OVER =
            new Doubt(Doubt.Kind.PARTIAL, "not judged since its finding was last seen");
    private static final Doubt UNSTREAMED = new Doubt(
            Doubt.Kind.BLIND, "missing grant: find and changeStream on this database; or exclude it in the settings");

    private final Supplier<Detector> fresh;
    private final EngineContext context;
    private final FindingLifecycle findings;
    private final Map<LedgerSpec<?>, LedgerRunner> ledgers;
    private final DetectorSpec spec;
    private final List<Source> needed;
    private final Assessment assessment;
    private final LastingDoubts doubts = new LastingDoubts();
    private final SubjectMaps lasting;
    private final SubjectMap<Memo.Name, List<Point>> memos;
    private final MemoryPool pool;
    private Stopwatches stopwatches = new Stopwatches();
    private Detector detector;
    private ProbeQueue probes;
    private ProbeRests rests;
    private Tuning tuning;
    private boolean enabled;
    private long now;
    private boolean ending;
    private boolean saidWithheld;
    private long startedMillis;
    private long errors;
    private int round;
    private int newInRound;
    private long brokenUntilMillis;
    private FindingsOfKind open;
    private Resumptions resumptions;
    private Verdicts verdicts = new Verdicts(List.of());
    private Room room;
    private Measurements metrics = new Measurements();
    private List<TrackedDocument> tracked = new ArrayList<>();

    public DetectorRunner(
            Supplier<Detector> fresh,
            EngineContext context,
            FindingLifecycle findings,
            Map<LedgerSpec<?>, LedgerRunner> ledgers) {
        this.ledgers = ledgers;
        this.fresh = fresh;
        this.context = context;
        this.findings = findings;
        pool = context.inventory().memory().pool(MemoryBudget.Share.DETECTORS);
        lasting = new SubjectMaps(pool);
        memos = lasting.cache(points -> 256 + Point.BYTES * points.size());
        detector = fresh.get();
        detector.memory().moveTo(pool);
        rests = new ProbeRests(detector.memory());
        spec = detector.spec();
        needed = spec.neededAmong(context.settings().sources());
        assessment = new Assessment(spec, this);
        open = new FindingsOfKind(spec.kind(), findings, context);
        resumptions = new Resumptions(spec);
        probes = new ProbeQueue(context.probes());
        room = new Room(context, List.of());
        tuning = context.tuning();
        enabled = tuning.enabledAnywhere(spec.kind());
        startedMillis = context.clock().millis();
        spec.ledgers()
                .forEach(kind -> ledgers.computeIfAbsent(kind, unused -> new LedgerRunner(kind, context))
                        .judgedBy(this));
    }

    public DetectorSpec spec() {
        return spec;
    }

    /** Whether every agent runs it against its own mongos, whatever its role. */
    public boolean isLocal() {
        return needed.stream().allMatch(Source::local);
    }

    /** Starts again after a time in which the detector was not run, and missed the outcomes of its probes. */
    public void restart() {
        probes = new ProbeQueue(context.probes());
        replaceDetector();
    }

    private void replaceDetector() {
        detector.memory().close();
        detector = fresh.get();
        detector.memory().moveTo(pool);
        rests = new ProbeRests(detector.memory());
        stopwatches = new Stopwatches();
        resumptions = new Resumptions(spec);
        startedMillis = context.clock().millis();
        noteOpenFindings();
    }

    private void noteOpenFindings() {
        open = new FindingsOfKind(spec.kind(), findings, context);
    }

    public void windUp() {
        ending = true;
    }

    /**
     * Takes up reloaded settings, and says whether the detector is to run. It warms up again if it now covers other
     * collections. Where it is turned off while the pager has an alert, it runs on to see that fault end.
     */
    public boolean followSettings() {
        Tuning latest = withKeptAlerts(context.tuning());
        if (!latest.coversSameAs(tuning, spec.kind())) {
            startedMillis = context.clock().millis();
        }
        tuning = latest;
        if (enabled != tuning.enabledAnywhere(spec.kind())) {
            enabled = !enabled;
            restart();
        }
        return enabled;
    }

    /** The settings, with this detector on wherever the pager still has an alert of its. */
    Tuning withKeptAlerts(Tuning settings) {
        Tuning widened = settings;
        for (Finding kept : findings.keptForAlerts(spec.kind())) {
            widened = widened.enabling(spec.kind(), kept.diagnosis().namespace());
        }
        return widened;
    }

    public void observe(Observation observation) {
        now = context.clock().millis();
        if (observation instanceof CollectionGone) {
            lasting.observe(observation);
        } else if (observation instanceof Gap) {
            resumptions.gap(now);
        }
        if (observation instanceof ProbeOutcome outcome) {
            probes.finished(outcome, now);
            rests.finished(outcome, now);
        } else if (enabled) {
            guarded(() -> detector.observe(observation, assessment));
        }
    }

    /** Has the detector judge, passes the result on to the findings, and returns how much it could see. */
    public CheckStatus assess(Measurements exported, List<TrackedDocument> documents) {
        now = context.clock().millis();
        Optional<String> notApplicable = context.availability().whyNotApplicable(needed);
        if (notApplicable.isPresent()) {
            findings.age(spec.kind(), finding -> Optional.of(Outcome.SUBJECT_GONE), now);
            return new CheckStatus(spec.kind(), CheckStatus.State.NOT_APPLICABLE, notApplicable.get());
        }
        noteOpenFindings();
        verdicts = new Verdicts(open.all());
        room = new Room(context, open.all());
        tracked = documents;
        // What a detector last measured is stale once the whole database is away.
        metrics = context.availability().isUp() ? exported : new Measurements();
        stopwatches.nextRound();
        round++;
        newInRound = 0;
        guarded(() -> {
            detector.assess(assessment);
            resumptions.judge(verdicts.firing(), assessment);
        });
        addDoubts();
        Access access = inventory().access();
        verdicts.excuse(access);
        updateFindings();
        CheckStatus status = verdicts.status(
                spec.kind(),
                wholeDoubt("").map(doubt -> Verdicts.excused(doubt, access)),
                context.availability().notes(needed));
        if (access.atlas() && !saidWithheld && !isPast()) {
            verdicts.withheld(access).ifPresent(this::sayWithheld);
        }
        exported.flag(HealthMetrics.BLIND, status.isBlind(), spec.kind());
        exported.flag(HealthMetrics.SETTLED, status.isKnown(), spec.kind());
        exported.put(HealthMetrics.ERRORS, (double) errors, spec.kind());
        // A doubt about each of 20,000 collections takes a megabyte, so only one detector at a time may hold them.
        verdicts = new Verdicts(List.of());
        noteOpenFindings();
        return status;
    }

    private void sayWithheld(String reason) {
        saidWithheld = true;
        LOG.info("On Atlas, {} cannot check everything: {}", spec.kind(), reason);
    }

    private void addDoubts() {
        forgot(detector.memory().takeEvicted());
        doubts.current(now).forEach(verdicts::doubt);
        probes.failing(now).forEach(verdicts::doubt);
        spec.ledgers().stream()
                .flatMap(kind -> requireNonNull(ledgers.get(kind)).failingProbes().entrySet().stream())
                .filter(failing -> isCovered(failing.getKey().namespace()))
                .forEach(failing -> verdicts.doubt(failing.getKey(), failing.getValue()));
        unstreamedDatabases().forEach(database -> verdicts.doubt(new DatabaseId(database), UNSTREAMED));
        verdicts.passedOver().stream()
                .filter(subject -> !isRemoved(subject))
                .forEach(subject -> verdicts.doubt(subject, PASSED_OVER));
    }

    void forgot(Set<Subject> evicted) {
        evicted.forEach(subject -> doubt(subject, EVICTED, FORGOTTEN));
    }

    private Set<String> unstreamedDatabases() {
        return spec.needs().contains(WriteBatch.class)
                ? inventory()
                        .last(Catalog.class, Subject.CLUSTER)
                        .map(Catalog::unstreamedDatabases)
                        .orElse(Set.of())
                : Set.of();
    }

    private void updateFindings() {
        List<Verdicts.Firing> firing = verdicts.firing().stream()
                .sorted(Comparator.comparing(each -> each.diagnosis().severity()))
                .toList();
        for (Verdicts.Firing each : firing) {
            if (!findings.see(spec, each.subject(), context.shown(withFittingRemedy(each.diagnosis())))) {
                verdicts.doubt(each.subject(), Assessment.UNLISTED);
            }
        }
        findings.age(spec.kind(), this::ending, now);
    }

    private Diagnosis withFittingRemedy(Diagnosis diagnosis) {
        return inventory().access().atlas() && !spec.atlasRemedy().isEmpty()
                ? diagnosis.withRemedy(spec.atlasRemedy())
                : diagnosis;
    }

    private boolean isWanted(Diagnosis diagnosis) {
        return context.covers(spec.kind(), diagnosis.namespace())
                || (findings.hasAlert(diagnosis.id()) && isCovered(diagnosis.namespace()));
    }

    private Optional<Outcome> ending(OpenFinding finding) {
        Diagnosis diagnosis = finding.diagnosis();
        if (!context.covers(spec.kind(), diagnosis.namespace())) {
            if (!findings.awaitsEnd(diagnosis.id())) {
                return Optional.of(Outcome.LOST_SIGHT);
            }
            if (!isCovered(diagnosis.namespace())) {
                return Optional.empty();
            }
        }
        if (isRemoved(finding.subject())) {
            return Optional.of(isCovered(finding.subject().namespace()) ? Outcome.SUBJECT_GONE : Outcome.LOST_SIGHT);
        }
        return isClear(finding) ? Optional.of(finding.diagnosis().course().outcome()) : Optional.empty();
    }

    private boolean isClear(OpenFinding finding) {
        Subject subject = finding.subject();
        Namespace namespace = subject.namespace();
        // A document's writes all come from one shard. A collection's may come from any.
        String shard = subject instanceof DocumentId ? finding.diagnosis().shard() : subject.shard();
        return (open.wasCleared(finding) || verdicts.isKnown(subject))
                && wholeDoubt(shard).isEmpty()
                && (subject instanceof DocumentId || !doubts.covers(Subject.CLUSTER))
                && (namespace == null || !unstreamedDatabases().contains(namespace.database()));
    }

    /** A list that can no longer be read proves nothing about what it lacks. */
    private boolean isRemoved(Subject subject) {
        Class<? extends Fact> list = subject.namespace() != null ? Catalog.class : Topology.class;
        return !isCovered(subject.namespace())
                || (inventory().isGone(subject)
                        && sourceDoubt(list, Subject.CLUSTER).isEmpty()
                        && inventory().failure(list, Subject.CLUSTER).isEmpty());
    }

    private boolean isCovered(@Nullable Namespace namespace) {
        return tuning.enabled(spec.kind(), namespace) && (namespace == null || tuning.watches(namespace));
    }

    /** Why nothing on a shard, or in the whole cluster for an empty name, can be taken for clear. */
    private Optional<Doubt> wholeDoubt(String shard) {
        SourceAvailability availability = context.availability();
        Optional<Doubt> blindness = availability.blindness(needed, shard).or(this::shardsUnknown);
        if (blindness.isPresent()) {
            return blindness;
        }
        if (now < brokenUntilMillis) {
            return Optional.of(new Doubt(Doubt.Kind.BLIND, "the detector failed; see the log"));
        }
        boolean warm = now - Math.max(startedMillis, availability.readableSince(needed, shard))
                >= spec.warmup().toMillis();
        return warm ? Optional.empty() : Optional.of(new Doubt(Doubt.Kind.WARMING, "warming up"));
    }

    private Optional<Doubt> shardsUnknown() {
        return inventory()
                .failedRead(Topology.class, Subject.CLUSTER)
                .filter(failure -> !isLocal())
                .map(Doubt::of);
    }

    private void guarded(Runnable call) {
        try {
            call.run();
        } catch (RuntimeException e) {
            failed(e);
        }
    }

    void failed(RuntimeException e) {
        now = context.clock().millis();
        if (now >= brokenUntilMillis) {
            // The message could quote a key, so only the place is logged.
            LOG.error(
                    "The detector {} failed with {} at {}",
                    spec.kind(),
                    e.getClass().getSimpleName(),
                    Stream.of(e.getStackTrace())
                            .filter(frame -> frame.getClassName().startsWith("io.mongowatch"))
                            .limit(3)
                            .toList());
        }
        errors++;
        brokenUntilMillis = now + BROKEN.toMillis();
        replaceDetector();
    }

    @Override
    public long now() {
        return now;
    }

    @Override
    public boolean isPast() {
        return context.settings().past();
    }

    @Override
    public boolean isEnding() {
        return ending;
    }

    @Override
    public Tuning tuning() {
        return tuning;
    }

    @Override
    public Inventory inventory() {
        return context.inventory();
    }

    @Override
    public <T extends Ledger> T ledger(LedgerSpec<T> kind) {
        return kind.type().cast(requireNonNull(ledgers.get(kind)).ledger());
    }

    @Override
    public Measurements metrics() {
        return metrics;
    }

    @Override
    public Stopwatches stopwatches() {
        return stopwatches;
    }

    @Override
    public Optional<Doubt> sourceDoubt(Class<? extends Fact> kind, Subject subject) {
        return context.availability().blindness(kind, subject.shard());
    }

    @Override
    public double runningSeconds() {
        return (now - startedMillis) / 1000.0;
    }

    @Override
    public OpenFindings findings() {
        return open;
    }

    @Override
    public boolean ask(Probe probe, boolean needed) {
        return probes.ask(probe, needed, now);
    }

    @Override
    public void refresh(Probe probe, Duration rest) {
        if (rests.hasRested(probe, rest, now)) {
            ask(probe, false);
        }
    }

    @Override
    public void wantSamples(Subject subject) {
        if (rests.takeSampleTurn(subject, now)) {
            ask(new Probe.SampleOperations(), false);
        }
    }

    /**
     * Thousands of diagnoses take most of a second to build, so past a few hundred they take turns. A critical one is
     * then late, but not lost.
     */
    @Override
    public boolean wantsNew(FindingId id) {
        return ++newInRound <= NEW_IN_FULL || Math.floorMod(id.hashCode() + round, TURNS) == 0;
    }

    @Override
    public void judge(Subject subject, Verdict verdict) {
        verdicts.add(subject, verdict);
        for (Diagnosis diagnosis : verdict.firing()) {
            if (!isWanted(diagnosis)) {
                continue;
            }
            // One fault can be in every tenant's collection, and that many diagnoses would fill the heap.
            if (open.includes(diagnosis) || room.admits(diagnosis)) {
                verdicts.fire(subject, diagnosis);
            } else {
                verdicts.doubt(subject, Assessment.UNLISTED);
            }
        }
    }

    @Override
    public void doubt(Subject subject, Doubt doubt, Duration lasting) {
        doubts.add(subject, doubt, now + lasting.toMillis(), open::concern);
    }

    @Override
    public void track(TrackedDocument document) {
        tracked.add(document);
    }

    @Override
    public SubjectMap<Memo.Name, List<Point>> memos() {
        return memos;
    }
}
