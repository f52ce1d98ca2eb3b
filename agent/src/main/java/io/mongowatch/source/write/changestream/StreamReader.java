package io.mongowatch.source.write.changestream;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Point;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.mongo.Cursor;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.PollSchedule;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tails one change stream for as long as the agent watches, and accounts for every write that it cannot read. */
final class StreamReader {
    private static final Logger LOG = LoggerFactory.getLogger(StreamReader.class);

    private static final int AWAIT_MILLIS = 1000;

    /** A write ends the wait at once, so a longer one only saves round trips. */
    private static final int QUIET_AWAIT_MILLIS = 2000;
    /** Light traffic would otherwise cost a round trip for each event. */
    private static final long PAUSE_MILLIS = 250;
    /** An idle primary writes a no-op at least every 20 s, so a position older than this is stuck, not quiet. */
    private static final long STALL_MILLIS = 25_000;

    private static final long MAX_BACKOFF_MILLIS = 5000;
    private static final Set<Integer> HISTORY_LOST = Set.of(286, 280, 260, 326, 136);
    private static final Set<Integer> OVERSIZED = Set.of(10334, 16490, 17419, 7182500);
    /** How servers and proxies turn down an option that they do not know or allow. */
    private static final Set<Integer> OPTION_REFUSED = Set.of(2, 9, 13, 20, 59, 72, 115, 323, 8000, 40415, 6273801);

    private final SourceContext context;
    private final Scope scope;
    private final Owner owner;
    private final StreamPosition position;
    private final WriteRates rates = new WriteRates();
    private final SamplingPolicy policy = new SamplingPolicy(rates);
    private final OversizeSearch oversize = new OversizeSearch();
    private final BatchSize batchSize = new BatchSize();
    private Sampling sampling = Sampling.NONE;
    private @Nullable Cursor cursor;
    private boolean stopped;
    private boolean behind;
    /** The last events were old or filled their batch. Mongos sends empty batches while a shard fills the next, so one now does not mean an idle stream. */
    private boolean cutShort;

    /** Without a mongos, nothing answers while the server scans past oplog entries that are not this stream's. Asking again with the usual time limit would never get past them. */
    private boolean patient;

    private int failures;
    private long advancedMillis;
    private Point lagCheck = new Point(0, Double.MAX_VALUE);

    /**
     * What one stream covers.
     *
     * @param database empty for the whole cluster
     * @param shard the label of its events; empty when merged
     * @param passThrough whether mongos is asked for that shard's events alone
     */
    record Scope(String database, String shard, boolean passThrough) {
        String name() {
            return (shard.isEmpty() ? "merged" : shard) + (database.isEmpty() ? "" : "/" + database);
        }
    }

    /** What a reader needs from, and tells, the set that it belongs to. */
    interface Owner {
        BsonDocument comment();

        int streams();

        String coverageNote();

        void passThroughRefused(ServerError error);

        void noticed(Namespace namespace, boolean gone);
    }

    StreamReader(SourceContext context, Scope scope, Owner owner) {
        this.context = context;
        this.scope = scope;
        this.owner = owner;
        position = new StreamPosition(context.bookmarks.streams().getOrDefault(scope.name(), present()));
        advancedMillis = context.now();
        context.timers.soon(this::open);
    }

    Future<Void> stop() {
        stopped = true;
        context.emit(SourceHealth.lasting(Source.STREAM, scope.name(), SourceHealth.State.GONE, ""));
        return closeCursor();
    }

    private ResumePoint present() {
        return new ResumePoint(context.clocks.presentClusterTime(scope.shard()), 0);
    }

    private Future<Void> closeCursor() {
        Cursor open = cursor;
        cursor = null;
        return open == null ? Future.succeededFuture() : open.close();
    }

