package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Waits;
import io.mongowatch.mongo.Commands;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonBinary;
import org.bson.BsonDocument;

/** Counts the operations that stand still, and lists what could be holding them up. It runs only while some do. */
final class WaitSearch {
    /**
     * A write that meets an open transaction's document tries again and again, and yields for nothing else. An operation
     * that meets a prepared transaction's document waits without a lock, and is told from one that went on by its yields.
     */
    static final BsonDocument STANDS_STILL = BsonDocument.parse("""
            {$or: [{$eq: ["$waitingForLock", true]},
              {$and: [{$gte: ["$writeConflicts", 100]}, {$lte: ["$numYields", {$add: ["$writeConflicts", 10]}]}]},
              {$and: [{$gte: ["$prepareReadConflicts", 1]}, {$lte: ["$numYields", 10]}]}]}""");

    private static final int MAX_ROWS = 200;
    private static final BsonDocument RUNNING = BsonDocument.parse("""
            {$match: {appName: {$ne: "mongowatch"}, active: true, microsecs_running: {$gte: 1000000}, "cursor.tailable": {$ne: true},
              ns: {$not: /^(admin|config|local)\\.|^$/}}}""");
    /** Those that wait for a lock keep their tickets, so later ones queue for a ticket. Only 8.0 and later show that. */
    private static final BsonDocument HELD_UP =
            BsonDocument.parse("{$match: {$or: [{still: true}, {'currentQueue.name': 'execution'}]}}");

    private static final BsonDocument KIND_OF_WAIT = BsonDocument.parse("""
            {$project: {shard: 1, ns: 1, still: 1, waitingForLock: 1, writeConflicts: 1, client: {$gt: ["$connectionId", null]},
              exclusive: {$or: [{$in: ["$locks.Collection", ["W", "R"]]}, {$in: ["$locks.Database", ["W", "R"]]}]},
              micros: {$cond: [{$lte: ["$numYields", {$add: [{$ifNull: ["$writeConflicts", 0]}, 10]}]}, "$microsecs_running", 0]}}}""");
    private static final BsonDocument BY_COLLECTION = BsonDocument.parse("""
            {$group: {_id: {shard: "$shard", ns: "$ns"}, micros: {$max: {$cond: [{$and: ["$client", "$still"]}, "$micros", 0]}},
              still: {$max: "$still"},
              forPrepared: {$min: {$not: {$and: ["$still", {$or: ["$waitingForLock", {$gte: ["$writeConflicts", 100]}]}]}}},
              exclusive: {$sum: {$toInt: "$exclusive"}},
              waiting: {$sum: {$toInt: {$and: ["$client", {$not: "$exclusive"}]}}}}}""");
    private static final BsonDocument HOLDS = BsonDocument.parse("""
            {$match: {waitingForLock: false, $or: [
              {"transaction.timeOpenMicros": {$gte: 1000000}, "locks.Collection": {$exists: true}},
              {"locks.Global": {$in: ["W", "R"]}}, {"locks.Database": {$in: ["W", "R"]}}, {"locks.Collection": {$in: ["W", "R"]}}]}}""");
    private static final BsonDocument HOLDER_FIELDS = BsonDocument.parse("""
            {$project: {shard: 1, host: 1, ns: 1, desc: 1, appName: 1, active: 1, lsid: 1, opid: {$toString: "$opid"},
              open: "$transaction.timeOpenMicros", micros: {$ifNull: ["$transaction.timeOpenMicros", "$microsecs_running"]},
              global: {$in: ["$locks.Global", ["W", "R"]]}, wholeDatabase: {$in: ["$locks.Database", ["W", "R"]]},
              connectionId: 1, prepared: "$transaction.timePreparedMicros", number: "$transaction.parameters.txnNumber"}}""");

    private WaitSearch() {}

