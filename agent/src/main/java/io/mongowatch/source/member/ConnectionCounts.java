package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.member.Connections;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.Optional;
import java.util.stream.Collectors;
import org.bson.BsonDocument;

/** Reads how many connections a server has, and whose they are. */
final class ConnectionCounts {
    private static final BsonDocument BY_APPLICATION = BsonDocument.parse("""
            {$group: {_id: {$ifNull: ["$appName", ""]}, connections: {$sum: 1}}}""");
    private static final int MAX_APPLICATIONS = 5;

    private ConnectionCounts() {}

    /** Empty if the status has no such section. */
    static Optional<Connections> parse(long now, String host, Reply status) {
        Reply counts = status.child("connections");
        return counts.sum("current", "available").stream()
                .filter(limit -> limit > 0)
                .mapToObj(limit ->
                        new Connections(now, host, counts.number("current"), limit, counts.optional("rejected")))
                .findFirst();
    }

    static Future<Answer.ConnectionOwners> owners(SourceContext context, Probe.CountConnections probe) {
        return gateway(context, probe.subject())
                .list(
                        "admin",
                        Commands.aggregate(
                                1,
                                doc(
                                        "$currentOp",
                                        doc(
                                                "allUsers",
                                                true,
                                                "idleConnections",
                                                true,
                                                "idleSessions",
                                                false,
                                                "localOps",
                                                true)),
                                doc("$match", doc("connectionId", doc("$exists", true))),
                                BY_APPLICATION,
                                doc("$sort", doc("connections", -1)),
                                doc("$limit", MAX_APPLICATIONS)))
                .map(rows -> new Answer.ConnectionOwners(
                        probe.subject(),
                        rows.stream()
                                .collect(Collectors.toMap(
                                        row -> row.text("_id"), row -> row.number("connections"), Double::sum))));
    }

    /** A full server takes no new connection, so this must be the gateway that the polls keep open. */
    private static Gateway gateway(SourceContext context, Subject server) {
        ReplicaSet set = context.replicaSets.get(server.shard());
        return server instanceof MemberId member && set != null && set.hosts().contains(member.host())
                ? set.gateway(member.host())
                : context.router();
    }
}
