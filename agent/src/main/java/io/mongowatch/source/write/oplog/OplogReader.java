package io.mongowatch.source.write.oplog;

import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.mongo.Cursor;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.write.OplogBatch;
import io.mongowatch.parse.write.OplogLookups;
import io.mongowatch.parse.write.OplogParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.RunningSource;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.write.FeedLink;
import io.mongowatch.source.write.FeedStream;
import io.mongowatch.source.write.LagPolicy;
import io.mongowatch.source.write.ReplyTurns;
import io.vertx.core.Future;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import org.bson.RawBsonDocument;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The loop that tails one shard's oplog: choose a member, open, read, hand on, and read again. */
final class OplogReader implements RunningSource {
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

    private final EngineLink engine;
    private final ServerClocks clocks;
    private final Scheduler scheduler;
    private final ReplyTurns turns;
    private final OplogFeed feed;
    private final FeedStream stream;
    private final ReplicaSet set;
    private final ShardDelivery delivery;
    private final MemberChoice members;
    private final Beacon beacon;
    private final long startedMillis;

    private String host = "";
    private int entries = FIRST_ENTRIES;

    /** How late the last entries were, if they came from a secondary that is behind. */
    private long memberDelayMillis;

    private boolean positionConfirmed;
    private boolean working;
    private boolean everAnswered;

    OplogReader(FeedLink link, OplogFeed feed, FeedStream stream, ReplicaSet set) {
        this.feed = feed;
        this.stream = stream;
        this.set = set;
        engine = link.engine();
        clocks = link.servers().clocks();
        scheduler = link.scheduler();
        turns = link.oplogTurns();
        delivery = new ShardDelivery(engine, clocks, stream, new Transactions(this::member, this::readPart));
        members = new MemberChoice(set);
        beacon = new Beacon(set);
        startedMillis = engine.now();
        // If the oplog is refused, the change streams that take over begin here.
        stream.savePosition();
        scheduler.soon(this::open);
    }

    @Override
    public Future<Void> stop() {
        return Future.join(stream.stop(), beacon.hide()).mapEmpty();
    }

    private void open() {
        if (stream.isStopped()) {
            return;
        }
        if (!set.isSurveyed() && engine.now() - startedMillis < SURVEY_MILLIS) {
            scheduler.after(50, this::open);
            return;
        }
        host = members.choose(engine.now());
        LOG.debug("Opened the stream {}, reading the oplog of {}", set.shard, host);
        positionConfirmed = false;
        working = false;
        Cursor fresh = stream.newCursor(set.oplogGateway(host), OplogQueries.DATABASE);
        fresh.open(OplogQueries.tail(stream.position.point().clusterTime(), stream.consumer.comment()))
                .onComplete(reply -> read(fresh), this::failed);
    }

    private void read(Cursor open) {
        inTurn(() -> open.next(entries, 0).map(this::parseNowIfLarge))
                .map(Supplier::get)
                .compose(
                        batch -> confirmPosition().compose(held -> held ? take(open, batch) : Future.succeededFuture()))
                .onFailure(this::failed);
    }

    /** A small reply is parsed after its turn, while the next shard's is on its way. */
    private Supplier<OplogBatch> parseNowIfLarge(Reply reply) {
        if (((RawBsonDocument) reply.bson()).getByteLength() <= feed.maxBatchBytes()) {
            return () -> parse(reply, stream.position.point(), false);
        }
        OplogBatch batch = parse(reply, stream.position.point(), false);
        return () -> batch;
    }

    private Future<OplogBatch> readPart(ResumePoint from) {
        return inTurn(() -> {
            Cursor single = set.oplogGateway(host).cursor(OplogQueries.DATABASE);
            return single.open(OplogQueries.entry(from.clusterTime()))
                    .map(reply -> parse(reply, from, true))
                    .onComplete(done -> single.close());
        });
    }

    private <T> Future<T> inTurn(Supplier<Future<T>> read) {
        return stream.whenWanted()
                .compose(wanted -> turns.take(() -> stream.isStopped() ? Future.failedFuture("stopped") : read.get()));
    }

    private Gateway member() {
        return set.gateway(host, Priority.URGENT);
    }

    private OplogBatch parse(Reply reply, ResumePoint from, boolean committed) {
        RawBsonDocument raw = (RawBsonDocument) reply.bson();
        stream.sink.scanned(raw.getByteBuffer().remaining());
        return new OplogParser(
                        clocks.writeTimes(set.shard),
                        engine.tuning()::watches,
                        namespace -> engine.inventory().collections().get(namespace) == Catalog.Type.TIMESERIES,
                        from,
                        feed.maxBatchBytes(),
                        committed)
                .parse(raw);
    }

