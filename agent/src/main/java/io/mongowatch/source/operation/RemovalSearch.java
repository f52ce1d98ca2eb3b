package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.Removals.Means;
import io.mongowatch.model.write.Removals.Removal;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.log.LoggedRemovals;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.Servers;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Looks in the shards' logs for the deletes, expiries and drops that took a collection's documents. */
public final class RemovalSearch {
    private final EngineLink engine;
    private final Servers servers;
    private final LogReader logs;
    private final Removals.Find probe;
    private final List<Removal> found = new ArrayList<>();
    private boolean complete;

    public RemovalSearch(EngineLink engine, Servers servers, LogReader logs, Removals.Find probe) {
        this.engine = engine;
        this.servers = servers;
        this.logs = logs;
        this.probe = probe;
    }

    /** One shard's log can name the culprit while another's cannot be read. */
    public Future<Removals> run() {
        complete = !servers.shards().isEmpty();
        return Steps.inTurn(
                        servers.shards(),
                        set -> search(set)
                                .onFailure(failure -> complete = false)
                                .otherwiseEmpty())
                .map(done -> new Removals(
                        probe,
                        List.copyOf(found),
                        complete,
                        servers.clocks().serverNow(ServerClocks.ROUTER) - engine.now()));
    }

    private Future<?> search(ReplicaSet set) {
        String primary = set.hosts().get(0);
        return logs.ofMember(set, primary, Priority.URGENT).compose(log -> {
            complete &= log.reachesBackTo(probe.sinceMillis());
            LoggedRemovals logged = new LoggedRemovals(log, probe.subject(), probe.sinceMillis());
            found.addAll(logged.attributed());
            return Steps.inTurn(
                    List.of(Means.DROP, Means.DROP_DATABASE),
                    means -> addQuickDrop(logged, means, set.gateway(primary, Priority.URGENT)));
        });
    }

    /**
     * A drop that was not slow is logged with its connection alone. The application is in the line with which that
     * began or, while it is open, in the list of operations. On a shard the connection is the cluster's own.
     */
    private Future<?> addQuickDrop(LoggedRemovals logged, Means means, Gateway primary) {
        Optional<String> connection = logged.connectionOf(means);
        if (connection.isEmpty() || found.stream().anyMatch(removal -> removal.means() == means)) {
            return Future.succeededFuture();
        }
        Future<String> appName = engine.inventory().topology().isSharded()
                ? Future.succeededFuture("")
                : logged.log()
                        .applicationOf(connection.get())
                        .map(Future::succeededFuture)
                        .orElseGet(() -> applicationOf(primary, connection.get()));
        return appName.onSuccess(name -> found.add(new Removal(means, name, 0)));
    }

    private static Future<String> applicationOf(Gateway primary, String connection) {
        return primary.first(
                        "admin",
                        Commands.aggregate(
                                1,
                                doc("$currentOp", doc("allUsers", true, "idleConnections", true, "truncateOps", true)),
                                doc("$match", doc("desc", connection)),
                                doc("$project", doc("appName", 1))))
                .map(row -> row.text("appName"))
                .otherwise("");
    }
}
