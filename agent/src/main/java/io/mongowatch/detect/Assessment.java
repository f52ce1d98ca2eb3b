package io.mongowatch.detect;

import io.mongowatch.finding.Course;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.Doubt;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.Ledger;
import io.mongowatch.ledger.LedgerSpec;
import io.mongowatch.model.Fact;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Measurements;
import io.mongowatch.model.Memo;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.StreamProgress;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a detector may read, ask and say. It can read and ask only what its {@link DetectorSpec} declares. */
public final class Assessment {
    /** The doubt about a subject whose finding has no room. */
    public static final Doubt UNLISTED =
            new Doubt(Doubt.Kind.PARTIAL, "firing, but there are more findings than can be listed");

    private static final Verdict UNCONFIRMED = Verdict.warming("over its threshold, but not yet for long enough");
    private static final Doubt NOT_REACHED = new Doubt(Doubt.Kind.PARTIAL, "not reached yet");
    private static final Doubt NO_ROOM =
            new Doubt(Doubt.Kind.PARTIAL, "past the memory limit for collections' statistics");
    private static final double FIRST_READ_SECONDS = 30;

    private final DetectorSpec spec;
    private final DetectorHost host;

    public Assessment(DetectorSpec spec, DetectorHost host) {
        this.spec = spec;
        this.host = host;
    }

    public long now() {
        return host.now();
    }

    /** A ledger that the spec declares. Ask for it each time, since one that fails is replaced. */
    public <T extends Ledger> T ledger(LedgerSpec<T> kind) {
        if (!spec.ledgers().contains(kind)) {
            throw new IllegalStateException(
                    spec.kind() + " does not declare " + kind.type().getSimpleName());
        }
        return host.ledger(kind);
    }

    /** Whether it is judging a replay, in which there are only writes, today's shards and today's shard keys. */
    public boolean isPast() {
        return host.isPast();
    }

    /** Whether a check is about to report, so that there is no time to watch for longer. */
    public boolean isEnding() {
        return host.isEnding();
    }

    public boolean isOnAtlas() {
        return host.inventory().access().atlas();
    }

    public double secondsSince(long millis) {
        return (now() - millis) / 1000.0;
    }

    /** How long this detector has been running. */
    public double runningSeconds() {
        return host.runningSeconds();
    }

    public double limit(Threshold threshold, @Nullable Namespace namespace) {
        return host.tuning().threshold(spec.kind(), threshold, namespace);
    }

    public double limit(Threshold threshold) {
        return limit(threshold, null);
    }

    /** A condition's limit for one finding: its release while that is open. Settings follow the id's collection. */
    public double limit(FindingId id, Condition condition) {
        return limit(id, condition, isOpen(id));
    }

    private double limit(FindingId id, Condition condition, boolean active) {
        Namespace namespace = !id.parts().isEmpty() && id.parts().get(0) instanceof Namespace first ? first : null;
        return condition.limit(threshold -> limit(threshold, namespace), active);
    }

    /** Whether a value is past that limit now. Use {@link #when} for a condition with a hold. */
    public boolean meets(FindingId id, Condition condition, double value) {
        return condition.isPast(limit(id, condition), value);
    }

    /** The same for a condition that makes a finding critical. Its release applies only while the finding is so. */
    public boolean meetsCritical(FindingId id, Condition condition, double value) {
        return condition.isPast(limit(id, condition, findings().isCritical(id)), value);
    }

    public OpenFindings findings() {
        return host.findings();
    }

    /** Says that samples of running operations would explain a subject. Say it in each round that they would. */
    public void wantSamples(Subject subject) {
        spec.requireDeclared(Probe.SampleOperations.class);
        host.wantSamples(subject);
    }

    /** Whether the settings leave this detector on for a collection. */
    public boolean covers(@Nullable Namespace namespace) {
        return host.tuning().enabled(spec.kind(), namespace);
    }

    /** The part of a field's path that may be put into a summary, since the rest may be users' data. */
    public String sayable(Namespace namespace, String path) {
        return FieldPaths.sayable(host.inventory(), namespace, path);
    }

    Inventory inventory() {
        return host.inventory();
    }

    public Topology topology() {
        return host.inventory().topology();
    }

    public StreamProgress streams() {
        spec.requireDeclared(WriteBatch.class);
        return host.inventory().streams();
    }

    /** The newest fact about the whole cluster. */
    public <T extends Fact> Reading<T> read(Class<T> kind) {
        return read(kind, Subject.CLUSTER);
    }

    /**
     * The newest fact about a subject. It is missing if it is out of date, or its source or its last read has failed.
     */
    public <T extends Fact> Reading<T> read(Class<T> kind, Subject subject) {
        return recall(kind, subject, host.inventory().last(kind, subject).filter(fact -> fact.isCurrent(now())));
    }