    private void open() {
        closeCursor();
        if (stopped) {
            return;
        }
        LOG.debug("Opened the stream {}, reading 1 in {}", scope.name(), sampling.oneIn());
        position.reopened();
        Cursor opened = (patient ? context.mongo.patientRouter() : context.router())
                .cursor(scope.database().isEmpty() ? "admin" : scope.database());
        cursor = opened;
        opened.open(StreamCommand.open(
                        scope.database(),
                        scope.passThrough() ? scope.shard() : "",
                        position.point().clusterTime(),
                        sampling,
                        owner.comment()))
                .onComplete(reply -> read(opened), failure -> failed(ServerError.of(failure), true));
    }

    private void read(Cursor open) {
        if (stopped) {
            return;
        }
        open.next(
                        oversize.isActive() ? 1 : batchSize.next(owner.streams(), sampling),
                        context.isQuiet() ? QUIET_AWAIT_MILLIS : AWAIT_MILLIS)
                .map(reply -> {
                    if (!stopped) {
                        RawBsonDocument raw = (RawBsonDocument) reply.bson();
                        EventBatch batch = EventBatch.parse(raw, sampling, context.clocks.writeTimes(scope.shard()));
                        take(open, batch, batchSize.received(batch.events().size(), raw.getByteLength()));
                    }
                    return reply;
                })
                .onFailure(failure -> failed(ServerError.of(failure), false));
    }

    private void take(Cursor open, EventBatch batch, double fullness) {
        failures = 0;
        if (oversize.isTrial()) {
            position.jumpTo(oversize.trialPassed());
            open();
            return;
        }
        if (oversize.isSkipping()) {
            context.emit(new Gap(scope.shard(), Gap.Reason.OVERSIZED_EVENT));
        }
        boolean single = oversize.isActive();
        oversize.readOne();
        List<EventBatch.Event> events = batch.events();
        long reached = Math.max(
                batch.highWaterMark(),
                events.isEmpty() ? 0 : events.get(events.size() - 1).clusterTime());
        cutShort &= reached <= position.point().clusterTime();
        double lag = lagSeconds(events, reached);
        if (behind && lag < 2) {
            LOG.info("The stream {} has caught up", scope.name());
        }
        behind = lag >= (behind ? 2 : 5);
        if (!events.isEmpty()) {
            cutShort = behind || fullness >= 1;
        }
        long reachedMillis = context.clocks.clusterTimeToAgentTime(reached);
        for (EventBatch.Event event : events) {
            Write write = event.write();
            if (write != null) {
                rates.count(write.namespace(), event.clusterTime(), write.atMillis(), write.weight());
            }
        }
        // The ratio changes at a cluster time: this cursor supplies all before it, and the next one the rest.
        Sampling wanted = reached > position.point().clusterTime()
                ? policy.choose(sampling, reachedMillis, lag, context.tuning().sampleAbove())
                : sampling;
        boolean resample = !wanted.equals(sampling);
        deliver(
                resample
                        ? events.stream()
                                .filter(event -> event.clusterTime() < reached)
                                .toList()
                        : events,
                reached,
                lag);
        if (resample) {
            sampling = wanted;
            policy.changed(reachedMillis);
        }
        // A database's stream is closed by its drop, and would meet the same event again.
        if (!open.isOpen()) {
            position.reach(reached + 1);
        }
        if (isHopeless(lag)) {
            skipAhead(Gap.Reason.TOO_FAR_BEHIND);
        } else if (resample || !open.isOpen() || (patient && lag < 2)) {
            patient &= lag >= 2;
            open();
        } else if (single || fullness >= 0.5 || lag > 2) {
            read(open);
        } else {
            context.timers.after(PAUSE_MILLIS, () -> read(open));
        }
    }

    private double lagSeconds(List<EventBatch.Event> events, long reached) {
        Write last = events.isEmpty() ? null : events.get(events.size() - 1).write();
        long age = context.now()
                - context.clocks.clusterTimeToAgentTime(
                        Math.max(reached, position.point().clusterTime()));
        if (last != null) {
            return Math.max(0, Math.min(age, context.now() - last.atMillis())) / 1000.0;
        }
        return age > STALL_MILLIS || cutShort || !events.isEmpty() ? Math.max(0, age) / 1000.0 : 0;
    }

