package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.member.SetStatus;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Iterator;
import java.util.Optional;

/** Reads one replica set's state, from its primary where it has one, and finds its hidden members. */
public final class ReplicationPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("replication")
            .offers(ReplicaStatus.class)
            .offers(Leadership.class)
            .needs(Grant.Resource.CLUSTER, "replSetGetStatus", "replSetGetConfig")
            .uses(Grant.Resource.CLUSTER, "inprog", "serverStatus")
            .onlyWithAnOplog()
            .easedWhenQuiet()
            .polledOnEachShard(ofSeconds(5));

    private final EngineLink engine;
    private final ReplicaSet set;
    private final StrayCursors strays;
    private final CommitWatch commits;
    private Reply config = Reply.EMPTY;

    public ReplicationPoll(EngineLink engine, ReplicaSet set, StrayCursors strays) {
        this.engine = engine;
        this.set = set;
        this.strays = strays;
        commits = new CommitWatch(set);
    }

    @Override
    public Future<String> read() {
        return readFrom(set.hosts().iterator());
    }

    private Future<String> readFrom(Iterator<String> hosts) {
        String host = hosts.next();
        return ask(host, "replSetGetStatus")
                .compose(status -> readConfig(host, status).map(current -> parse(status)))
                .compose(status -> preferPrimary(host, status))
                .compose(this::publish)
                .recover(failure -> hosts.hasNext() && !ServerError.of(failure).isRefusal()
                        ? readFrom(hosts)
                        : Future.failedFuture(failure));
    }

    private Future<Reply> ask(String host, String command) {
        return set.gateway(host, Priority.ROUTINE).admin(doc(command, 1));
    }

    private SetStatus parse(Reply status) {
        return new SetStatus(status, config, set.seeds());
    }

    private Future<Reply> readConfig(String host, Reply status) {
        return SetStatus.isCurrent(config, status)
                ? Future.succeededFuture(config)
                : ask(host, "replSetGetConfig").onSuccess(found -> config = found);
    }

    private Future<SetStatus> preferPrimary(String host, SetStatus status) {
        set.configure(status.members().stream().map(SetStatus.Member::name).toList());
        String primary = status.primary().orElse(host);
        String before = set.hosts().get(0);
        set.primary(primary);
        if (!before.equals(primary) && !engine.topology().isSharded()) {
            strays.closeLater(set, before);
        }
        return primary.equals(host)
                ? Future.succeededFuture(status)
                : ask(primary, "replSetGetStatus").map(this::parse).otherwise(status);
    }

    private Future<String> publish(SetStatus status) {
        long now = engine.now();
        ShardId shard = new ShardId(set.shard);
        set.secondaries(status.members().stream()
                .filter(member -> !member.delayed() && !status.primary().equals(Optional.of(member.name())))
                .flatMap(member -> member.state().lagSeconds().stream()
                        .mapToObj(lag -> new ReplicaSet.Secondary(member.name(), lag, member.tags())))
                .toList());
        status.leadership(now, shard).ifPresent(engine::emit);
        return commits.follow(now, status)
                .map(status.replicaStatus(now, shard)::with)
                .onSuccess(engine::emit)
                .map("");
    }
}
