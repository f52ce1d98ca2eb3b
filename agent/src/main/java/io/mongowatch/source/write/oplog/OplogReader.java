package io.mongowatch.source.write.oplog;

import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.mongo.Cursor;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.write.OplogBatch;
import io.mongowatch.parse.write.OplogParser;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.LagPolicy;
import io.mongowatch.source.write.StreamScope;
import io.vertx.core.Future;
import java.util.OptionalLong;
import java.util.Set;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The loop that tails one shard's oplog: choose a member, open, read, hand on, and read again. */
final class OplogReader {
    static final int POSITION_LOST = 136;

    private static final Logger LOG = LoggerFactory.getLogger(OplogReader.class);

    /** Light traffic would otherwise cost a round trip for each write. */
    private static final long PAUSE_MILLIS = 400;

    private static final long QUIET_PAUSE_MILLIS = 1000;
    private static final long RETRY_MILLIS = 2000;

    /** For this long it waits to learn which members are secondaries, before it makes do without. */
    private static final long SURVEY_MILLIS = 2000;

    private static final int FIRST_ENTRIES = 16;
    private static final int MAX_ENTRIES = 16_384;

    /** Not authorized, a failed login, an illegal operation, and the code with which Atlas refuses. */
    private static final Set<Integer> REFUSED =
            Set.of(ServerError.UNAUTHORIZED, ServerError.AUTHENTICATION_FAILED, 20, ServerError.ATLAS_REFUSAL);

    private final SourceContext context;
    private final ReplicaSet set;
    private final StreamScope scope;
    private final OplogFeed feed;
    private final FeedConsumer consumer;
    private final ShardDelivery delivery;
    private final MemberChoice members;
    private final Beacon beacon;
    private final LagPolicy lag;
    private final long startedMillis;

    private @Nullable Cursor cursor;
    private String host = "";
    private int entries = FIRST_ENTRIES;

    /** How late the last entries were, if they came from a secondary that is behind. */
    private long memberDelayMillis;

    private boolean placeConfirmed;
    private boolean working;
    private boolean everAnswered;
    private boolean stopped;

    OplogReader(SourceContext context, ReplicaSet set, StreamScope scope, OplogFeed feed, FeedConsumer consumer) {
        this.context = context;
        this.set = set;
        this.scope = scope;
        this.feed = feed;
        this.consumer = consumer;
        delivery = new ShardDelivery(context, scope, consumer, () -> set.gateway(host), this::readPart);
        members = new MemberChoice(set);
        beacon = new Beacon(set);
        lag = new LagPolicy(context.now());
        startedMillis = context.now();
        context.timers.soon(this::open);
    }

    Future<Void> stop() {
        stopped = true;
        delivery.close();
        return Future.join(closeCursor(), beacon.hide()).mapEmpty();
    }

    private void open() {
        closeCursor();
        if (stopped) {
            return;
        }
        if (!set.isSurveyed() && context.now() - startedMillis < SURVEY_MILLIS) {
            context.timers.after(50, this::open);
            return;
        }
        host = members.choose(context.now());
        LOG.debug("Opened the stream {}, reading the oplog of {}", scope.name(), host);
        delivery.position.reopened();
        placeConfirmed = false;
        working = false;
        Cursor fresh = set.oplogGateway(host).cursor(OplogQueries.DATABASE);
        cursor = fresh;
        fresh.open(OplogQueries.tail(delivery.position.point().clusterTime(), consumer.comment()))
                .onComplete(reply -> read(fresh), this::failed);
    }

    private void read(Cursor open) {
        consumer.whenWanted(scope)
                .compose(wanted -> context.oplogTurns.take(() -> stopped
                        ? Future.failedFuture("stopped")
                        : open.next(entries, 0).map(reply -> parse(reply, delivery.position.point(), false))))
                .compose(batch -> confirmPlace().compose(held -> held ? take(open, batch) : Future.succeededFuture()))
                .onFailure(this::failed);
    }

    private Future<OplogBatch> readPart(ResumePoint from) {
        return consumer.whenWanted(scope)
                .compose(wanted -> context.oplogTurns.take(() -> {
                    Cursor single = set.oplogGateway(host).cursor(OplogQueries.DATABASE);
                    return single.open(OplogQueries.entry(from.clusterTime()))
                            .map(reply -> parse(reply, from, true))
                            .onComplete(done -> single.close());
                }));
    }

    private OplogBatch parse(Reply reply, ResumePoint from, boolean committed) {
        RawBsonDocument raw = (RawBsonDocument) reply.bson();
        consumer.scanned(scope, raw.getByteBuffer().remaining());
        return new OplogParser(
                        context.clocks.writeTimes(scope.shard()),
                        context.tuning()::watches,
                        namespace -> context.inventory.collections().get(namespace) == Catalog.Type.TIMESERIES,
                        from,
                        feed.maxBatchBytes(),
                        committed)
                .parse(raw);
    }

    /**
     * A new cursor starts at the oldest entry without a word if its place is gone. From its first batch on, the server
     * would say so.
     */
    private Future<Boolean> confirmPlace() {
        if (placeConfirmed) {
            return Future.succeededFuture(true);
        }
        return set.gateway(host)
                .urgently()
                .first(OplogQueries.DATABASE, OplogQueries.oldest())
                .map(oldest -> {
                    long oldestTime = oldest.value("ts") instanceof BsonTimestamp time ? time.getValue() : 0;
                    placeConfirmed = oldest.isTrue("first")
                            || oldestTime <= delivery.position.point().clusterTime();
                    if (!placeConfirmed && !stopped) {
                        lost(oldestTime);
                    }
                    return placeConfirmed;
                });
    }