    /** What the detector kept of a fact that the inventory does not keep. It is missing when the fact would be. */
    public <T> Reading<T> recall(Class<? extends Fact> kind, Subject subject, Optional<T> kept) {
        spec.requireDeclared(kind);
        Optional<Doubt> doubt = host.sourceDoubt(kind, subject)
                .or(() -> host.inventory().failedRead(kind, subject).map(Doubt::of));
        return doubt.isEmpty() && kept.isPresent()
                ? Reading.of(kept.get())
                : Reading.missing(doubt.orElseGet(() -> whyUnread(subject)));
    }

    /** The collections whose last read of a fact failed. */
    public List<Namespace> unreadable(Class<? extends Fact> kind) {
        spec.requireDeclared(kind);
        return host.inventory()
                .failing(kind)
                .filter(Namespace.class::isInstance)
                .map(Namespace.class::cast)
                .toList();
    }

    private Doubt whyUnread(Subject subject) {
        if (subject instanceof Namespace) {
            return host.inventory().isFull() ? NO_ROOM : NOT_REACHED;
        }
        return runningSeconds() < FIRST_READ_SECONDS
                ? new Doubt(Doubt.Kind.WARMING, "not read yet")
                : new Doubt(Doubt.Kind.BLIND, "no recent answer");
    }

    /** Gives the verdict on one subject. Most detectors go through {@link Each} instead. */
    public void judge(Subject subject, Verdict verdict) {
        BiPredicate<Diagnosis, Shape> blames = spec.blames();
        host.judge(
                subject,
                blames == null || verdict.firing().isEmpty() ? verdict : new Attribution(blames, this).of(verdict));
    }

    /** The sharded collections; none while the sharding map is unknown. */
    public Map<Namespace, ShardedCollection> sharded() {
        return read(ShardingMap.class).ifKnown().map(ShardingMap::collections).orElse(Map.of());
    }

    /**
     * Fires while a value meets a condition. The hold time is counted up to the reading's own time, so that one old
     * reading cannot age into a finding. A finding that is already open, as after a restart, does not wait again.
     */
    public Verdict when(FindingId id, Condition condition, double value, long atMillis, Supplier<Diagnosis> diagnosis) {
        boolean active = host.stopwatches().isRunning(id) || isOpen(id);
        if (!condition.isPast(limit(id, condition, active), value)) {
            return Verdict.CLEAR;
        }
        double seconds = heldSeconds(id, atMillis);
        boolean held = seconds >= condition.hold().toSeconds();
        if (isOpen(id) || (held && host.wantsNew(id))) {
            Diagnosis found = diagnosis.get();
            Course course = found.course();
            return Verdict.firing(
                    course.onsetMillis().isPresent()
                            ? found
                            : found.withCourse(course.withOnset(atMillis - Math.round(seconds * 1000))));
        }
        return held ? Verdict.unknown(UNLISTED) : UNCONFIRMED;
    }

    /** Fires once something has been true for a time. */
    public Verdict when(FindingId id, boolean isTrue, Duration hold, long atMillis, Supplier<Diagnosis> diagnosis) {
        return when(id, Condition.above(1).heldFor(hold), isTrue ? 1 : 0, atMillis, diagnosis);
    }

    /** How long the condition behind a finding has been met. Call it only while that is so. */
    public double heldSeconds(FindingId id, long atMillis) {
        return host.stopwatches().seconds(id, atMillis);
    }

    private boolean isOpen(FindingId id) {
        return findings().find(id).isPresent();
    }

    /** Makes a subject unknown for a while, because of something that the detector missed. It raises no alert. */
    public void missed(Subject subject, String reason, Duration lasting) {
        host.doubt(subject, new Doubt(Doubt.Kind.PARTIAL, reason), lasting);
    }

    /**
     * Asks for an answer that a verdict needs. Ask in every round until it comes: a probe that is under way is not sent
     * again, and one that failed waits its turn, while its subject is unknown.
     *
     * @return whether it was sent now
     */
    public boolean ask(Probe probe) {
        spec.requireDeclared(probe.getClass());
        return host.ask(probe, true);
    }

    /** Asks for an answer that only adds detail, so that its failure changes no verdict. */
    public boolean askForDetail(Probe probe) {
        spec.requireDeclared(probe.getClass());
        return host.ask(probe, false);
    }

    /** Keeps a detail fresh. Call it in each round that the detail is wanted: the probe rests after each answer. */
    public void refresh(Probe probe, Duration rest) {
        spec.requireDeclared(probe.getClass());
        host.refresh(probe, rest);
    }

    public Measurements metrics() {
        return host.metrics();
    }

    /** Lists a document on the page and in the saved state. */
    public void track(TrackedDocument document) {
        host.track(document);
    }

    /**
     * Series that outlive the agent, within a limit in bytes. The one stored longest ago makes room. Store lists that
     * do not change.
     */
    public SubjectMap<Memo.Name, List<Point>> memos() {
        return host.memos();
    }
}