    /**
     * If its position is gone, a new cursor silently starts at the oldest entry, so that is checked once. From the
     * first batch on, the server fails a cursor that falls off the oplog.
     */
    private Future<Boolean> confirmPosition() {
        if (positionConfirmed) {
            return Future.succeededFuture(true);
        }
        return member().first(OplogQueries.DATABASE, OplogQueries.oldest())
                .map(OplogLookups::lostBefore)
                .map(oldestTime -> {
                    boolean held = oldestTime <= stream.position.point().clusterTime();
                    positionConfirmed = held;
                    if (!held && !stream.isStopped()) {
                        lost(oldestTime);
                    }
                    return held;
                });
    }

    /** A secondary that was synced lately has a short oplog, so a live stream tries the other members first. */
    private void lost(long oldestTime) {
        if (!stream.consumer.isLive() || !members.avoid(engine.now())) {
            members.forgive();
            stream.skipLost(OptionalLong.of(oldestTime));
        }
        open();
    }

    private Future<Void> take(Cursor open, OplogBatch batch) {
        everAnswered = true;
        ResumePoint before = stream.position.point();
        double lagSeconds = measureLag(batch);
        return delivery.deliver(batch, lagSeconds, feed.maxBatchBytes()).onSuccess(done -> {
            if (!stream.isStopped()) {
                working = true;
                stream.answered(before, delivery.note());
                announce();
                goOn(open, batch, lagSeconds);
            }
        });
    }

    /** An empty reply is the end of what the member has committed, which on a late secondary is not the present. */
    private double measureLag(OplogBatch batch) {
        long now = engine.now();
        OptionalLong lastMillis = batch.lastMillis();
        if (members.isPrimary() || stream.isStalled()) {
            memberDelayMillis = 0;
        }
        if (lastMillis.isPresent()) {
            long delay = now - lastMillis.getAsLong();
            memberDelayMillis = delay > LagPolicy.CURRENT_SECONDS * 1000 ? delay : 0;
        } else if (memberDelayMillis > 0) {
            lastMillis = OptionalLong.of(now - memberDelayMillis);
        }
        long reachedMillis = lastMillis.orElseGet(
                () -> clocks.clusterTimeToAgentTime(stream.position.point().clusterTime()));
        return stream.measure(new LagPolicy.Progress(reachedMillis, lastMillis, true, false));
    }

    private void announce() {
        if (stream.consumer.isLive() && !members.isPrimary()) {
            beacon.show(engine.now(), stream.consumer.comment());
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
        if (stream.isStalled() && !members.isPrimary()) {
            members.avoid(engine.now());
        }
        if (stream.skipIfHopeless(lagSeconds) || batch.cut()) {
            open();
        } else if (more) {
            readOrReopen(open);
        } else {
            scheduler.after(scheduler.isQuiet() ? QUIET_PAUSE_MILLIS : PAUSE_MILLIS, () -> readOrReopen(open));
        }
    }

    /** The next entries may be far larger than the last, so it asks for only a few times as many as there were. */
    private static int nextEntries(OplogBatch batch, long aimBytes) {
        long fitting = batch.entries() == 0 ? FIRST_ENTRIES : batch.entries() * aimBytes / batch.sizeBytes();
        return (int) Math.max(
                1, Math.min(Math.min(MAX_ENTRIES, fitting), Math.max(FIRST_ENTRIES, 4L * batch.entries())));
    }

    private void readOrReopen(Cursor open) {
        if (!stream.isStopped() && open.isOpen() && members.choose(engine.now()).equals(host)) {
            // Asking for the connection keeps it from being closed as unused.
            set.oplogGateway(host);
            read(open);
        } else {
            open();
        }
    }

    private void failed(Throwable failure) {
        if (stream.isStopped()) {
            return;
        }
        ServerError error = ServerError.of(failure);
        LOG.debug("The oplog of {} could not be read: {}", host, error.reason());
        // A cursor that was working has often only been closed, and is opened again at once.
        if (members.avoid(engine.now()) || working) {
            open();
        } else if (REFUSED.contains(error.code())) {
            feed.refused("the oplog of " + set.shard + " is refused; mongowatch grants --oplog prints the grant");
        } else if (error.code() == ServerError.UNREACHABLE && !everAnswered) {
            feed.refused("the members of " + set.shard + " cannot be reached for their oplog");
        } else {
            stream.blind(error.reason(), error.obstacle());
            scheduler.after(RETRY_MILLIS / (long) set.hosts().size(), this::open);
        }
    }
}
