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
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.Feeds;
import io.mongowatch.source.write.LagPolicy;
import io.mongowatch.source.write.StreamOutput;
import io.mongowatch.source.write.StreamPosition;
import io.mongowatch.source.write.StreamScope;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The loop that tails one change stream: open, read, hand on, and read again. Its policies make the decisions. */
final class StreamReader {
    private static final Logger LOG = LoggerFactory.getLogger(StreamReader.class);
    private static final int AWAIT_MILLIS = 1000;

    /** A write ends the wait at once, so a longer one only saves round trips. */
    private static final int QUIET_AWAIT_MILLIS = 2000;

    /** Other streams may be waiting for the turn. */
    private static final int IN_TURN_AWAIT_MILLIS = 20;

    /** Light traffic would otherwise cost a round trip for each event. */
    private static final long PAUSE_MILLIS = 250;

    private final SourceContext context;
    private final StreamScope scope;
    private final StreamOwner owner;
    private final FeedConsumer consumer;
    private final ReplyBudget replies;
    private final StreamOutput output;
    private final StreamPosition position;
    private final LagPolicy lag;
    private final RetryPolicy retry = new RetryPolicy();
    private final WriteRates rates = new WriteRates();
    private final SamplingPolicy samplingPolicy = new SamplingPolicy(rates);
    private final OversizeSearch oversize = new OversizeSearch();
    private final EventLimit eventLimit = new EventLimit();
    private CursorOptions opened = new CursorOptions(Sampling.NONE, new BsonDocument(), EventLimit.LOWEST_BYTES, false);
    private Sampling sampling = Sampling.NONE;
    private @Nullable Cursor cursor;
    private boolean stopped;

    /** What is fixed for the life of a cursor. To change any of it, the stream is opened again. */
    private record CursorOptions(Sampling sampling, BsonDocument watched, int eventLimitBytes, boolean patient) {}

    StreamReader(
            SourceContext context, StreamScope scope, StreamOwner owner, FeedConsumer consumer, ReplyBudget replies) {
        this.context = context;
        this.scope = scope;
        this.owner = owner;
        this.consumer = consumer;
        this.replies = replies;
        output = new StreamOutput(context, scope, consumer);
        position = new StreamPosition(consumer.positions().getOrDefault(scope.name(), consumer.start(scope.shard())));
        lag = new LagPolicy(context.now());
        context.timers.soon(this::open);
    }

    Future<Void> stop() {
        stopped = true;
        output.closed();
        return closeCursor();
    }

    private void open() {
        closeCursor();
        if (stopped) {
            return;
        }
        LOG.debug("Opened the stream {}, reading 1 in {}", scope.name(), sampling.oneIn());
        position.reopened();
        opened = wantedOptions();
        Gateway router = opened.patient() ? context.mongo.patientRouter() : context.router();
        Cursor fresh = (consumer.isLive() ? router : router.forBulk())
                .cursor(scope.database().isEmpty() ? "admin" : scope.database());
        cursor = fresh;
        fresh.open(StreamCommand.open(
                        scope.database(),
                        scope.passThrough() ? scope.shard() : "",
                        position.point().clusterTime(),
                        sampling,
                        opened.watched(),
                        opened.eventLimitBytes(),
                        consumer.comment()))
                .onComplete(reply -> read(fresh), failure -> failed(ServerError.of(failure), true));
    }

    private void read(Cursor open) {
        BatchSize planned = replies.batchSize(owner.streams(), opened.eventLimitBytes(), sampling);
        BatchSize size = planned.atMost(
                oversize.isActive() ? 1 : consumer.maxWrites(scope).orElse(Integer.MAX_VALUE));
        consumer.whenWanted(scope)
                .compose(wanted -> replies.spend(size, () -> stopped ? Future.succeededFuture() : fetch(open, size)))
                .onFailure(failure -> failed(ServerError.of(failure), false));
    }

