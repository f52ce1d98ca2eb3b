package io.mongowatch.lookback;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.FeedLink;
import io.mongowatch.source.write.StreamScope;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Tells a feed where the past begins, and keeps its streams within the background budget. */
final class PastWrites implements FeedConsumer {
    private static final long BUDGET_WAIT_MILLIS = 500;

    /** The oplog is dropping entries meanwhile, so a change stream does not start at the very oldest. */
    private static final long MARGIN = 1L << 32;

    /** Where the oplog's start is not known, each try gives up this part of what is left. */
    private static final int STEPS_TO_FIND_START = 8;

    final long untilMillis;
    final boolean budgeted;
    final Runnable onArrival;

    private final FeedLink link;
    private final ServerClocks clocks;
    private final MemoryBudget memory;
    private final long sinceMillis;
    private final Map<String, ResumePoint> positions = new HashMap<>();
    private final Map<String, PastStream> streams = new TreeMap<>();
    private final Map<String, Long> startTimes = new HashMap<>();

    PastWrites(
            FeedLink link,
            MemoryBudget memory,
            long sinceMillis,
            long untilMillis,
            boolean budgeted,
            Runnable onArrival) {
        this.link = link;
        this.memory = memory;
        this.sinceMillis = sinceMillis;
        this.untilMillis = untilMillis;
        this.budgeted = budgeted;
        this.onArrival = onArrival;
        clocks = link.servers().clocks();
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
        long reached = clocks.clusterTimeToAgentTime(Math.max(start, Math.min(oldest, stream.firstClusterTime)));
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
    public long replyBytes() {
        return memory.replyBytes();
    }

    @Override
    public Map<String, ResumePoint> positions() {
        return positions;
    }

    @Override
    public ResumePoint start(String shard) {
        return ResumePoint.atSecond(Math.max(
                1, (sinceMillis + clocks.serverNow(shard) - link.engine().now()) / 1000));
    }

    @Override
    public ResumePoint afterLoss(String shard, ResumePoint lost, OptionalLong oldestClusterTime) {
        long left = clocks.presentClusterTime(shard) - lost.clusterTime();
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
        return link.servers().replicaSets().stream()
                .filter(set -> shard.isEmpty() || set.shard.equals(shard))
                .flatMap(set -> set.oplogExtents().stream());
    }

    @Override
    public PastStream open(StreamScope scope) {
        PastStream stream = streams.computeIfAbsent(
                scope.name(), name -> new PastStream(this, scope, link.engine().clock()));
        stream.gone = false;
        return stream;
    }

    boolean isCached(StreamScope scope) {
        return extents(scope.shard()).anyMatch(MemberParser.OplogExtent::fitsCache);
    }

    /** Completes when the budget allows a read, or the read is no longer wanted. */
    Future<Void> whenAffordable(boolean cached, BooleanSupplier ended) {
        BackgroundBudget budget = link.scheduler().background();
        return link.scheduler()
                .when(
                        () -> !budgeted
                                || ended.getAsBoolean()
                                || (cached
                                        ? budget.allowsCached(BackgroundBudget.Reader.LOOK_BACK)
                                        : budget.allows(BackgroundBudget.Reader.LOOK_BACK, PastStream.BATCH_BYTES)),
                        BUDGET_WAIT_MILLIS);
    }

    void charge(long serverMillis, double coldBytes) {
        if (budgeted) {
            link.scheduler().background().charge(BackgroundBudget.Reader.LOOK_BACK, serverMillis, coldBytes);
        }
    }
}
