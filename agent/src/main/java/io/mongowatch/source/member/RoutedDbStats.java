package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Topology;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;

/** A database's statistics through mongos. One reply holds every shard's primary, so their readers share it. */
final class RoutedDbStats {
    private static final long SHARED_MILLIS = 15_000;

    private final Map<String, Asked> recent = new HashMap<>();

    private record Asked(long atMillis, Future<Reply> reply) {}

    static Future<Reply> of(SourceContext context, Topology.Shard shard, String database) {
        Map<String, Asked> recent = context.inventory.ledger(RoutedDbStats.class, RoutedDbStats::new).recent;
        recent.values().removeIf(asked -> context.now() - asked.atMillis() > SHARED_MILLIS);
        return recent.computeIfAbsent(
                        database,
                        unused -> new Asked(context.now(), context.router().run(database, doc("dbStats", 1))))
                .reply()
                .map(reply -> DiskPoll.partOf(shard, reply.child("raw")));
    }
}
