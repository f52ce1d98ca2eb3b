package io.mongowatch.lookback;

import io.mongowatch.engine.EngineSettings;
import io.mongowatch.engine.lifecycle.PastReport;
import io.mongowatch.engine.lifecycle.Records;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.KnownLogins;
import io.mongowatch.schedule.Steps;
import io.mongowatch.schedule.Timers;
import io.mongowatch.source.AccessPoll;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.mongowatch.source.collection.DocumentProbes;
import io.mongowatch.source.write.FeedLink;
import io.mongowatch.source.write.Feeds;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;

/**
 * Reads the past through the feed that the settings choose, and replays it. The documents that grew in it go to the
 * watch of the present, which judges them. Use it from the sources' event loop.
 */
public final class LookBack {
    private static final long CHECK_MILLIS = 250;

    /** For this long it waits for the first polls, which give the shard keys and the oplog's extent. */
    private static final long READY_MILLIS = 10_000;

    /** The live work runs on the same thread, and gets its turn after this many steps. */
    private static final int STEPS_AT_ONCE = 50;

    private static final int MAX_FIELD_PROBES = 50;
    private static final int MAX_MEASURED = 200;

    private final EngineLink engine;
    private final Inventory inventory;
    private final Servers servers;
    private final Timers timers;
    private final DocumentProbes documents;
    private final long sinceMillis;
    private final long untilMillis;
    private final long createdMillis;
    private final PastWrites past;
    private final Feeds feeds;
    private final Replay replay;
    private final GrowingDocuments growing;
    private final Set<String> notes = new LinkedHashSet<>();
    private final Promise<PastReport> report = Promise.promise();

    private Timers.Timer timer;
    private long readingMillis;
    private int fieldProbes;
    private int probing;
    private boolean pumping;
    private boolean foundGrowth;
    private boolean over;
    private boolean stopped;

    /**
     * @param live the settings of the engine that watches the present
     * @param budgeted whether it keeps within the background budget, or reads as fast as it can
     */
    public LookBack(
            FeedLink link,
            CollectionReads reads,
            EngineSettings live,
            long sinceMillis,
            long untilMillis,
            boolean budgeted) {
        this.sinceMillis = sinceMillis;
        this.untilMillis = untilMillis;
        engine = link.engine();
        inventory = engine.inventory();
        servers = link.servers();
        timers = link.scheduler();
        documents = new DocumentProbes(engine, servers, reads);
        createdMillis = engine.now();
        MemoryBudget memory = inventory.memory().forLookBack();
        past = new PastWrites(link, memory, sinceMillis, untilMillis, budgeted, this::wake);
        feeds = new Feeds(link, past);
        replay = new Replay(
                live, memory, sinceMillis, engine.clock().wallAheadMillis(), probe -> timers.soon(() -> answer(probe)));
        growing = new GrowingDocuments(
                namespace -> engine.tuning().enabled("document_growth", namespace), memory, untilMillis);
        timer = timers.after(1, this::check);
    }

    /** It does not complete if the look back is stopped. */
    public Future<PastReport> report() {
        return report.future();
    }

    /**
     * The share of the oplog's time that has been replayed, and the seconds that the rest will take at the pace so far.
     */
    public Progress progress() {
        long from = past.streams().stream().mapToLong(past::reachedMillis).min().orElse(sinceMillis);
        double share = over
                ? 1
                : Math.max(0, (double) (replay.millis() - Replay.STEP_MILLIS - from) / Math.max(1, untilMillis - from));
        return new Progress(
                share,
                replay.writes(),
                share > 0
                        ? OptionalDouble.of(Math.ceil((engine.now() - readingMillis) / 1000.0 * (1 - share) / share))
                        : OptionalDouble.empty());
    }

    /** How far it has come. */
    public record Progress(double share, long writes, OptionalDouble secondsLeft) {}

    /** Whether it has given the watch of the present any document to judge. */
    public boolean hasFoundGrowth() {
        return foundGrowth;
    }

    public Future<Void> stop() {
        stopped = true;
        return stopReading();
    }

    private Future<Void> stopReading() {
        over = true;
        timer.cancel();
        return feeds.stop();
    }

    private void check() {
        timer = timers.after(CHECK_MILLIS, this::check);
        if (readingMillis == 0 && !isReady()) {
            return;
        }
        readingMillis = readingMillis == 0 ? engine.now() : readingMillis;
        if (inventory.topology().kind() == Topology.Kind.STANDALONE) {
            notes.add("A standalone server has no oplog.");
            finish();
            return;
        }
        feeds.reconcile();
        replay.observe(inventory.topology());
        replay.observe(new ShardingMap(inventory.sharded()));
        inventory.last(KnownLogins.class, Subject.CLUSTER).ifPresent(replay::observe);
        for (PastStream stream : past.streams()) {
            if (stream.abandonIfFailing()) {
                notes.add("The writes of " + stream.scope.name() + " after " + wallTime(replay.millis())
                        + " could not be read: " + stream.failure + ".");
            }
        }
        if (past.streams().isEmpty()) {
            notes.add("No writes can be read: " + Feeds.SPEC.missingGrant() + ".");
            finish();
        }
        wake();
    }

