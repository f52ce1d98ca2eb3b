package io.mongowatch.source.write.changestream;

import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.mongo.Cursor;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.write.EventBatch;
import io.mongowatch.parse.write.FeedEvent;
import io.mongowatch.parse.write.Sampling;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.RunningSource;
import io.mongowatch.source.Servers;
import io.mongowatch.source.write.FeedLink;
import io.mongowatch.source.write.FeedStream;
import io.mongowatch.source.write.Feeds;
import io.mongowatch.source.write.LagPolicy;
import io.mongowatch.source.write.ReplyTurns;
import io.mongowatch.source.write.StreamPosition;
import io.mongowatch.source.write.StreamScope;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The loop that tails one change stream: open, read, hand on, and read again. Its policies make the decisions. */
final class StreamReader implements RunningSource {
    private static final Logger LOG = LoggerFactory.getLogger(StreamReader.class);
    private static final int AWAIT_MILLIS = 1000;

    /** A write ends the wait at once, so a longer one only saves round trips. */
    private static final int QUIET_AWAIT_MILLIS = 2000;

    /** Other streams may be waiting for the turn. */
    private static final int IN_TURN_AWAIT_MILLIS = 20;

    /** Light traffic would otherwise cost a round trip for each event. */
    private static final long PAUSE_MILLIS = 500;

    private final EngineLink engine;
    private final Servers servers;
    private final Scheduler scheduler;
    private final Streams feed;
    private final FeedStream stream;
    private final ReplyTurns turns;
    private final StreamScope scope;
    private final StreamPosition position;
    private final RetryPolicy retry = new RetryPolicy();
    private final WriteRates rates = new WriteRates();
    private final SamplingPolicy samplingPolicy = new SamplingPolicy(rates);
    private final OversizeSearch oversize = new OversizeSearch();
    private final EventLimit eventLimit = new EventLimit();
    private CursorOptions opened = new CursorOptions(Sampling.NONE, new BsonDocument(), EventLimit.LOWEST_BYTES, false);
    private Sampling sampling = Sampling.NONE;

    /** What is fixed for the life of a cursor. To change any of it, the stream is opened again. */
    private record CursorOptions(Sampling sampling, BsonDocument watched, int eventLimitBytes, boolean patient) {}

    StreamReader(FeedLink link, Streams feed, FeedStream stream, ReplyTurns turns) {
        this.feed = feed;
        this.stream = stream;
        this.turns = turns;
        engine = link.engine();
        servers = link.servers();
        scheduler = link.scheduler();
        scope = stream.scope;
        position = stream.position;
        scheduler.soon(this::open);
    }

    @Override
    public Future<Void> stop() {
        return stream.stop();
    }

    private void open() {
        if (stream.isStopped()) {
            return;
        }
        LOG.debug("Opened the stream {}, reading 1 in {}", scope.name(), sampling.oneIn());
        opened = wantedOptions();
        Gateway router = opened.patient() ? servers.patientRouter() : servers.router(Priority.ROUTINE);
        Cursor fresh = stream.newCursor(
                stream.consumer.isLive() ? router : router.forBulk(),
                scope.database().isEmpty() ? "admin" : scope.database());
        fresh.open(StreamCommand.open(
                        scope.database(),
                        scope.passThrough() ? scope.shard() : "",
                        position.point().clusterTime(),
                        sampling,
                        opened.watched(),
                        opened.eventLimitBytes(),
                        stream.consumer.comment()))
                .onComplete(reply -> read(fresh), failure -> failed(ServerError.of(failure), true));
    }

    private void read(Cursor open) {
        BatchSize size = feed.batchSize(opened.eventLimitBytes(), sampling)
                .atMost(oversize.isActive() ? 1 : stream.sink.maxWrites().orElse(Integer.MAX_VALUE));
        stream.whenWanted()
                .compose(wanted -> size.inTurn() ? turns.take(() -> fetch(open, size)) : fetch(open, size))
                .onFailure(failure -> failed(ServerError.of(failure), false));
    }

    private Future<Void> fetch(Cursor open, BatchSize size) {
        if (stream.isStopped()) {
            return Future.succeededFuture();
        }
        int awaitMillis =
                size.inTurn() ? IN_TURN_AWAIT_MILLIS : scheduler.isQuiet() ? QUIET_AWAIT_MILLIS : AWAIT_MILLIS;
        return open.next(size.events(), awaitMillis).compose(reply -> {
            if (!stream.isStopped()) {
                RawBsonDocument raw = (RawBsonDocument) reply.bson();
                take(
                        open,
                        size,
                        EventBatch.parse(raw, sampling, servers.clocks().writeTimes(scope.shard())));
            }
            return Future.succeededFuture();
        });
    }

