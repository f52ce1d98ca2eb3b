package io.mongowatch.source.write;

import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Obstacle;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.write.CollectionRemoval;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.mongo.Cursor;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.write.FeedEvent;
import io.mongowatch.source.EngineLink;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One stream of either feed: its cursor, its position and its lag. It turns what its reader reads into observations,
 * until it is stopped.
 */
public final class FeedStream {
    private static final Logger LOG = LoggerFactory.getLogger(FeedStream.class);

    /** A write can take this long to be read even when the stream is at the present. */
    private static final long IN_FLIGHT_MILLIS = 250;

    private static final long HEALTH_VALID_MILLIS = 10_000;

    /** A rename to another database drops the original this soon after its copy has got the new name. */
    private static final long COPY_DROPPED_MILLIS = 2000;

    public final StreamScope scope;
    public final FeedConsumer consumer;
    public final FeedConsumer.Sink sink;
    public final StreamPosition position;

    private final EngineLink engine;
    private final LagPolicy lag;
    private @Nullable Cursor cursor;
    private long copiedMillis;
    private boolean stopped;

    FeedStream(FeedLink link, FeedConsumer consumer, StreamScope scope) {
        this.consumer = consumer;
        this.scope = scope;
        engine = link.engine();
        sink = consumer.open(scope);
        position = new StreamPosition(consumer.positions().getOrDefault(scope.name(), consumer.start(scope.shard())));
        lag = new LagPolicy(engine.now());
    }

    /** Replaces the cursor. The caller opens the new one at the stream's position. */
    public Cursor newCursor(Gateway server, String database) {
        closeCursor();
        position.reopened();
        cursor = server.cursor(database);
        return cursor;
    }

    /** Completes when the next batch may be read. It fails once the stream is stopped. */
    public Future<Void> whenWanted() {
        return stopped ? Future.failedFuture("stopped") : sink.whenWanted();
    }

    /** Returns how many seconds behind the stream is after this reply. */
    public double measure(LagPolicy.Progress reply) {
        boolean wasBehind = lag.isBehind();
        double lagSeconds = lag.measure(engine.now(), reply);
        if (wasBehind && !lag.isBehind() && consumer.isLive()) {
            LOG.info("The stream {} has caught up", scope.name());
        }
        return lagSeconds;
    }

    public boolean isStalled() {
        return lag.isStalled(engine.now());
    }

    public void savePosition() {
        consumer.positions().put(scope.name(), position.point());
    }

    /** Saves the position, and emits the events of watched collections up to it, with each drop in its place. */
    public void deliver(List<FeedEvent> events, double lagSeconds, double sampleRatio) {
        if (stopped) {
            return;
        }
        savePosition();
        List<Write> writes = new ArrayList<>(events.size());
        Namespace run = null;
        boolean watched = false;
        for (FeedEvent event : events) {
            Write write = event.write();
            if (write == null) {
                // The writes after a drop are still to come, so this batch reaches no further than its own.
                if (!writes.isEmpty()) {
                    batch(writes, writes.get(writes.size() - 1).atMillis(), lagSeconds, sampleRatio);
                }
                writes = new ArrayList<>();
                removed(event);
                continue;
            }
            if (!write.namespace().equals(run)) {
                run = write.namespace();
                watched = engine.tuning().watches(run);
            }
            if (watched) {
                writes.add(write);
            }
        }
        batch(
                writes,
                engine.now() - Math.max(Math.round(lagSeconds * 1000), IN_FLIGHT_MILLIS),
                lagSeconds,
                sampleRatio);
    }

    private void removed(FeedEvent event) {
        boolean endsARename = event.isDrop() && event.goneMillis() - copiedMillis <= COPY_DROPPED_MILLIS;
        copiedMillis = event.endsACopy() ? event.goneMillis() : endsARename ? 0 : copiedMillis;
        event.gone().stream().filter(engine.tuning()::watches).forEach(namespace -> {
            sink.take(new CollectionRemoval(event.goneMillis(), namespace, event.isDrop() && !endsARename));
            sink.take(new CollectionGone(namespace));
        });
    }

    /**
     * Reports a stream that has answered. It is blind if its position has long stood still.
     *
     * @param before its position before the reply
     * @param note any limit on what it covers
     */
    public void answered(ResumePoint before, String note) {
        if (!position.point().equals(before)) {
            lag.advanced(engine.now());
        }
        if (isStalled()) {
            blind(
                    "stalled: nothing has been majority-committed for "
                            + SECONDS.format(lag.stillMillis(engine.now()) / 1000.0),
                    Obstacle.FAULT);
        } else {
            report(SourceHealth.State.FINE, note, Obstacle.FAULT);
        }
    }

    public void blind(String reason, Obstacle obstacle) {
        report(SourceHealth.State.BLIND, reason, obstacle);
    }

    /** Skips to the present if the stream will never catch up. If it returns true, a new cursor is needed. */
    public boolean skipIfHopeless(double lagSeconds) {
        boolean hopeless = consumer.isLive()
                && lag.isHopeless(
                        engine.now(), lagSeconds, engine.tuning().feed().maxLag());
        if (hopeless) {
            position.jumpTo(consumer.start(scope.shard()));
            gap(Gap.Reason.TOO_FAR_BEHIND);
        }
        return hopeless;
    }

    /** Skips what the oplog no longer holds. A new cursor is then needed. */
    public void skipLost(OptionalLong oldestClusterTime) {
        position.jumpTo(consumer.afterLoss(scope.shard(), position.point(), oldestClusterTime));
        gap(Gap.Reason.HISTORY_LOST);
    }

    public void gap(Gap.Reason reason) {
        if (!stopped) {
            sink.take(new Gap(scope.shard(), reason));
        }
    }

    public boolean isStopped() {
        return stopped;
    }

    /** The saved position stays where the last delivery left it. */
    public Future<Void> stop() {
        stopped = true;
        sink.take(SourceHealth.lasting(Feeds.SPEC.name(), scope.name(), SourceHealth.State.GONE, ""));
        return closeCursor();
    }

    private Future<Void> closeCursor() {
        Cursor open = cursor;
        cursor = null;
        return open == null ? Future.succeededFuture() : open.close();
    }

    private void batch(List<Write> writes, long throughMillis, double lagSeconds, double sampleRatio) {
        sink.take(new WriteBatch(scope.name(), scope.shard(), writes, throughMillis, lagSeconds, sampleRatio));
    }

    private void report(SourceHealth.State state, String note, Obstacle obstacle) {
        sink.take(new SourceHealth(
                Feeds.SPEC.name(),
                scope.name(),
                state,
                note,
                OptionalDouble.empty(),
                engine.now() + HEALTH_VALID_MILLIS,
                obstacle));
    }
}
