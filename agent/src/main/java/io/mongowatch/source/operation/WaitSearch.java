package io.mongowatch.source.operation;

import io.mongowatch.model.operation.Waits;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.WaitParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/** Counts the operations that stand still, and lists what could be holding them up. It runs only while some do. */
final class WaitSearch {
    /**
     * A write that meets an open transaction's document tries again and again, and yields for nothing else. An
     * operation that meets a prepared transaction's document waits without a lock, and is told from one that went on by
     * its yields.
     */
    static final String STANDS_STILL = """
            {$or: [{$eq: ["$waitingForLock", true]},
              {$and: [{$gte: ["$writeConflicts", 100]}, {$lte: ["$numYields", {$add: ["$writeConflicts", 10]}]}]},
              {$and: [{$gte: ["$prepareReadConflicts", 1]}, {$lte: ["$numYields", 10]}]}]}""";

    /**
     * Those that wait for a lock keep their tickets, so later ones queue for a ticket. Only 8.0 and later show that.
     */
    private static final AdminQuery QUEUES = new AdminQuery("""
            {$currentOp: {allUsers: true, truncateOps: true}},
            {$match: {appName: {$ne: "mongowatch"}, active: true, microsecs_running: {$gte: 1000000},
              "cursor.tailable": {$ne: true}, ns: {$not: /^(admin|config|local)\\.|^$/}}},
            {$set: {still: %s}},
            {$match: {$or: [{still: true}, {"currentQueue.name": "execution"}]}},
            {$project: {shard: 1, ns: 1, still: 1, waitingForLock: 1, writeConflicts: 1,
              client: {$gt: ["$connectionId", null]},
              exclusive: {$or: [{$in: ["$locks.Collection", ["W", "R"]]}, {$in: ["$locks.Database", ["W", "R"]]}]},
              micros: {$cond: [{$lte: ["$numYields", {$add: [{$ifNull: ["$writeConflicts", 0]}, 10]}]},
                "$microsecs_running", 0]}}},
            {$group: {_id: {shard: "$shard", ns: "$ns"},
              micros: {$max: {$cond: [{$and: ["$client", "$still"]}, "$micros", 0]}},
              still: {$max: "$still"},
              forPrepared: {$min: {$not: {$and: ["$still",
                {$or: ["$waitingForLock", {$gte: ["$writeConflicts", 100]}]}]}}},
              exclusive: {$sum: {$toInt: "$exclusive"}},
              waiting: {$sum: {$toInt: {$and: ["$client", {$not: "$exclusive"}]}}}}},
            {$sort: {still: -1, waiting: -1, micros: -1}}, {$limit: 200}
            """.formatted(STANDS_STILL));

    private static final AdminQuery HOLDERS = new AdminQuery("""
            {$currentOp: {allUsers: true, truncateOps: true}},
            {$match: {waitingForLock: false, $or: [
              {"transaction.timeOpenMicros": {$gte: 1000000}, "locks.Collection": {$exists: true}},
              {"locks.Global": {$in: ["W", "R"]}}, {"locks.Database": {$in: ["W", "R"]}},
              {"locks.Collection": {$in: ["W", "R"]}}]}},
            {$project: {shard: 1, host: 1, ns: 1, desc: 1, appName: 1, active: 1, lsid: 1, opid: {$toString: "$opid"},
              open: "$transaction.timeOpenMicros",
              micros: {$ifNull: ["$transaction.timeOpenMicros", "$microsecs_running"]},
              global: {$in: ["$locks.Global", ["W", "R"]]}, wholeDatabase: {$in: ["$locks.Database", ["W", "R"]]},
              connectionId: 1, prepared: "$transaction.timePreparedMicros",
              number: "$transaction.parameters.txnNumber"}},
            {$sort: {global: -1, micros: -1}}, {$limit: 200}
            """);

    private static final AdminQuery WRITES_WITHOUT_LOCKS = new AdminQuery("""
            {$currentOp: {allUsers: true, truncateOps: false}},
            {$match: {active: true, connectionId: {$exists: true}, locks: {},
              ns: {$not: /^(admin|config|local)\\.|^$/}}},
            {$group: {waiting: {$sum: 1}, _id: {shard: "$shard", database: {$first: {$split: ["$ns", "."]}},
              collection:
                {$ifNull: ["$command.insert", "$command.findAndModify", "$command.update", "$command.delete"]}}}},
            {$match: {"_id.collection": {$type: "string"}}}, {$sort: {waiting: -1}}, {$limit: 200}
            """);

    private final EngineLink engine;
    private final Servers servers;

    WaitSearch(EngineLink engine, Servers servers) {
        this.engine = engine;
        this.servers = servers;
    }

    Future<Waits> run() {
        return list(QUEUES)
                .compose(queues -> queues.isEmpty()
                        ? Future.succeededFuture(new Waits(engine.now(), Map.of()))
                        : list(HOLDERS)
                                .map(holders -> new Waits(
                                        engine.now(),
                                        WaitParser.blocks(
                                                queues, holders, servers::shardOf, engine.tuning()::watches))));
    }

    /**
     * Adds the writes that a migration holds in its critical section. They wait for no lock, and inserts are sent again
     * and again, so the evidence is that the donor is in that step while writes are there and hold nothing.
     */
    Future<Waits> addMigrations(Waits others, List<Reply> donors) {
        if (donors.isEmpty()) {
            return Future.succeededFuture(others);
        }
        return list(WRITES_WITHOUT_LOCKS).map(queues -> {
            Map<String, Waits.OnShard> shards =
                    WaitParser.migrations(donors, queues, engine.inventory().sharded()::containsKey);
            shards.putAll(others.shards());
            return new Waits(engine.now(), shards);
        });
    }

    private Future<List<Reply>> list(AdminQuery query) {
        return query.list(servers.router(Priority.URGENT));
    }
}