    private void deliver(List<EventBatch.Event> events, long reached, double lag) {
        ResumePoint before = position.point();
        List<Write> writes = new ArrayList<>(events.size());
        Namespace run = null;
        boolean watched = false;
        boolean written = false;
        for (EventBatch.Event event : events) {
            if (!position.accept(event.clusterTime())) {
                continue;
            }
            Write write = event.write();
            if (write == null) {
                emit(writes, lag);
                writes = new ArrayList<>();
                run = null;
                event.gone().stream()
                        .filter(context.tuning()::watches)
                        .forEach(namespace -> owner.noticed(namespace, true));
                continue;
            }
            if (!write.namespace().equals(run)) {
                run = write.namespace();
                watched = context.tuning().watches(run);
                if (watched) {
                    owner.noticed(run, false);
                }
            }
            if (watched) {
                writes.add(write);
                written = true;
            }
        }
        position.reach(reached);
        context.bookmarks.streams().put(scope.name(), position.point());
        if (!position.point().equals(before)) {
            advancedMillis = context.now();
        }
        emit(writes, lag);
        boolean stalled = context.now() - advancedMillis > STALL_MILLIS;
        context.streamed(stalled || written);
        report(
                stalled ? SourceHealth.State.BLIND : SourceHealth.State.FINE,
                stalled
                        ? "stalled: nothing has been majority-committed for "
                                + SECONDS.format((context.now() - advancedMillis) / 1000.0)
                        : owner.coverageNote());
    }

    private void emit(List<Write> writes, double lag) {
        context.emit(new WriteBatch(
                scope.name(),
                scope.shard(),
                writes,
                context.now() - (long) (Math.max(lag, PAUSE_MILLIS / 1000.0) * 1000),
                lag,
                1.0 / sampling.oneIn()));
    }

    /** Far behind is fine while the distance shrinks, and a stalled stream has nothing to skip to. */
    private boolean isHopeless(double lag) {
        if (lag <= context.tuning().maxLag().toSeconds() || context.now() - advancedMillis > STALL_MILLIS) {
            lagCheck = new Point(0, Double.MAX_VALUE);
            return false;
        }
        if (context.now() - lagCheck.atMillis() < 15_000) {
            return false;
        }
        boolean losing = lag >= lagCheck.value();
        lagCheck = new Point(context.now(), lag);
        return losing;
    }

    private void skipAhead(Gap.Reason reason) {
        position.jumpTo(present());
        context.emit(new Gap(scope.shard(), reason));
        open();
    }

    private void failed(ServerError error, boolean opening) {
        if (stopped) {
            return;
        }
        if (opening && scope.passThrough() && OPTION_REFUSED.contains(error.code())) {
            owner.passThroughRefused(error);
        } else if (OVERSIZED.contains(error.code())) {
            position.jumpTo(oversize.failed(position.point()));
            open();
        } else if (HISTORY_LOST.contains(error.code())
                && position.point().seconds() < present().seconds()) {
            skipAhead(Gap.Reason.HISTORY_LOST);
        } else {
            patient |= !opening
                    && error.isTimeout()
                    && !context.inventory.topology().isSharded();
            context.streamed(true);
            report(SourceHealth.State.BLIND, PollSchedule.reason(Source.STREAM, error));
            long backoff = error.isRefusal()
                    ? 4 * MAX_BACKOFF_MILLIS
                    : Math.min(MAX_BACKOFF_MILLIS, PAUSE_MILLIS << Math.min(failures++, 5));
            context.timers.after(backoff + ThreadLocalRandom.current().nextLong(backoff / 4), this::open);
        }
    }

    private void report(SourceHealth.State state, String note) {
        context.emit(new SourceHealth(Source.STREAM, scope.name(), state, note, Double.NaN, context.now() + 10_000));
    }
}
