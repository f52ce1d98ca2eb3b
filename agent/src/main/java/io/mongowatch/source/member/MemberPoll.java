package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads {@code serverStatus} on each member of one shard. */
public final class MemberPoll implements Poll {
    private static final long OPLOG_SIZE_MILLIS = 15_000;

    private final SourceContext context;
    private final ReplicaSet set;
    private final Map<String, Member> members = new HashMap<>();

    /** What changes too slowly to be read each time, and the last status. */
    private static final class Member {
        Reply hostInfo = Reply.EMPTY;
        Reply oplog = Reply.EMPTY;
        long oplogReadMillis;

        @Nullable
        MemberStatus last;

        @Nullable
        Future<Void> reading;
    }

    public MemberPoll(SourceContext context, ReplicaSet set) {
        this.context = context;
        this.set = set;
    }

    /** Succeeds as soon as any member answers, so that a frozen one does not hold up the rest. */
    @Override
    public Future<String> read() {
        List<String> hosts = set.hosts();
        members.keySet().retainAll(hosts);
        List<String> silent = new ArrayList<>();
        List<Future<Void>> reads = new ArrayList<>();
        for (String host : hosts) {
            Member member = members.computeIfAbsent(host, unused -> new Member());
            Future<Void> reading = member.reading;
            if (reading != null && !reading.succeeded()) {
                silent.add(host);
            }
            if (reading == null || reading.isComplete()) {
                reading = readMember(host, member);
            }
            member.reading = reading;
            reads.add(reading);
        }
        return Future.any(reads)
                .map(any -> silent.isEmpty() || hosts.size() == 1 ? "" : "no answer from " + String.join(", ", silent));
    }

    private Future<Void> readMember(String host, Member member) {
        Gateway gateway = set.gateway(host);
        long sent = context.now();
        return gateway.admin(doc(
                        "serverStatus",
                        1,
                        "oplog",
                        1,
                        "locks",
                        0,
                        "tcmalloc",
                        0,
                        "network",
                        0,
                        "shardingStatistics",
                        0,
                        "metrics",
                        doc("commands", false, "aggStageCounters", false, "operatorCounters", false)))
                .compose(status -> {
                    if (isPrimary(status)) {
                        context.clocks.heard(set.shard, sent, status);
                    }
                    MemberStatus last = member.last;
                    boolean restarted = last != null && status.number("uptime") < last.uptimeSeconds();
                    if (last != null && (restarted || last.primary() != isPrimary(status))) {
                        context.emit(new CounterReset(set.shard, last.member()));
                    }
                    Future<Reply> info = last == null || restarted
                            ? gateway.admin(doc("hostInfo", 1)).otherwise(Reply.EMPTY)
                            : Future.succeededFuture(member.hostInfo);
                    return info.onSuccess(found -> member.hostInfo = found)
                            .compose(found -> oplogSize(gateway, member, status))
                            .map(oplog -> {
                                MemberStatus parsed = MemberParser.parse(
                                        context.now(),
                                        set.shard,
                                        host.isEmpty() ? status.text("host") : host,
                                        status,
                                        member.hostInfo,
                                        oplog);
                                member.last = parsed;
                                context.emit(parsed);
                                return parsed;
                            });
                })
                .mapEmpty();
    }

    private Future<Reply> oplogSize(Gateway gateway, Member member, Reply status) {
        if (!status.has("oplog") || !isPrimary(status) || context.now() - member.oplogReadMillis < OPLOG_SIZE_MILLIS) {
            return Future.succeededFuture(member.oplog);
        }
        member.oplogReadMillis = context.now();
        return gateway.first(
                        "local",
                        Commands.aggregate(
                                "oplog.rs",
                                doc("$collStats", doc("storageStats", doc())),
                                doc("$project", doc("size", "$storageStats.size", "max", "$storageStats.maxSize"))))
                .otherwise(Reply.EMPTY)
                .onSuccess(size -> member.oplog = size);
    }

    static boolean isPrimary(Reply status) {
        return !status.has("repl") || status.isTrue("repl", "isWritablePrimary");
    }
}
