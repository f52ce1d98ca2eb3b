package io.mongowatch.source.member;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Probe;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.member.Volumes;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads each member of one shard. */
public final class MemberPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("members")
            .offers(MemberStatus.class)
            .offers(HostLimits.class)
            .offers(Volumes.class)
            .offers(Roster.class)
            .offers(CounterReset.class)
            .offers(Connections.OfMember.class)
            .answers(Probe.CountConnections.class, Answer.ConnectionOwners.class, ConnectionCounts::owners)
            .needs(Grant.Resource.CLUSTER, "serverStatus", "hostInfo")
            .uses(Grant.Resource.CLUSTER, "inprog")
            .uses(Grant.Resource.OPLOG, "collStats")
            .uses(Grant.Resource.DATABASES, "dbStats")
            .uses(Grant.Resource.LOCAL, "dbStats")
            .easedWhenQuiet()
            .polledOnEachShard(ofSeconds(5), MemberPoll::new);

    private final SourceContext context;
    private final ReplicaSet set;
    private final Map<String, MemberReader> readers = new HashMap<>();
    private final Map<String, Future<Void>> reads = new HashMap<>();

    MemberPoll(SourceContext context, ReplicaSet set) {
        this.context = context;
        this.set = set;
    }

    /** Succeeds as soon as any member answers, so that a frozen one does not hold up the rest. */
    @Override
    public Future<String> read() {
        List<String> hosts = set.hosts();
        set.announce();
        readers.keySet().retainAll(hosts);
        reads.keySet().retainAll(hosts);
        List<String> silent = hosts.stream()
                .filter(host ->
                        !reads.getOrDefault(host, Future.succeededFuture()).succeeded())
                .toList();
        for (String host : hosts) {
            if (reads.getOrDefault(host, Future.succeededFuture()).isComplete()) {
                reads.put(
                        host,
                        readers.computeIfAbsent(host, unused -> new MemberReader(context, set, host))
                                .read());
            }
        }
        return Future.any(List.copyOf(reads.values()))
                .map(any -> silent.isEmpty() || hosts.size() == 1 ? "" : "no answer from " + String.join(", ", silent));
    }
}
