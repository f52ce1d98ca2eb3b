package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Removals;
import io.mongowatch.model.write.Removals.Means;
import io.mongowatch.model.write.Removals.Removal;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.log.ServerLog;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Looks in the shards' logs for the deletes, expiries and drops that took a collection's documents. */
final class RemovalSearch {
    private static final int EXPIRED = 5479200;
    private static final int DROP = 518070;
    private static final int DROP_WITH_DATABASE = 20338;
    private static final int CLIENT_METADATA = 51800;

    private final SourceContext context;
    private final Removals.Find probe;
    private final List<Removal> found = new ArrayList<>();
    private boolean complete;

    private RemovalSearch(SourceContext context, Removals.Find probe) {
        this.context = context;
        this.probe = probe;
    }

    static Future<Removals> run(SourceContext context, Removals.Find probe) {
        return new RemovalSearch(context, probe).run();
    }

    /** One shard's log can name the culprit while another's cannot be read. */
    private Future<Removals> run() {
        complete = !context.shards().isEmpty();
        return SourceContext.inTurn(
                        context.shards(),
                        set -> search(set)
                                .onFailure(failure -> complete = false)
                                .otherwiseEmpty())
                .map(done -> new Removals(
                        probe, List.copyOf(found), complete, context.clocks.serverNow("") - context.now()));
    }

    private Future<?> search(ReplicaSet set) {
        Gateway primary = set.primaryGateway().urgently();
        return LogReader.read(primary).compose(log -> {
            long since = probe.sinceMillis() + context.clocks.serverNow(set.shard) - context.now();
            complete &= log.reachesBackTo(since);
            log.slowOperationsWith("ndeleted")
                    .filter(line -> line.millis("t") >= since && concerns(line.text("attr", "ns")))
                    .map(line -> line.child("attr"))
                    .filter(attr -> attr.text("type").equals("remove"))
                    .forEach(attr ->
                            found.add(new Removal(Means.DELETE, attr.text("appName"), attr.numberOr(0, "ndeleted"))));
            about(log, EXPIRED, since)
                    .forEach(line -> found.add(new Removal(Means.EXPIRY, "", line.numberOr(0, "attr", "numDeleted"))));
            Stream.of("drop", "_shardsvrDropCollection", "dropDatabase", "_shardsvrDropDatabase")
                    .forEach(command -> log.slowOperationsWith(command)
                            .filter(line -> line.millis("t") >= since)
                            .forEach(line ->
                                    slowDrop(line.child("attr"), command).ifPresent(found::add)));
            return quickDrop(primary, log, DROP, Means.DROP, since)
                    .compose(done -> quickDrop(primary, log, DROP_WITH_DATABASE, Means.DROP_DATABASE, since));
        });
    }

    private boolean concerns(String namespace) {
        return Namespace.parse(namespace).equals(probe.subject());
    }

    private Stream<Reply> about(ServerLog log, int id, long serverMillis) {
        return log.withId(id)
                .filter(line -> line.millis("t") >= serverMillis && concerns(line.text("attr", "namespace")));
    }

    private Optional<Removal> slowDrop(Reply attr, String command) {
        boolean database = command.endsWith("Database");
        boolean fits = attr.has("command", command)
                && !attr.has("errName")
                && Namespace.parse(attr.text("ns"))
                        .database()
                        .equals(probe.subject().database())
                && (database
                        || attr.text("command", command).equals(probe.subject().collection()));
        return fits
                ? Optional.of(new Removal(database ? Means.DROP_DATABASE : Means.DROP, attr.text("appName"), 0))
                : Optional.empty();
    }

    /**
     * A drop is seldom slow, but it always logs its connection. The application of that is in the line with which the
     * connection began or, while it is open, in the list of operations. On a shard the connection is the cluster's own.
     */
    private Future<?> quickDrop(Gateway primary, ServerLog log, int id, Means means, long serverMillis) {
        Optional<String> connection =
                about(log, id, serverMillis).map(line -> line.text("ctx")).findFirst();
        if (connection.isEmpty() || found.stream().anyMatch(removal -> removal.means() == means)) {
            return Future.succeededFuture();
        }
        Future<String> appName = context.inventory.topology().isSharded()
                ? Future.succeededFuture("")
                : log.withId(CLIENT_METADATA)
                        .filter(line -> line.text("ctx").equals(connection.get()))
                        .findFirst()
                        .map(line -> Future.succeededFuture(line.text("attr", "doc", "application", "name")))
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