    private Future<Void> fetch(Cursor open, BatchSize size) {
        int awaitMillis = size.inTurn() ? IN_TURN_AWAIT_MILLIS : context.isQuiet() ? QUIET_AWAIT_MILLIS : AWAIT_MILLIS;
        return open.next(size.events(), awaitMillis).compose(reply -> {
            if (!stopped) {
                RawBsonDocument raw = (RawBsonDocument) reply.bson();
                take(open, size, EventBatch.parse(raw, sampling, context.clocks.writeTimes(scope.shard())));
            }
            return Future.succeededFuture();
        });
    }

    private void take(Cursor open, BatchSize size, EventBatch batch) {
        if (oversize.isTrial()) {
            position.jumpTo(oversize.trialPassed());
            open();
            return;
        }
        if (oversize.isSkipping()) {
            output.gap(Gap.Reason.OVERSIZED_EVENT);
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
        if (consumer.isLive()
                && lag.isHopeless(
                        context.now(), lagSeconds, context.tuning().feed().maxLag())) {
            skipTo(consumer.start(scope.shard()), Gap.Reason.TOO_FAR_BEHIND);
        } else if (!open.isOpen() || !opened.equals(wantedOptions())) {
            open();
        } else if (oversize.isActive() || fullness >= 0.5 || lagSeconds > LagPolicy.CURRENT_SECONDS) {
            read(open);
        } else {
            context.timers.after(PAUSE_MILLIS, () -> read(open));
        }
    }

    private double measureLag(EventBatch batch, boolean full) {
        long at = position.point().clusterTime();
        long reachedMillis = context.clocks.clusterTimeToAgentTime(Math.max(batch.reached(), at));
        return output.measure(
                lag,
                new LagPolicy.Progress(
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
        consumer.positions().put(scope.name(), position.point());
        if (!position.point().equals(before)) {
            lag.advanced(context.now());
        }
        output.events(unseen, lagSeconds, 1.0 / sampling.oneIn());
        sampling = next;
        output.answered(lag, owner.coverageNote());
    }

    private Sampling nextSampling(EventBatch batch, double lagSeconds) {
        for (FeedEvent event : batch.events()) {
            Write write = event.write();
            if (write != null) {
                rates.count(write.namespace(), event.clusterTime(), write.atMillis(), write.weight());
            }
        }
        if (batch.reached() <= position.point().clusterTime()
                || consumer.maxWrites(scope).isPresent()) {
            return sampling;
        }
        long reachedMillis = context.clocks.clusterTimeToAgentTime(batch.reached());
        Sampling next = samplingPolicy.choose(
                sampling, reachedMillis, lagSeconds, context.tuning().feed().sampleAbove());
        if (!next.equals(sampling)) {
            samplingPolicy.changed(reachedMillis);
        }
        return next;
    }

    private void failed(ServerError error, boolean opening) {
        if (stopped) {
            return;
        }
        switch (RetryPolicy.remedy(
                error,
                opening && scope.passThrough(),
                position.point().seconds() < context.clocks.presentClusterTime(scope.shard()) >>> 32)) {
            case MERGE_STREAMS -> owner.passThroughRefused(error);
            case RAISE_EVENT_LIMIT -> {
                if (eventLimit.raise()) {
                    open();
                } else {
                    stepOverEvent();
                }
            }
            case STEP_OVER_EVENT -> stepOverEvent();
            case SKIP_AHEAD ->
                skipTo(
                        consumer.afterLoss(scope.shard(), position.point(), OptionalLong.empty()),
                        Gap.Reason.HISTORY_LOST);
            case WAIT -> {
                output.blind(Feeds.SPEC.reason(error));
                boolean withoutRouter =
                        !opening && !context.inventory.topology().isSharded();
                context.timers.after(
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

    private void skipTo(ResumePoint target, Gap.Reason reason) {
        position.jumpTo(target);
        output.gap(reason);
        open();
    }

    private CursorOptions wantedOptions() {
        return new CursorOptions(sampling, NamespaceFilter.of(context.tuning()), eventLimit.bytes(), retry.isPatient());
    }

    private Future<Void> closeCursor() {
        Cursor open = cursor;
        cursor = null;
        return open == null ? Future.succeededFuture() : open.close();
    }
}
