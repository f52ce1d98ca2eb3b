package io.mongowatch.source.write.oplog;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Identity;
import io.mongowatch.model.Subject;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.cluster.Privileges;
import io.mongowatch.parse.write.LoginTable;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.mongowatch.source.operation.AdminQuery;
import io.vertx.core.Future;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Names the logins in the oplog from the sessions and connections of the agent's router. */
final class LoginNames {
    private static final AdminQuery CONNECTIONS = new AdminQuery("""
            {$currentOp: {allUsers: true, idleConnections: true, localOps: true}}, {$unwind: "$effectiveUsers"},
            {$group: {_id: {user: {$concat: ["$effectiveUsers.user", "@", "$effectiveUsers.db"]}, app: "$appName"}}},
            {$limit: %s}""".formatted(LoginTable.MAX_LOGINS));
    private static final AdminQuery SESSIONS = new AdminQuery("""
            {$listLocalSessions: {allUsers: true}}, {$group: {_id: "$user.name"}},
            {$limit: %s}""".formatted(LoginTable.MAX_LOGINS));

    private final EngineLink engine;
    private final Servers servers;
    private final LoginTable logins = new LoginTable(Identity.APP_NAME);
    private final Set<Long> sought = Collections.newSetFromMap(new BoundedMap<>(LoginTable.MAX_LOGINS));
    private final Cadence atMost = Cadence.every(ofSeconds(5));
    private final Cadence atLeast = Cadence.every(ofMinutes(5));

    LoginNames(EngineLink engine, Servers servers) {
        this.engine = engine;
        this.servers = servers;
    }

    /** Asks the router soon after a new login has written, and otherwise now and then. */
    void keepUp() {
        long now = engine.now();
        if (servers.privileges().map(Privileges::unrestricted).orElse(true) || !atMost.isDue(now)) {
            return;
        }
        List<TopShapes.Use> caught = engine.inventory()
                .last(TopShapes.class, Subject.CLUSTER)
                .map(TopShapes::uses)
                .orElse(List.of());
        boolean learned = false;
        for (TopShapes.Use use : caught) {
            learned |= logins.note(use.user(), use.appName());
        }
        if (sought.addAll(engine.inventory().writers().logins()) || atLeast.isDue(now)) {
            atMost.rest(now);
            atLeast.rest(now);
            Gateway router = servers.router(Priority.ROUTINE);
            Future.join(CONNECTIONS.each(router, logins::takeConnection), SESSIONS.each(router, logins::takeSession))
                    .onComplete(done -> engine.emit(logins.known()));
        } else if (learned) {
            engine.emit(logins.known());
        }
    }
}
