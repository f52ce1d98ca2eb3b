package io.mongowatch.source.election;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Topology;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Finds the other agents that are watching, by their cursors in {@code $currentOp}. Nothing is written. Through mongos
 * that search needs every shard, so when it fails the members are asked directly.
 */
public final class RivalSearch {
    /** A crashed agent's cursors linger for ten minutes, so only recent use counts. */
    private static final long LIVE_MILLIS = 15_000;

    /** A killed agent's last {@code getMore} waits on in the server, and its end counts as a use of the cursor. */
    private static final long LAST_READ_MILLIS = 3000;

    /** When the search keeps failing, a watcher that has not been seen at work for this long is taken for dead. */
    private static final long UNSEEN_MILLIS = 20_000;

    private static final String COMMENT = "cursor.originatingCommand.comment.mongowatch";

    /**
     * Each cursor's age is taken on the clock of the server that holds it. An idle cursor's row does not show that
     * clock, but a running operation's does, and this search is running on every server.
     */
    private static final List<BsonDocument> AGES = Stream.of(
                    "{$group: {_id: {host: '$host', agent: '$" + COMMENT
                            + "'}, used: {$max: '$cursor.lastAccessDate'}, now: {$max: '$currentOpTime'}}}",
                    "{$group: {_id: '$_id.host', now: {$max: '$now'}, seen: {$push: {agent: '$_id.agent', used: '$used'}}}}",
                    "{$unwind: '$seen'}",
                    "{$group: {_id: '$seen.agent', idleMillis: {$min: {$subtract: [{$toDate: {$ifNull: ['$now', '$$NOW']}}, '$seen.used']}}}}")
            .map(BsonDocument::parse)
            .toList();

    private final SourceContext context;
    private final long startedMillis;
    private long rivalWorkedMillis;

    public RivalSearch(SourceContext context) {
        this.context = context;
        this.startedMillis = context.now();
        rivalWorkedMillis = startedMillis;
    }

    /** Fails while it is too early to tell, and when this agent could not watch anyway. */
    public Future<List<Candidate>> find(Candidate self) {
        return ask(context.router(), self).recover(failure -> askMembers(self, ServerError.of(failure)));
    }

    private Future<List<Candidate>> askMembers(Candidate self, ServerError error) {
        Topology topology = context.inventory.topology();
        boolean routerAway = error.code() == ServerError.UNREACHABLE && !error.isTimeout();
        if (error.isOwnFault() || (routerAway && topology.kind() != Topology.Kind.REPLICA_SET)) {
            return Future.failedFuture(error);
        }
        List<Future<List<Candidate>>> answers = topology.shards().stream()
                .flatMap(shard -> shard.hosts().stream())
                .map(host -> ask(context.mongo.member(host, topology.isSharded(), Priority.URGENT), self))
                .toList();
        return Future.join(answers).transform(done -> {
            List<Candidate> rivals = answers.stream()
                    .filter(Future::succeeded)
                    .flatMap(answer -> answer.result().stream())
                    .distinct()
                    .toList();
            // A replica set without a primary is worth watching. One that this agent alone cannot reach is not.
            boolean cutOff = routerAway && answers.stream().noneMatch(Future::succeeded);
            return rivals.isEmpty() && (cutOff || context.now() - rivalWorkedMillis < UNSEEN_MILLIS)
                    ? Future.failedFuture(error)
                    : Future.succeededFuture(rivals);
        });
    }

    private Future<List<Candidate>> ask(Gateway server, Candidate self) {
        List<BsonDocument> stages = new ArrayList<>();
        stages.add(doc("$currentOp", doc("allUsers", true, "idleCursors", true)));
        stages.addAll(AGES);
        stages.add(doc("$match", doc("_id.cluster", self.cluster(), "_id.id", doc("$ne", self.id()))));
        stages.add(doc("$sort", doc("idleMillis", 1)));
        stages.add(doc("$limit", 100));
        return server.urgently()
                .list("admin", Commands.aggregate(1, stages.toArray(BsonDocument[]::new)))
                .map(rows -> rows.stream().filter(row -> isLive(self, row)).toList())
                .onSuccess(live -> live.forEach(this::noteWork))
                .map(live -> live.stream()
                        .map(row -> Candidate.parse(row.child("_id")))
                        .toList());
    }

    private void noteWork(Reply row) {
        rivalWorkedMillis = Math.max(rivalWorkedMillis, context.now() - (long) Math.max(0, row.number("idleMillis")));
    }

    /**
     * Cursors of this agent's identity are those of its dead self, unless they have been used since it started. Then
     * they belong to an agent with a copy of its state directory.
     */
    private boolean isLive(Candidate self, Reply row) {
        double idleMillis = row.numberOr((double) LIVE_MILLIS, "idleMillis");
        boolean ownPast = Candidate.parse(row.child("_id")).identity().isSameAgentAs(self.identity())
                && context.now() - idleMillis < startedMillis + LAST_READ_MILLIS;
        // A use far in the future was made before the server's clock stepped back, and has not been repeated.
        return Math.abs(idleMillis) < LIVE_MILLIS && !ownPast;
    }
}
