package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Observation;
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
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/** Reads one member's status, and now and then what changes too slowly to be read each time. */
final class MemberReader {
    private static final long OPLOG_SIZE_MILLIS = 15_000;
    private static final long HOST_INFO_MILLIS = 600_000;
    private static final BsonDocument STATUS = BsonDocument.parse("""
            {serverStatus: 1, oplog: 1, locks: 0, tcmalloc: 0, network: 0, shardingStatistics: 0,
              metrics: {commands: false, aggStageCounters: false, operatorCounters: false}}""");

    private final SourceContext context;
    private final ReplicaSet set;
    private final String host;
    private final VolumeReader volumes;
    private Reply oplogSize = Reply.EMPTY;
    private long oplogDueMillis;
    private long hostInfoDueMillis;
    private @Nullable Standing last;

    /** What, when it changes, breaks the run of a member's counters. */
    private record Standing(double uptimeSeconds, boolean primary) {}

    MemberReader(SourceContext context, ReplicaSet set, String host) {
        this.context = context;
        this.set = set;
        this.host = host;
        volumes = new VolumeReader(context);
    }

    Future<Void> read() {
        Gateway gateway = set.gateway(host);
        long sent = context.now();
        return gateway.admin(STATUS.clone())
                .compose(status -> {
                    if (MemberParser.isPrimary(status)) {
                        context.clocks.heard(set.shard, sent, status);
                        set.primaryAnswered(true, sent);
                    }
                    MemberId member = identify(status);
                    noteStanding(member, new Standing(status.number("uptime"), MemberParser.isPrimary(status)));
                    context.emit(ConnectionCounts.parse(context.now(), member.host(), status)
                            .<Observation>map(counts -> new Connections.OfMember(member, counts))
                            .orElseGet(() -> new ReadFailure(
                                    Connections.OfMember.class, member, "it does not report its connections")));
                    volumes.keepUp(gateway, member, status);
                    return readLimits(gateway, member)
                            .compose(done -> readOplogSize(gateway, status))
                            .onSuccess(size -> noteOplog(status, size))
                            .map(size -> MemberParser.parse(context.now(), member, status, size));
                })
                .onSuccess(context::emit)
                .onFailure(failure -> noteSilence(sent))
                .onFailure(failure -> Stream.of(MemberStatus.class, Connections.OfMember.class)
                        .forEach(kind -> context.emit(
                                new ReadFailure(kind, new MemberId(set.shard, host), MemberPoll.SPEC.reason(failure)))))
                .mapEmpty();
    }

    private void noteOplog(Reply status, Reply size) {
        if (status.value("oplog", "earliestOptime") instanceof BsonTimestamp oldest) {
            double cacheBytes = status.numberOr(0, "wiredTiger", "cache", "maximum bytes configured");
            set.oplogExtent(
                    host,
                    new ReplicaSet.OplogExtent(oldest.getValue(), size.numberOr(cacheBytes, "size") < cacheBytes / 2));
        }
    }

    private void noteSilence(long sentMillis) {
        if (last != null && last.primary() && set.hosts().get(0).equals(host)) {
            set.primaryAnswered(false, sentMillis);
        }
    }

    /** A standalone server is on no list of hosts, so it names itself. */
    private MemberId identify(Reply status) {
        MemberId member = new MemberId(set.shard, host.isEmpty() ? status.text("host") : host);
        if (host.isEmpty()) {
            context.emit(new Roster(new ShardId(set.shard), Set.of(member), true));
        }
        return member;
    }

    private void noteStanding(MemberId member, Standing now) {
        Standing before = last;
        last = now;
        if (before != null && (now.uptimeSeconds() < before.uptimeSeconds() || now.primary() != before.primary())) {
            hostInfoDueMillis = 0;
            volumes.restarted();
            context.emit(new CounterReset(member, now.uptimeSeconds() < before.uptimeSeconds()));
        }
    }

    /** A failure is reported and tried again at the next poll. It does not keep the status back. */
    private Future<Void> readLimits(Gateway gateway, MemberId member) {
        if (context.now() < hostInfoDueMillis) {
            return Future.succeededFuture();
        }
        return gateway.admin(doc("hostInfo", 1))
                .onSuccess(info -> {
                    hostInfoDueMillis = context.now() + HOST_INFO_MILLIS;
                    context.emit(MemberParser.limits(member, info));
                })
                .onFailure(failure ->
                        context.emit(new ReadFailure(HostLimits.class, member, MemberPoll.SPEC.reason(failure))))
                .otherwiseEmpty()
                .mapEmpty();
    }

    private Future<Reply> readOplogSize(Gateway gateway, Reply status) {
        // A secondary's oplog matters only once it has wrapped.
        if (!MemberParser.isPrimary(status) && status.numberOr(0, "oplogTruncation", "truncateCount") == 0) {
            oplogDueMillis = 0;
            return Future.succeededFuture(Reply.EMPTY);
        }
        if (!status.has("oplog") || context.now() < oplogDueMillis) {
            return Future.succeededFuture(oplogSize);
        }
        oplogDueMillis = context.now() + OPLOG_SIZE_MILLIS;
        return gateway.first(
                        "local",
                        Commands.aggregate(
                                "oplog.rs",
                                doc("$collStats", doc("storageStats", doc())),
                                doc("$project", doc("size", "$storageStats.size", "max", "$storageStats.maxSize"))))
                .otherwise(Reply.EMPTY)
                .onSuccess(size -> oplogSize = size);
    }
}