    private void take(Cursor open, BatchSize size, EventBatch batch) {
        // Mongos sends empty batches while a shard is still building the event, and they prove no way past it.
        boolean stoodStill =
                batch.events().isEmpty() && batch.reached() <= position.point().clusterTime() && open.isOpen();
        if (stoodStill && (oversize.isTrial() || oversize.isSkipping())) {
            stream.answered(position.point(), feed.coverageNote());
            scheduler.after(PAUSE_MILLIS, () -> read(open));
            return;
        }
        if (oversize.isTrial()) {
            position.jumpTo(oversize.trialPassed());
            open();
            return;
        }
        if (oversize.isSkipping()) {
            stream.gap(Gap.Reason.OVERSIZED_EVENT);
        }
        oversize.readOne();
        double fullness = (double) batch.events().size() / size.events();
        double lagSeconds = measureLag(batch, fullness >= 1);
        retry.succeeded(lagSeconds);
        deliver(batch, lagSeconds);
        eventLimit.received(
                batch.largestEventBytes(),
                position.point().clusterTime(),
                !oversize.isActive() && (fullness >= 1 || size.inTurn()));
        // A database's stream is closed by its drop, and would meet the same event again.
        if (!open.isOpen()) {
            position.reach(batch.reached() + 1);
        }
        if (stream.skipIfHopeless(lagSeconds) || !open.isOpen() || !opened.equals(wantedOptions())) {
            open();
        } else if (oversize.isActive() || fullness >= 0.5 || lagSeconds > LagPolicy.CURRENT_SECONDS) {
            read(open);
        } else {
            scheduler.after(PAUSE_MILLIS, () -> read(open));
        }
    }

    private double measureLag(EventBatch batch, boolean full) {
        long at = position.point().clusterTime();
        long reachedMillis = servers.clocks().clusterTimeToAgentTime(Math.max(batch.reached(), at));
        return stream.measure(new LagPolicy.Progress(
                reachedMillis, batch.lastEventMillis(reachedMillis), batch.reached() > at, full));
    }

    private void deliver(EventBatch batch, double lagSeconds) {
        ResumePoint before = position.point();
        Sampling next = nextSampling(batch, lagSeconds);
        // The ratio changes at a cluster time: this cursor supplies all before it, and the next one the rest.
        long end = next.equals(sampling) ? Long.MAX_VALUE : batch.reached();
        List<FeedEvent> unseen = new ArrayList<>(batch.events().size());
        for (FeedEvent event : batch.events()) {
            if (event.clusterTime() < end && position.accept(event.clusterTime())) {
                unseen.add(event);
            }
        }
        position.reach(batch.reached());
        stream.deliver(unseen, lagSeconds, 1.0 / sampling.oneIn());
        sampling = next;
        stream.answered(before, feed.coverageNote());
    }

    private Sampling nextSampling(EventBatch batch, double lagSeconds) {
        for (FeedEvent event : batch.events()) {
            Write write = event.write();
            if (write != null) {
                rates.count(write.namespace(), event.clusterTime(), write.atMillis(), write.weight());
            }
        }
        if (batch.reached() <= position.point().clusterTime()
                || stream.sink.maxWrites().isPresent()) {
            return sampling;
        }
        long reachedMillis = servers.clocks().clusterTimeToAgentTime(batch.reached());
        Sampling next = samplingPolicy.choose(
                sampling, reachedMillis, lagSeconds, engine.tuning().feed().sampleAbove());
        if (!next.equals(sampling)) {
            samplingPolicy.changed(reachedMillis);
        }
        return next;
    }

    private void failed(ServerError error, boolean opening) {
        if (stream.isStopped()) {
            return;
        }
        switch (RetryPolicy.remedy(
                error,
                opening && scope.passThrough(),
                position.point().seconds() < servers.clocks().presentClusterTime(scope.shard()) >>> 32)) {
            case MERGE_STREAMS -> feed.passThroughRefused(error);
            case RAISE_EVENT_LIMIT -> {
                if (eventLimit.raise()) {
                    open();
                } else {
                    stepOverEvent();
                }
            }
            case STEP_OVER_EVENT -> stepOverEvent();
            case SKIP_AHEAD -> {
                stream.skipLost(OptionalLong.empty());
                open();
            }
            case WAIT -> {
                stream.blind(Feeds.SPEC.reason(error), error.obstacle());
                boolean withoutRouter =
                        !opening && !engine.inventory().topology().isSharded();
                scheduler.after(
                        retry.backOff(
                                error,
                                withoutRouter,
                                ThreadLocalRandom.current().nextDouble()),
                        this::open);
            }
        }
    }

    private void stepOverEvent() {
        position.jumpTo(oversize.failed(position.point()));
        open();
    }

    private CursorOptions wantedOptions() {
        return new CursorOptions(sampling, NamespaceFilter.of(engine.tuning()), eventLimit.bytes(), retry.isPatient());
    }
}