    static Future<Waits> run(SourceContext context) {
        return list(
                        context,
                        RUNNING,
                        doc("$set", doc("still", STANDS_STILL)),
                        HELD_UP,
                        KIND_OF_WAIT,
                        BY_COLLECTION,
                        doc("$sort", doc("still", -1, "waiting", -1, "micros", -1)))
                .compose(queues -> queues.isEmpty()
                        ? Future.succeededFuture(new Waits(context.now(), Map.of()))
                        : list(context, HOLDS, HOLDER_FIELDS, doc("$sort", doc("global", -1, "micros", -1)))
                                .map(holders -> parse(context, queues, holders)));
    }

    private static Future<List<Reply>> list(SourceContext context, BsonDocument... stages) {
        List<BsonDocument> pipeline = new ArrayList<>(List.of(stages));
        pipeline.add(0, doc("$currentOp", doc("allUsers", true, "truncateOps", true)));
        pipeline.add(doc("$limit", MAX_ROWS));
        return context.router().urgently().list("admin", Commands.aggregate(1, pipeline.toArray(BsonDocument[]::new)));
    }

    private static Waits parse(SourceContext context, List<Reply> queues, List<Reply> holders) {
        Map<String, Waits.OnShard> shards = new HashMap<>();
        // An operation keeps its count of prepare conflicts after it has got past them.
        Set<String> withPrepared = holders.stream()
                .filter(row -> row.has("prepared"))
                .map(context::shardOf)
                .collect(Collectors.toSet());
        // A queue for tickets by itself is load, and no block.
        Set<String> blocked = queues.stream()
                .filter(row -> row.isTrue("still"))
                .filter(row -> !row.isTrue("forPrepared") || withPrepared.contains(context.shardOf(row.child("_id"))))
                .map(row -> context.shardOf(row.child("_id")))
                .collect(Collectors.toSet());
        for (Reply row : queues) {
            Namespace namespace = Namespace.parse(row.text("_id", "ns"));
            if (row.number("waiting") + row.number("exclusive") > 0
                    && blocked.contains(context.shardOf(row.child("_id")))
                    && context.tuning().watches(namespace)) {
                shards.computeIfAbsent(
                                context.shardOf(row.child("_id")),
                                unused -> new Waits.OnShard(new ArrayList<>(), new ArrayList<>()))
                        .queues()
                        .add(new Waits.Queue(
                                namespace, row.number("waiting"), row.number("exclusive"), row.number("micros") / 1e6));
            }
        }
        holders.forEach(row -> Optional.ofNullable(shards.get(context.shardOf(row)))
                .ifPresent(shard -> shard.holders().add(holder(row))));
        return new Waits(context.now(), shards);
    }

    private static Waits.Holder holder(Reply row) {
        boolean transaction = row.has("open");
        // A command such as renameCollection runs on admin, whatever it locks.
        boolean anywhere = transaction || row.isTrue("global") || row.text("ns").startsWith("admin.");
        Namespace locked = Namespace.parse(row.text("ns"));
        // A time series is locked under the name of its buckets, and a command may show no collection at all.
        boolean oneCollection = !anywhere
                && !row.isTrue("wholeDatabase")
                && !row.text("ns").matches("(?s).*\\.(\\$cmd|system\\.|tmp).*");
        return new Waits.Holder(
                kind(row),
                row.text("host"),
                anywhere ? "" : locked.database(),
                row.text("appName"),
                row.text("opid"),
                transaction
                                && row.value("lsid", "id") instanceof BsonBinary id
                                && row.value("lsid", "uid") instanceof BsonBinary user
                        ? new Waits.Session(
                                id.asUuid().toString(), Base64.getEncoder().encodeToString(user.getData()), (long)
                                        row.numberOr(0, "number"))
                        : null,
                row.numberOr(0, "micros") / 1e6,
                oneCollection ? locked.collection() : "",
                !transaction && !row.has("connectionId"));
    }

    private static Waits.Kind kind(Reply row) {
        if (!row.has("open")) {
            return row.text("desc").equals("fsyncLockWorker") ? Waits.Kind.FSYNC_LOCK : Waits.Kind.EXCLUSIVE_LOCK;
        }
        if (row.has("prepared")) {
            return Waits.Kind.PREPARED_TRANSACTION;
        }
        return row.isTrue("active") ? Waits.Kind.OPEN_TRANSACTION : Waits.Kind.IDLE_TRANSACTION;
    }
}
