package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.mongo.Reply;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads one replica set's state, from its primary where it has one, and finds its hidden members. */
public final class ReplicationPoll implements Poll {
    private final SourceContext context;
    private final ReplicaSet set;
    private Reply config = Reply.EMPTY;

    public ReplicationPoll(SourceContext context, ReplicaSet set) {
        this.context = context;
        this.set = set;
    }

    @Override
    public Future<String> read() {
        return readFrom(set.hosts().iterator());
    }

    private Future<String> readFrom(Iterator<String> hosts) {
        String host = hosts.next();
        return set.gateway(host)
                .admin(doc("replSetGetStatus", 1))
                .compose(status -> {
                    String primary = status.children("members").stream()
                            .filter(ReplicationPoll::isPrimary)
                            .map(member -> member.text("name"))
                            .findFirst()
                            .orElse(host);
                    set.primary(primary);
                    return primary.equals(host)
                            ? Future.succeededFuture(status)
                            : set.gateway(primary)
                                    .admin(doc("replSetGetStatus", 1))
                                    .otherwise(status);
                })
                .compose(status -> config(host, status).map(current -> {
                    context.emit(parse(context.now(), set.shard, status, current));
                    return "";
                }))
                .recover(failure -> hosts.hasNext() && !ServerError.of(failure).isRefusal()
                        ? readFrom(hosts)
                        : Future.failedFuture(failure));
    }

    private Future<Reply> config(String host, Reply status) {
        boolean current = status.children("members").stream()
                .anyMatch(
                        member -> member.isTrue("self") && member.number("configVersion") == config.number("version"));
        Future<Reply> known = current
                ? Future.succeededFuture(config)
                : set.gateway(host).admin(doc("replSetGetConfig", 1)).map(reply -> reply.child("config"));
        return known.onSuccess(found -> {
            config = found;
            set.configure(dataBearing(found).map(member -> member.text("host")).toList());
        });
    }

    static ReplicaStatus parse(long now, String shard, Reply status, Reply config) {
        Map<String, Reply> states = status.children("members").stream()
                .collect(Collectors.toMap(member -> member.text("name"), member -> member));
        double newest = states.values().stream()
                .mapToDouble(member -> member.millis("optimeDate"))
                .filter(Double::isFinite)
                .max()
                .orElse(Double.NaN);
        List<ReplicaStatus.Member> members = new ArrayList<>();
        int votersUp = 0;
        for (Reply member : dataBearing(config).toList()) {
            Reply state = states.getOrDefault(member.text("host"), Reply.EMPTY);
            boolean up = state.number("health") == 1
                    && (isPrimary(state) || state.text("stateStr").equals("SECONDARY"));
            double lag = (newest - state.millis("optimeDate")) / 1000 - member.numberOr(0, "secondaryDelaySecs");
            members.add(new ReplicaStatus.Member(member.text("host"), up, up ? Math.max(0, lag) : Double.NaN));
            votersUp += up && member.numberOr(1, "votes") > 0 ? 1 : 0;
        }
        Reply optimes = status.child("optimes");
        return new ReplicaStatus(
                now,
                shard,
                states.values().stream().anyMatch(ReplicationPoll::isPrimary),
                votersUp >= status.numberOr(1, "writeMajorityCount"),
                Math.max(0, optimes.millis("appliedOpTime", "ts") - optimes.millis("lastCommittedOpTime", "ts")) / 1000,
                members);
    }

    private static Stream<Reply> dataBearing(Reply config) {
        return config.children("members").stream().filter(member -> !member.isTrue("arbiterOnly"));
    }

    private static boolean isPrimary(Reply member) {
        return member.text("stateStr").equals("PRIMARY");
    }
}
