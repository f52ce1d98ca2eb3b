package io.mongowatch.source.write.oplog;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.SourceHealth;
import io.mongowatch.source.Grant;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.Feeds;
import io.mongowatch.source.write.SavedPositions;
import io.mongowatch.source.write.StreamScope;
import io.mongowatch.source.write.WriteFeed;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Keeps one reader on each shard's oplog. */
public final class OplogFeed implements WriteFeed {
    /** What it needs on each shard, or on a replica set. */
    public static final Grant MEMBER_GRANT = new Grant(Grant.Resource.OPLOG, List.of("find"));

    /** What it needs to name a writer who is no longer connected. */
    public static final Grant CLUSTER_GRANT = new Grant(Grant.Resource.CLUSTER, List.of("listSessions"));

    /** The batches of all shards together may take this part of the heap, and the open transactions as much again. */
    private static final int HEAP_DIVISOR = 24;

    private final SourceContext context;
    private final FeedConsumer consumer;
    private final Consumer<String> onRefusal;
    private final LoginNames logins;
    private final Map<String, OplogReader> readers = new HashMap<>();

    /** @param onRefusal is told why a shard's oplog cannot be read by this agent */
    public OplogFeed(SourceContext context, FeedConsumer consumer, Consumer<String> onRefusal) {
        this.context = context;
        this.consumer = consumer;
        this.onRefusal = onRefusal;
        logins = new LoginNames(context);
    }

    /** Succeeds if every shard's oplog can be read. */
    public static Future<Void> check(SourceContext context) {
        return SourceContext.inTurn(
                context.shards(), set -> set.primaryGateway().first(OplogQueries.DATABASE, OplogQueries.oldest()));
    }

    @Override
    public void reconcile() {
        List<ReplicaSet> sets = context.shards();
        if (sets.isEmpty() && readers.isEmpty()) {
            refused("the shards are not known");
            return;
        }
        if (consumer.isLive()) {
            logins.keepUp();
        }
        Set<String> wanted = sets.stream().map(set -> set.shard).collect(Collectors.toSet());
        if (readers.keySet().equals(wanted)) {
            return;
        }
        List.copyOf(readers.keySet()).stream()
                .filter(shard -> !wanted.contains(shard))
                .forEach(shard -> requireNonNull(readers.remove(shard)).stop());
        consumer.take(StreamScope.FEED, SourceHealth.lasting(Feeds.SPEC.name(), "", SourceHealth.State.GONE, ""));
        SavedPositions.carryOver(consumer, wanted.stream().map(OplogFeed::scope).toList());
        sets.forEach(set -> readers.computeIfAbsent(
                set.shard, shard -> new OplogReader(context, set, scope(shard), this, consumer)));
    }

    private static StreamScope scope(String shard) {
        return new StreamScope("", shard, false);
    }

    @Override
    public Future<Void> stop() {
        return Future.join(readers.values().stream().map(OplogReader::stop).toList())
                .mapEmpty();
    }

    /** The memory for what is made of one reply. */
    long maxBatchBytes() {
        return Math.max(128 * KIB, Math.min(4 * MIB, context.heapBytes / HEAP_DIVISOR / Math.max(1, readers.size())));
    }

    void refused(String why) {
        onRefusal.accept(why);
    }
}
