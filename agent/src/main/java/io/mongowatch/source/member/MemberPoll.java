package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Answer;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.HostLimits;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.member.Volumes;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonDocument;

/** Reads each member of one shard. */
public final class MemberPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("members")
            .offers(MemberStatus.class)
            .offers(HostLimits.class)
            .offers(Volumes.class)
            .offers(Roster.class)
            .offers(CounterReset.class)
            .offers(Connections.OfMember.class)
            .answers(Probe.CountConnections.class, Answer.ConnectionOwners.class)
            .needs(Grant.Resource.CLUSTER, "serverStatus", "hostInfo")
            .uses(Grant.Resource.CLUSTER, "inprog")
            .uses(Grant.Resource.OPLOG, "collStats")
            .uses(Grant.Resource.DATABASES, "dbStats")
            .uses(Grant.Resource.LOCAL, "dbStats")
            .easedWhenQuiet()
            .polledOnEachShard(ofSeconds(5));

    private static final BsonDocument CONNECTIONS =
            BsonDocument.parse("{allUsers: true, idleConnections: true, idleSessions: false, localOps: true}");
    private static final BsonDocument BY_APPLICATION =
            BsonDocument.parse("{$group: {_id: {$ifNull: ['$appName', '']}, connections: {$sum: 1}}}");
    private static final int MAX_APPLICATIONS = 5;

    private final EngineLink engine;
    private final Servers servers;
    private final ReplicaSet set;
    private final Map<String, MemberReader> readers = new HashMap<>();
    private final Map<String, Future<Void>> reads = new HashMap<>();

    public MemberPoll(EngineLink engine, Servers servers, ReplicaSet set) {
        this.engine = engine;
        this.servers = servers;
        this.set = set;
    }

    /** Finds whose a server's connections are. A full server takes no new one, so this uses the polls' own. */
    public static Future<Answer.ConnectionOwners> owners(Servers servers, Subject server) {
        Gateway gateway = servers.replicaSet(server.shard())
                .flatMap(set -> server instanceof MemberId member && set.hosts().contains(member.host())
                        ? Optional.of(set.gateway(member.host(), Priority.ROUTINE))
                        : Optional.empty())
                .orElseGet(() -> servers.router(Priority.ROUTINE));
        return gateway.operations(
                        CONNECTIONS,
                        doc("$match", doc("connectionId", doc("$exists", true))),
                        BY_APPLICATION,
                        doc("$sort", doc("connections", -1)),
                        doc("$limit", MAX_APPLICATIONS))
                .map(rows -> MemberParser.owners(server, rows));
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
                        readers.computeIfAbsent(host, unused -> new MemberReader(engine, servers, set, host))
                                .read());
            }
        }
        return Future.any(List.copyOf(reads.values()))
                .map(any -> silent.isEmpty() || hosts.size() == 1 ? "" : "no answer from " + String.join(", ", silent));
    }
}
