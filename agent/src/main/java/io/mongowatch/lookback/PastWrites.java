package io.mongowatch.lookback;

import static io.mongowatch.model.Unit.MIB;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Observation;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.StreamScope;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Takes the past from a feed, and holds a batch or two of each stream until the replay wants it. It keeps the feed
 * within the background budget.
 */
final class PastWrites implements FeedConsumer {
    private static final int HELD_BATCHES = 2;
    private static final long BUDGET_WAIT_MILLIS = 500;
    /** A batch is paid for after it was read, so this is how far one can overshoot the budget. */
    private static final long BATCH_BYTES = 2 * MIB;

    /** The oplog is dropping entries meanwhile, so a change stream does not start at the very oldest. */
    private static final long MARGIN = 1L << 32;

    /** Where the oplog's start is not known, each try gives up this part of what is left. */
    private static final int STEPS_TO_FIND_START = 8;

    private final SourceContext context;
    private final long sinceMillis;
    private final long untilMillis;
    private final boolean budgeted;
    private final Runnable onArrival;
    private final Map<String, ResumePoint> positions = new HashMap<>();
    private final Map<String, PastStream> streams = new TreeMap<>();
    private final Map<String, Long> startTimes = new HashMap<>();

    PastWrites(SourceContext context, long sinceMillis, long untilMillis, boolean budgeted, Runnable onArrival) {
        this.untilMillis = untilMillis;
        this.context = context;
        this.sinceMillis = sinceMillis;
        this.budgeted = budgeted;
        this.onArrival = onArrival;
    }

    Collection<PastStream> streams() {
        streams.values().removeIf(PastStream::isSpent);
        return streams.values();
    }

    /** From when on a stream's writes were read. */
    long reachedMillis(PastStream stream) {
        long oldest = extents(stream.scope.shard())
                .mapToLong(MemberParser.OplogExtent::oldestClusterTime)
                .min()
                .orElse(0);
        long start = startTimes.getOrDefault(stream.scope.shard(), 0L);
        long reached =
                context.clocks.clusterTimeToAgentTime(Math.max(start, Math.min(oldest, stream.firstClusterTime)));
        return Math.max(sinceMillis, reached);
    }

    @Override
    public boolean isLive() {
        return false;
    }

    @Override
    public BsonDocument comment() {
        return doc("mongowatchLookBack", true);
    }

    @Override
    public Map<String, ResumePoint> positions() {
        return positions;
    }

    @Override
    public ResumePoint start(String shard) {
        return ResumePoint.atSecond(
                Math.max(1, (sinceMillis + context.clocks.serverNow(shard) - context.now()) / 1000));
    }

    @Override
    public ResumePoint afterLoss(String shard, ResumePoint lost, OptionalLong oldestClusterTime) {
        long left = context.clocks.presentClusterTime(shard) - lost.clusterTime();
        long next = oldestClusterTime.orElseGet(() -> extents(shard)
                .mapToLong(extent -> extent.oldestClusterTime() + MARGIN)
                .filter(time -> time > lost.clusterTime())
                .min()
                .orElse(lost.clusterTime() + Math.max(MARGIN, left / STEPS_TO_FIND_START)));
        if (streams.values().stream().noneMatch(stream -> stream.scope.shard().equals(shard) && stream.hasBegun())) {
            startTimes.put(shard, next);
        }
        return new ResumePoint(next, 0);
    }

    /** A merged stream, whose shard is empty, reads every oplog. */
    private Stream<MemberParser.OplogExtent> extents(String shard) {
        return context.replicaSets.values().stream()
                .filter(set -> shard.isEmpty() || set.shard.equals(shard))
                .flatMap(set -> set.oplogExtents().stream());
    }

    @Override
    public void opened(StreamScope scope) {
        streams.computeIfAbsent(scope.name(), name -> new PastStream(scope, context.now())).gone = false;
    }

    @Override
    public Future<Void> whenWanted(StreamScope scope) {
        PastStream stream = streams.get(scope.name());
        if (stream == null) {
            return Future.succeededFuture();
        }
        if (stream.hasReached(untilMillis)) {
            // Tailing the present would only use up the budget of the streams that are still behind.
            stream.failure = "";
            return Promise.<Void>promise().future();
        }
        return stream.whenHolding(HELD_BATCHES - 1)
                .compose(room -> whenAffordable(isCached(scope), () -> stream.gone))
                .onSuccess(go -> stream.asked(context.now()));
    }

    /** Completes when the budget allows a read, or the read is no longer wanted. */
    Future<Void> whenAffordable(boolean cached, BooleanSupplier ended) {
        return context.when(
                () -> !budgeted
                        || ended.getAsBoolean()
                        || context.background.allows(BackgroundBudget.Reader.LOOK_BACK, cached),
                BUDGET_WAIT_MILLIS);
    }

    void charge(long serverMillis, double coldBytes) {
        if (budgeted) {
            context.background.charge(BackgroundBudget.Reader.LOOK_BACK, serverMillis, coldBytes);
        }
    }

    @Override
    public OptionalInt maxWrites(StreamScope scope) {
        PastStream stream = streams.get(scope.name());
        return budgeted && stream != null
                ? OptionalInt.of((int) Math.max(1, BATCH_BYTES / stream.bytesPerWrite))
                : OptionalInt.empty();
    }

    @Override
    public void scanned(StreamScope scope, long oplogBytes) {
        PastStream stream = streams.get(scope.name());
        if (stream != null) {
            stream.scannedBytes += oplogBytes;
        }
    }

    private boolean isCached(StreamScope scope) {
        return extents(scope.shard()).anyMatch(MemberParser.OplogExtent::fitsCache);
    }

    @Override
    public void take(StreamScope scope, Observation observation) {
        PastStream stream = streams.get(scope.name());
        if (stream == null) {
            return;
        }
        if (observation instanceof SourceHealth health) {
            stream.gone = health.state() == SourceHealth.State.GONE;
            stream.failure = health.state() == SourceHealth.State.BLIND ? health.note() : "";
            return;
        }
        if (observation instanceof WriteBatch batch) {
            pay(stream, batch);
            stream.firstClusterTime = Math.min(
                    stream.firstClusterTime,
                    positions.getOrDefault(scope.name(), start(scope.shard())).clusterTime());
        }
        stream.add(observation);
        onArrival.run();
    }

    /** A change stream does not say what it passed over, so there only the watched writes are paid for. */
    private void pay(PastStream stream, WriteBatch batch) {
        long bytes = Math.max(
                stream.scannedBytes,
                batch.events().stream().mapToLong(Write::oplogBytes).sum());
        stream.scannedBytes = 0;
        stream.bytesPerWrite = batch.events().isEmpty()
                ? stream.bytesPerWrite
                : Math.max(1, (double) bytes / batch.events().size());
        charge(stream.answered(context.now()), isCached(stream.scope) ? 0 : (double) bytes);
    }
}
