package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads one replica set's state, from its primary where it has one, and finds its hidden members. */
public final class ReplicationPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("replication")
            .offers(ReplicaStatus.class)
            .offers(Leadership.class)
            .needs(Grant.Resource.CLUSTER, "replSetGetStatus", "replSetGetConfig")
            .uses(Grant.Resource.CLUSTER, "inprog", "serverStatus")
            .onlyWithAnOplog()
            .easedWhenQuiet()
            .polledOnEachShard(ofSeconds(5), ReplicationPoll::new);

    private static final Pattern TIMED_OUT = Pattern.compile("(?i)timed out|time ?limit");

    private final SourceContext context;
    private final ReplicaSet set;
    private final CommitWatch commits;
    private Reply config = Reply.EMPTY;

    ReplicationPoll(SourceContext context, ReplicaSet set) {
        this.context = context;
        this.set = set;
        commits = new CommitWatch(set);
    }

    @Override
    public Future<String> read() {
        return readFrom(set.hosts().iterator());
    }

    private Future<String> readFrom(Iterator<String> hosts) {
        String host = hosts.next();
        return readStatus(host)
                .compose(status -> config(host, status).compose(found -> {
                    Horizon horizon = new Horizon(found, set.seeds());
                    Reply current = horizon.translate(found);
                    set.configure(dataBearing(current)
                            .map(member -> member.text("host"))
                            .toList());
                    return fromPrimary(host, horizon.translate(status))
                            .map(horizon::translate)
                            .compose(best -> publish(best, current));
                }))
                .recover(failure -> hosts.hasNext() && !ServerError.of(failure).isRefusal()
                        ? readFrom(hosts)
                        : Future.failedFuture(failure));
    }

    private Future<Reply> readStatus(String host) {
        return set.gateway(host).admin(doc("replSetGetStatus", 1));
    }

    private Future<Reply> fromPrimary(String host, Reply status) {
        String primary = status.children("members").stream()
                .filter(ReplicationPoll::isPrimary)
                .map(member -> member.text("name"))
                .findFirst()
                .orElse(host);
        String before = set.hosts().get(0);
        set.primary(primary);
        if (!before.equals(primary) && !context.inventory.topology().isSharded()) {
            context.timers.after(2 * StrayCursors.IDLE_MILLIS, () -> StrayCursors.close(context, set.gateway(before)));
        }
        return primary.equals(host)
                ? Future.succeededFuture(status)
                : readStatus(primary).otherwise(status);
    }

    private Future<String> publish(Reply status, Reply current) {
        ReplicaStatus parsed = parse(context.now(), set.shard, status, current);
        set.secondaries(secondaries(parsed, status, current));
        noteLeadership(status);
        return commits.follow(parsed, status, current)
                .onSuccess(stall -> context.emit(parsed.with(stall)))
                .map("");
    }

    /** Only the primary knows why it was elected, so during an election the last reading stands. */
    private void noteLeadership(Reply status) {
        status.children("members").stream()
                .filter(member -> member.isTrue("self") && isPrimary(member) && status.has("term"))
                .forEach(primary -> context.emit(new Leadership(
                        context.now(),
                        new ShardId(set.shard),
                        (long) status.number("term"),
                        primary.text("name"),
                        status.text("electionCandidateMetrics", "lastElectionReason"))));
    }

    private Future<Reply> config(String host, Reply status) {
        boolean current = status.children("members").stream()
                .anyMatch(member -> member.isTrue("self")
                        && config.has("version")
                        && member.optional("configVersion").equals(config.optional("version")));
        Future<Reply> known = current
                ? Future.succeededFuture(config)
                : set.gateway(host).admin(doc("replSetGetConfig", 1)).map(reply -> reply.child("config"));
        return known.onSuccess(found -> config = found);
    }

    static ReplicaStatus parse(long now, String shard, Reply status, Reply config) {
        Map<String, Reply> states = status.children("members").stream()
                .collect(Collectors.toMap(member -> member.text("name"), member -> member));
        long newest = states.values().stream()
                .filter(member -> member.has("optimeDate"))
                .mapToLong(member -> member.millis("optimeDate"))
                .max()
                .orElse(0);
        List<ReplicaStatus.Member> members = new ArrayList<>();
        int votersUp = 0;
        for (Reply member : dataBearing(config).toList()) {
            Reply state = states.getOrDefault(member.text("host"), Reply.EMPTY);
            boolean up = state.numberOr(0, "health") == 1
                    && (isPrimary(state) || state.text("stateStr").equals("SECONDARY"));
            OptionalDouble lag = up && state.has("optimeDate")
                    ? OptionalDouble.of(Math.max(
                            0,
                            (newest - state.millis("optimeDate")) / 1000.0 - member.numberOr(0, "secondaryDelaySecs")))
                    : OptionalDouble.empty();
            members.add(new ReplicaStatus.Member(member.text("host"), up, lag, isSilent(state)));
            // A member in maintenance mode serves no reads, but still replicates and acknowledges writes.
            boolean acknowledges = up || state.text("stateStr").equals("RECOVERING");
            votersUp += acknowledges && member.numberOr(1, "votes") > 0 ? 1 : 0;
        }

        return new ReplicaStatus(
                now,
                new ShardId(shard),
                states.values().stream().anyMatch(ReplicationPoll::isPrimary),
                votersUp >= status.numberOr(1, "writeMajorityCount"),
                commitLag(status.child("optimes")),
                members);
    }

    private static List<ReplicaSet.Secondary> secondaries(ReplicaStatus parsed, Reply status, Reply config) {
        Set<String> names = status.children("members").stream()
                .filter(member -> !isPrimary(member))
                .map(member -> member.text("name"))
                .collect(Collectors.toSet());
        Map<String, Reply> tags = dataBearing(config)
                .filter(member -> member.numberOr(0, "secondaryDelaySecs") == 0)
                .collect(Collectors.toMap(member -> member.text("host"), member -> member.child("tags")));
        return parsed.members().stream()
                .filter(member -> member.lagSeconds().isPresent()
                        && names.contains(member.name())
                        && tags.containsKey(member.name()))
                .map(member -> new ReplicaSet.Secondary(
                        member.name(),
                        member.lagSeconds().getAsDouble(),
                        texts(requireNonNull(tags.get(member.name())))))
                .toList();
    }

    private static Map<String, String> texts(Reply tags) {
        return tags.bson().keySet().stream().collect(Collectors.toMap(name -> name, tags::text));
    }

    private static OptionalDouble commitLag(Reply optimes) {
        return optimes.has("appliedOpTime", "ts") && optimes.has("lastCommittedOpTime", "ts")
                ? OptionalDouble.of(
                        Math.max(0, optimes.millis("appliedOpTime", "ts") - optimes.millis("lastCommittedOpTime", "ts"))
                                / 1000.0)
                : OptionalDouble.empty();
    }

    /** The status gives the reason for a failed heartbeat only in words. A dead process refuses at once. */
    private static boolean isSilent(Reply member) {
        return member.numberOr(1, "health") == 0
                && TIMED_OUT.matcher(member.text("lastHeartbeatMessage")).find();
    }

    private static Stream<Reply> dataBearing(Reply config) {
        return config.children("members").stream().filter(member -> !member.isTrue("arbiterOnly"));
    }

    private static boolean isPrimary(Reply member) {
        return member.text("stateStr").equals("PRIMARY");
    }
}