    /**
     * A secondary that was synced lately has a short oplog, so the watch of the present asks the other members first.
     */
    private void lost(long oldestTime) {
        if (consumer.isLive() && members.avoid(context.now())) {
            open();
        } else {
            members.forgive();
            skipTo(
                    consumer.afterLoss(scope.shard(), delivery.position.point(), OptionalLong.of(oldestTime)),
                    Gap.Reason.HISTORY_LOST);
        }
    }

    private Future<Void> take(Cursor open, OplogBatch batch) {
        everAnswered = true;
        ResumePoint before = delivery.position.point();
        double lagSeconds = measureLag(batch);
        return delivery.deliver(batch, lagSeconds, feed.maxBatchBytes()).onSuccess(done -> {
            if (!stopped) {
                if (!delivery.position.point().equals(before)) {
                    lag.advanced(context.now());
                }
                working = true;
                delivery.output.answered(lag, delivery.note());
                announce();
                goOn(open, batch, lagSeconds);
            }
        });
    }

    /** An empty reply is the end of what the member has committed, which on a late secondary is not the present. */
    private double measureLag(OplogBatch batch) {
        long now = context.now();
        OptionalLong lastMillis = batch.lastMillis();
        if (members.isPrimary() || lag.isStalled(now)) {
            memberDelayMillis = 0;
        }
        if (lastMillis.isPresent()) {
            long delay = now - lastMillis.getAsLong();
            memberDelayMillis = delay > LagPolicy.CURRENT_SECONDS * 1000 ? delay : 0;
        } else if (memberDelayMillis > 0) {
            lastMillis = OptionalLong.of(now - memberDelayMillis);
        }
        long reachedMillis = lastMillis.orElseGet(() ->
                context.clocks.clusterTimeToAgentTime(delivery.position.point().clusterTime()));
        return delivery.output.measure(lag, new LagPolicy.Progress(reachedMillis, lastMillis, true, false));
    }

    private void announce() {
        if (consumer.isLive() && !members.isPrimary()) {
            beacon.show(context.now(), consumer.comment());
        } else {
            beacon.hide();
        }
    }

    private void goOn(Cursor open, OplogBatch batch, double lagSeconds) {
        long aimBytes = feed.maxBatchBytes() / 2;
        boolean more = batch.entries() >= entries
                || batch.sizeBytes() >= aimBytes
                || (batch.entries() > 0 && lagSeconds > LagPolicy.CURRENT_SECONDS);
        entries = nextEntries(batch, aimBytes);
        if (lag.isStalled(context.now()) && !members.isPrimary()) {
            members.avoid(context.now());
        }
        if (consumer.isLive()
                && lag.isHopeless(
                        context.now(), lagSeconds, context.tuning().feed().maxLag())) {
            skipTo(consumer.start(scope.shard()), Gap.Reason.TOO_FAR_BEHIND);
        } else if (batch.cut()) {
            open();
        } else if (more) {
            readOrReopen(open);
        } else {
            context.timers.after(context.isQuiet() ? QUIET_PAUSE_MILLIS : PAUSE_MILLIS, () -> readOrReopen(open));
        }
    }

    /** The next entries may be far larger than the last, so it asks for only a few times as many as there were. */
    private static int nextEntries(OplogBatch batch, long aimBytes) {
        long fitting = batch.entries() == 0 ? FIRST_ENTRIES : batch.entries() * aimBytes / batch.sizeBytes();
        return (int) Math.max(
                1, Math.min(Math.min(MAX_ENTRIES, fitting), Math.max(FIRST_ENTRIES, 4L * batch.entries())));
    }

    private void readOrReopen(Cursor open) {
        if (!stopped && open.isOpen() && members.choose(context.now()).equals(host)) {
            // Asking for the connection keeps it from being closed as unused.
            set.oplogGateway(host);
            read(open);
        } else {
            open();
        }
    }

    private void skipTo(ResumePoint target, Gap.Reason reason) {
        delivery.position.jumpTo(target);
        delivery.output.gap(reason);
        open();
    }

    private void failed(Throwable failure) {
        if (stopped) {
            return;
        }
        ServerError error = ServerError.of(failure);
        LOG.debug("The oplog of {} could not be read: {}", host, error.reason());
        // A cursor that was working has often only been closed, and is opened again at once.

        if (members.avoid(context.now()) || working) {
            open();
        } else if (REFUSED.contains(error.code())) {
            feed.refused("the oplog of " + scope.shard() + " is refused; mongowatch grants --oplog prints the grant");
        } else if (error.code() == ServerError.UNREACHABLE && !everAnswered) {
            feed.refused("the members of " + scope.shard() + " cannot be reached for their oplog");
        } else {
            delivery.output.blind(error.reason());
            context.timers.after(RETRY_MILLIS / (long) set.hosts().size(), this::open);
        }
    }

    private Future<Void> closeCursor() {
        Cursor open = cursor;
        cursor = null;
        return open == null ? Future.succeededFuture() : open.close();
    }
}
