package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Candidate;
import io.mongowatch.model.Topology;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.cluster.Sighting;
import io.mongowatch.schedule.Priority;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Finds the other agents that are watching, by their cursors in {@code $currentOp}. Nothing is written. Through mongos
 * that search needs every shard, so when it fails the members are asked directly.
 */
final class RivalSearch {
    /** A crashed agent's cursors linger for ten minutes, so only recent use counts. */
    private static final long LIVE_MILLIS = 15_000;

    /** A killed agent's last {@code getMore} waits on in the server, and its end counts as a use of the cursor. */
    private static final long LAST_READ_MILLIS = 3000;

    /** When the search keeps failing, a watcher that has not been seen at work for this long is taken for dead. */
    private static final long UNSEEN_MILLIS = 20_000;

    /**
     * Each cursor's age is taken on the clock of the server that holds it. An idle cursor's row does not show that
     * clock, but a running operation's does, and this search is running on every server.
     */
    private static final List<BsonDocument> AGES = Stream.of("""
            {$group: {_id: {host: '$host', agent: '$cursor.originatingCommand.comment.mongowatch'},
              used: {$max: '$cursor.lastAccessDate'}, now: {$max: '$currentOpTime'}}}""", """
            {$group: {_id: '$_id.host', now: {$max: '$now'},
              seen: {$push: {agent: '$_id.agent', used: '$used'}}}}""", "{$unwind: '$seen'}", """
            {$group: {_id: '$seen.agent',
              idleMillis: {$min: {$subtract: [{$toDate: {$ifNull: ['$now', '$$NOW']}}, '$seen.used']}}}}""")
            .map(BsonDocument::parse)
            .toList();

    private final EngineLink engine;
    private final Deployment mongo;
    private final long startedMillis;
    private long rivalWorkedMillis;

    RivalSearch(EngineLink engine, Deployment mongo) {
        this.engine = engine;
        this.mongo = mongo;
        startedMillis = engine.now();
        rivalWorkedMillis = startedMillis;
    }

    /** What a watcher writes on its cursors, for the others to find. */
    static BsonDocument comment(Candidate self) {
        BsonDocument agent = doc("cluster", self.cluster(), "id", self.id(), "name", self.name());
        agent.putAll(
                doc("state", self.identity().stateId(), "url", self.identity().url()));
        agent.putAll(doc("since", self.sinceMillis(), "forced", self.forced(), "shares", self.shares()));
        return doc("mongowatch", agent);
    }

    /** Fails while it is too early to tell, and when this agent could not watch anyway. */
    Future<List<Candidate>> find(Candidate self) {
        return ask(mongo.router(Priority.URGENT), self).recover(failure -> askMembers(self, ServerError.of(failure)));
    }

    private Future<List<Candidate>> askMembers(Candidate self, ServerError error) {
        Topology topology = engine.inventory().topology();
        boolean routerAway = error.code() == ServerError.UNREACHABLE && !error.isTimeout();
        if (error.isOwnFault() || (routerAway && topology.kind() != Topology.Kind.REPLICA_SET)) {
            return Future.failedFuture(error);
        }
        List<Future<List<Candidate>>> answers = topology.shards().stream()
                .flatMap(shard -> shard.hosts().stream())
                .map(host -> ask(mongo.member(host, topology.isSharded(), Priority.URGENT), self))
                .toList();
        return Future.join(answers).transform(done -> {
            List<Candidate> rivals = answers.stream()
                    .filter(Future::succeeded)
                    .flatMap(answer -> answer.result().stream())
                    .distinct()
                    .toList();
            // A replica set without a primary is worth watching. One that this agent alone cannot reach is not.
            boolean cutOff = routerAway && answers.stream().noneMatch(Future::succeeded);
            return rivals.isEmpty() && (cutOff || engine.now() - rivalWorkedMillis < UNSEEN_MILLIS)
                    ? Future.failedFuture(error)
                    : Future.succeededFuture(rivals);
        });
    }

    private Future<List<Candidate>> ask(Gateway server, Candidate self) {
        List<BsonDocument> stages = new ArrayList<>(AGES);
        stages.add(doc("$match", doc("_id.cluster", self.cluster(), "_id.id", doc("$ne", self.id()))));
        stages.add(doc("$sort", doc("idleMillis", 1)));
        stages.add(doc("$limit", 100));
        return server.operations(doc("allUsers", true, "idleCursors", true), stages.toArray(BsonDocument[]::new))
                .map(rows -> rows.stream()
                        .map(Sighting::parse)
                        .filter(seen -> isLive(self, seen))
                        .toList())
                .onSuccess(live -> live.forEach(this::noteWork))
                .map(live -> live.stream().map(Sighting::agent).toList());
    }

    private void noteWork(Sighting seen) {
        rivalWorkedMillis = Math.max(rivalWorkedMillis, engine.now() - (long) Math.max(0, seen.idleMillis()));
    }

    /**
     * Cursors of this agent's identity are those of its dead self, unless they have been used since it started. Then
     * they belong to an agent with a copy of its state directory.
     */
    private boolean isLive(Candidate self, Sighting seen) {
        boolean ownPast = seen.agent().identity().isSameAgentAs(self.identity())
                && engine.now() - seen.idleMillis() < startedMillis + LAST_READ_MILLIS;
        // A use far in the future was made before the server's clock stepped back, and has not been repeated.
        return Math.abs(seen.idleMillis()) < LIVE_MILLIS && !ownPast;
    }
}
