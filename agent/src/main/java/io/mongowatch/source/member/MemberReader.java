package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Obstacle;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.Servers;
import io.vertx.core.Future;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;

/** Reads one member's status, and now and then what changes too slowly to be read each time. */
final class MemberReader {
    private static final BsonDocument STATUS = Commands.serverStatus(
                    "shardingStatistics", "queues", "opLatencies", "transactions")
            .append("oplog", new BsonInt32(1));

    private final EngineLink engine;
    private final ServerClocks clocks;
    private final ReplicaSet set;
    private final String host;
    private final VolumeReader volumes;
    private final Cadence oplogSizeRead = Cadence.every(ofSeconds(15));
    private final Cadence limitsRead = Cadence.every(ofMinutes(10));
    private Reply oplogSize = Reply.EMPTY;
    private @Nullable Standing last;

    /** What, when it changes, breaks the run of a member's counters. */
    private record Standing(double uptimeSeconds, boolean primary) {}

    MemberReader(EngineLink engine, Servers servers, ReplicaSet set, String host) {
        this.engine = engine;
        clocks = servers.clocks();
        this.set = set;
        this.host = host;
        volumes = new VolumeReader(engine, servers);
    }

    Future<Void> read() {
        Gateway gateway = set.gateway(host, Priority.ROUTINE);
        long sent = engine.now();
        return gateway.admin(STATUS)
                .compose(status -> {
                    if (MemberParser.isPrimary(status)) {
                        clocks.heard(set.shard, sent, status);
                        set.primaryAnswered(true, sent);
                    }
                    MemberId member = identify(status);
                    noteStanding(
                            member, new Standing(MemberParser.uptimeSeconds(status), MemberParser.isPrimary(status)));
                    engine.emit(MemberParser.connections(engine.now(), member.host(), status)
                            .<Observation>map(counts -> new Connections.OfMember(member, counts))
                            .orElseGet(() -> new ReadFailure(
                                    Connections.OfMember.class,
                                    member,
                                    "it does not report its connections",
                                    Obstacle.WITHHELD)));
                    volumes.keepUp(gateway, member, status);
                    return readLimits(gateway, member)
                            .compose(done -> readOplogSize(gateway, status))
                            .onSuccess(size -> MemberParser.oplogExtent(status, size)
                                    .ifPresent(extent -> set.oplogExtent(host, extent)))
                            .map(size -> MemberParser.parse(engine.now(), member, status, size));
                })
                .onSuccess(engine::emit)
                .onFailure(failure -> noteSilence(sent))
                .onFailure(failure -> Stream.of(MemberStatus.class, Connections.OfMember.class)
                        .forEach(kind ->
                                engine.emit(MemberPoll.SPEC.failure(kind, new MemberId(set.shard, host), failure))))
                .mapEmpty();
    }

    private void noteSilence(long sentMillis) {
        if (last != null && last.primary() && set.hosts().get(0).equals(host)) {
            set.primaryAnswered(false, sentMillis);
        }
    }

    /** A standalone server is on no list of hosts, so it names itself. */
    private MemberId identify(Reply status) {
        MemberId member = new MemberId(set.shard, host.isEmpty() ? MemberParser.host(status) : host);
        if (host.isEmpty()) {
            engine.emit(new Roster(new ShardId(set.shard), Set.of(member), true));
        }
        return member;
    }

    private void noteStanding(MemberId member, Standing now) {
        Standing before = last;
        last = now;
        if (before != null && (now.uptimeSeconds() < before.uptimeSeconds() || now.primary() != before.primary())) {
            limitsRead.wake();
            volumes.restarted();
            engine.emit(new CounterReset(member, now.uptimeSeconds() < before.uptimeSeconds()));
        }
    }

    /** A failure is reported and tried again at the next poll. It does not keep the status back. */
    private Future<Void> readLimits(Gateway gateway, MemberId member) {
        if (!limitsRead.isDue(engine.now())) {
            return Future.succeededFuture();
        }
        return gateway.admin(doc("hostInfo", 1))
                .onSuccess(info -> {
                    limitsRead.rest(engine.now());
                    engine.emit(MemberParser.limits(member, info));
                })
                .onFailure(failure -> engine.emit(MemberPoll.SPEC.failure(HostLimits.class, member, failure)))
                .otherwiseEmpty()
                .mapEmpty();
    }

    private Future<Reply> readOplogSize(Gateway gateway, Reply status) {
        // A secondary's oplog matters only once it has wrapped.
        if (!MemberParser.isPrimary(status) && !MemberParser.hasTruncatedOplog(status)) {
            oplogSizeRead.wake();
            return Future.succeededFuture(Reply.EMPTY);
        }
        if (!MemberParser.hasOplog(status) || !oplogSizeRead.take(engine.now())) {
            return Future.succeededFuture(oplogSize);
        }
        return gateway.first(
                        "local",
                        Commands.storageStats(
                                "oplog.rs", doc("size", "$storageStats.size", "max", "$storageStats.maxSize")))
                .otherwise(Reply.EMPTY)
                .onSuccess(size -> oplogSize = size);
    }
}
