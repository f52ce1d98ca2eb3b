package io.mongowatch.source.write.oplog;

import static io.mongowatch.model.Unit.KIB;
import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.SourceHealth;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.Grant;
import io.mongowatch.source.RunningSource;
import io.mongowatch.source.Servers;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.write.FeedConsumer;
import io.mongowatch.source.write.FeedLink;
import io.mongowatch.source.write.FeedStream;
import io.mongowatch.source.write.Feeds;
import io.mongowatch.source.write.StreamScope;
import io.mongowatch.source.write.WriteFeed;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Consumer;

/** Keeps one reader on each shard's oplog. */
public final class OplogFeed extends WriteFeed {
    /** What it needs on each shard, or on a replica set. */
    public static final Grant MEMBER_GRANT = new Grant(Grant.Resource.OPLOG, List.of("find"));

    /** What it needs to name a writer who is no longer connected. */
    public static final Grant CLUSTER_GRANT = new Grant(Grant.Resource.CLUSTER, List.of("listSessions"));

    private final Consumer<String> onRefusal;
    private final LoginNames logins;

    /** @param onRefusal is told why a shard's oplog cannot be read by this agent */
    public OplogFeed(FeedLink link, FeedConsumer consumer, Consumer<String> onRefusal) {
        super(link, consumer);
        this.onRefusal = onRefusal;
        logins = new LoginNames(link.engine(), link.servers());
    }

    /** Succeeds if every shard's oplog can be read. */
    public static Future<Void> check(Servers servers) {
        return Steps.inTurn(
                servers.shards(),
                set -> set.primary(Priority.ROUTINE).first(OplogQueries.DATABASE, OplogQueries.oldest()));
    }

    @Override
    public void reconcile() {
        List<ReplicaSet> sets = link.servers().shards();
        if (sets.isEmpty() && streams() == 0) {
            refused("the shards are not known");
            return;
        }
        if (consumer.isLive()) {
            logins.keepUp();
        }
        consumer.take(SourceHealth.lasting(Feeds.SPEC.name(), "", SourceHealth.State.GONE, ""));
        follow(sets.stream().map(set -> new StreamScope("", set.shard, false)).toList());
    }

    @Override
    protected RunningSource read(FeedStream stream) {
        return new OplogReader(
                link,
                this,
                stream,
                link.servers().replicaSet(stream.scope.shard()).orElseThrow());
    }

    /**
     * The memory for what is made of one reply. The batches of all shards take a third of the memory for replies, and
     * the open transactions as much again.
     */
    long maxBatchBytes() {
        return Math.max(128 * KIB, Math.min(4 * MIB, consumer.replyBytes() / 3 / Math.max(1, streams())));
    }

    void refused(String why) {
        onRefusal.accept(why);
    }
}
