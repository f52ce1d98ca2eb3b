package io.mongowatch.source.operation;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.operation.Waits;
import io.mongowatch.model.write.Removals;
import io.mongowatch.parse.operation.OperationRows;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Map;

/** Lists multi-document writes, long operations and open transactions. Their filters and values stay on the server. */
public final class OperationsPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("operations")
            .offers(Operations.class)
            .offers(Waits.class)
            .answers(Probe.ListOperations.class, Operations.class)
            .answers(Removals.Find.class, Removals.class)
            .needs(Grant.Resource.CLUSTER, "inprog")
            .uses(Grant.Resource.CLUSTER, "getLog")
            .easedWhenQuiet()
            .polled(ofSeconds(5));

    /** For each operator of an updateMany, the first paths that it names. */
    private static final String WRITTEN = """
            {$let: {vars: {u: {$ifNull: ["$command.u", "$command.updateMods"]}}, in: {$cond: [
              {$and: [{$eq: ["$command.multi", true]}, {$eq: [{$type: "$$u"}, "object"]}]},
              {$map: {input: {$objectToArray: "$$u"}, as: "operator", in: {paths: {$cond: [
                {$eq: [{$type: "$$operator.v"}, "object"]},
                {$map: {input: {$slice: [{$objectToArray: "$$operator.v"}, %s]}, in: "$$this.k"}},
                []]}}}},
              "$$REMOVE"]}}}""".formatted(OperationRows.MAX_PATHS);

    /**
     * A truncated command is one string, without the {@code multi} or {@code limit} that follows its filter. A tailing
     * cursor only waits, and an application may have thousands. A migration's fifth step is its critical section.
     */
    private static final AdminQuery LISTING =
            new AdminQuery("""
            {$currentOp: {allUsers: true, truncateOps: false}},
            {$match: {appName: {$ne: "mongowatch"}, "cursor.tailable": {$ne: true}, $or: [
              {op: {$in: ["update", "bulkWrite"]}, "command.multi": true}, {op: "remove", "command.limit": 0},
              {active: true, microsecs_running: {$gte: 1000000}, op: {$ne: "none"},
                ns: {$not: /^(admin|config|local)\\.|^$/}},
              {"transaction.timeOpenMicros": {$gte: 10000000}}, {desc: "MoveChunk", msg: "step 5 of 6"}]}},
            {$set: {still: %s, written: %s}},
            {$project: {ns: 1, appName: 1, still: 1, shard: 1, donor: {$eq: ["$desc", "MoveChunk"]},
              op: {$cond: [{$and: [{$eq: ["$op", "bulkWrite"]}, {$eq: ["$command.multi", true]}]},
                           {$cond: [{$isNumber: "$command.delete"}, "remove", "update"]}, "$op"]},
              opid: {$toString: "$opid"}, micros: "$microsecs_running",
              open: "$transaction.timeOpenMicros", written: 1,
              multi: {$or: [{$and: [{$in: ["$op", ["update", "bulkWrite"]]}, {$eq: ["$command.multi", true]}]},
                {$and: [{$eq: ["$op", "remove"]}, {$eq: ["$command.limit", 0]}]}]}}},
            {$sort: {multi: -1, open: -1, micros: -1}}, {$limit: %s}
            """.formatted(WaitSearch.STANDS_STILL, WRITTEN, OperationRows.MAX_ROWS));

    private final EngineLink engine;
    private final Servers servers;
    private final WaitSearch waits;

    public OperationsPoll(EngineLink engine, Servers servers) {
        this.engine = engine;
        this.servers = servers;
        waits = new WaitSearch(engine, servers);
    }

    @Override
    public Future<String> read() {
        return list(Priority.ROUTINE).compose(rows -> {
            engine.emit(rows.operations(engine.now()));
            return (rows.mayHoldWaits() ? waits.run() : Future.succeededFuture(new Waits(engine.now(), Map.of())))
                    .<Waits>compose(found -> waits.addMigrations(found, rows.donors()))
                    .onComplete(
                            engine::emit, failure -> engine.emit(SPEC.failure(Waits.class, Subject.CLUSTER, failure)))
                    .otherwiseEmpty()
                    .map("");
        });
    }

    public Future<Operations> listNow() {
        return list(Priority.URGENT).map(rows -> rows.operations(engine.now()));
    }

    private Future<OperationRows> list(Priority priority) {
        return LISTING.list(servers.router(priority)).map(OperationRows::new);
    }
}
