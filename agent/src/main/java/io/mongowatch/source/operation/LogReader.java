package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.log.ServerLog;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.Servers;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;

/** Fetches a server's log, which costs one query and brings all of its last thousand lines. */
public final class LogReader {
    private final EngineLink engine;
    private final Servers servers;

    public LogReader(EngineLink engine, Servers servers) {
        this.engine = engine;
        this.servers = servers;
    }

    Future<ServerLog> ofRouter() {
        return fetch(servers.router(Priority.ROUTINE), ServerClocks.ROUTER);
    }

    Future<ServerLog> ofMember(ReplicaSet set, String host, Priority priority) {
        return fetch(set.gateway(host, priority), set.shard);
    }

    private Future<ServerLog> fetch(Gateway server, String shard) {
        return server.admin(doc("getLog", "global"))
                .map(reply -> ServerLog.of(reply, servers.clocks().serverNow(shard) - engine.now()));
    }
}