    private boolean isReady() {
        Topology topology = inventory.topology();
        boolean polled = !servers.replicaSets().isEmpty()
                && servers.replicaSets().stream()
                        .allMatch(set -> set.isSurveyed() && !set.oplogExtents().isEmpty())
                && (!topology.isSharded()
                        || inventory.last(ShardingMap.class, Subject.CLUSTER).isPresent());
        return servers.privileges().isPresent()
                && (polled
                        || topology.kind() == Topology.Kind.STANDALONE
                        || engine.now() - createdMillis > READY_MILLIS);
    }

    private void wake() {
        if (!pumping) {
            pumping = true;
            timers.soon(this::pump);
        }
    }

    /** Replays as far as every stream has been read. */
    private void pump() {
        pumping = false;
        for (int step = 0; step < STEPS_AT_ONCE; step++) {
            if (over || probing > 0 || past.streams().isEmpty()) {
                return;
            }
            long next = drain();
            if (next < replay.millis()) {
                return;
            }
            boolean last = replay.millis() >= untilMillis;
            replay.endStep(
                    past.streams().stream()
                            .filter(stream -> past.reachedMillis(stream) <= replay.millis())
                            .map(stream -> stream.scope)
                            .toList(),
                    last);
            if (last) {
                finish();
                return;
            }
            replay.beginStep(next, untilMillis);
        }
        pumping = true;
        timers.after(1, this::pump);
    }

    /** Hands the present step's writes to the replay, and returns the time before which no stream has more. */
    private long drain() {
        long next = Long.MAX_VALUE;
        for (PastStream stream : List.copyOf(past.streams())) {
            stream.drain(
                    replay.millis(),
                    writes -> {
                        replay.take(stream.scope, writes);
                        growing.take(writes, stream.scope.shard());
                    },
                    this::takeOther);
            next = Math.min(next, stream.nextMillis());
        }
        return next;
    }

    private void takeOther(Observation observation) {
        replay.observe(observation);
        if (observation instanceof CollectionGone gone) {
            growing.dropped(gone.namespace());
        } else if (observation instanceof Gap gap) {
            notes.add("Some writes" + (gap.shard().isEmpty() ? "" : " on " + gap.shard()) + " were not read: "
                    + gap.reason().label().replace('_', ' ') + ".");
        }
    }

    /** A document's fields are taken to be what they were. Nothing else can be asked about the past. */
    private void answer(Probe probe) {
        if (!(probe instanceof Probe.SizeFields fields) || fieldProbes++ >= MAX_FIELD_PROBES) {
            replay.observe(new ProbeOutcome(probe, ProbeOutcome.Result.REFUSED, "it is about the past"));
            return;
        }
        probing++;
        documents
                .fields(fields)
                .otherwise(new Answer.FieldSizes(fields.subject(), Map.of()))
                .onSuccess(answer -> {
                    probing--;
                    replay.observe(answer);
                    replay.observe(ProbeOutcome.answered(probe));
                    wake();
                });
    }

    private void finish() {
        Map<String, Instant> reached = new TreeMap<>();
        past.streams().forEach(stream -> reached.put(stream.scope.name(), wallTime(past.reachedMillis(stream))));
        if (past.streams().stream().anyMatch(stream -> stream.scope.shard().isEmpty())) {
            notes.add("A merged stream does not name its shards, so hot shards were not looked for.");
        }
        stopReading();
        List<Finding> episodes = replay.episodes();
        if (episodes.size() >= Records.MAX_EPISODES) {
            notes.add("Only the newest " + Records.MAX_EPISODES + " episodes are listed.");
        }
        measureGrowth()
                .onSuccess(done -> report.complete(new PastReport(
                        wallTime(sinceMillis),
                        wallTime(untilMillis),
                        reached,
                        feeds.readsOplog(),
                        replay.writes(),
                        episodes,
                        List.copyOf(notes))));
    }

    private Future<Void> measureGrowth() {
        List<DocumentId> suspects = growing.suspects();
        if (suspects.size() > MAX_MEASURED) {
            notes.add(
                    "Of the documents that were added to, only the " + MAX_MEASURED + " that grew most were measured.");
        }
        return Steps.inTurn(
                suspects.subList(0, Math.min(MAX_MEASURED, suspects.size())),
                id -> past.whenAffordable(growing.isRecent(id), () -> stopped)
                        .compose(go -> stopped ? Future.failedFuture("stopped") : measure(id)));
    }

    private Future<?> measure(DocumentId id) {
        long askedMillis = engine.now();
        return documents
                .size(new Probe.SizeDocument(id))
                .onSuccess(size -> {
                    past.charge(engine.now() - askedMillis, growing.isRecent(id) ? 0 : size.sizeBytes());
                    growing.pastOf(id, size.sizeBytes())
                            .filter(growth -> !stopped)
                            .ifPresent(growth -> {
                                foundGrowth = true;
                                engine.emit(growth);
                            });
                })
                .onFailure(failure -> notes.add(
                        "A document that was added to could not be measured: " + AccessPoll.SPEC.reason(failure) + "."))
                .otherwiseEmpty();
    }

    private Instant wallTime(long millis) {
        return Instant.ofEpochSecond((millis + engine.clock().wallAheadMillis()) / 1000);
    }
}
