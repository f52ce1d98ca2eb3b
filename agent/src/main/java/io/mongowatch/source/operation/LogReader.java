package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.log.ServerLog;
import io.vertx.core.Future;

/** Fetches a server's log. */
final class LogReader {
    private LogReader() {}

    static Future<ServerLog> read(Gateway server) {
        return server.admin(doc("getLog", "global")).map(ServerLog::of);
    }
}
