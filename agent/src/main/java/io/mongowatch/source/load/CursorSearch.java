package io.mongowatch.source.load;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.operation.IdleCursors;
import io.mongowatch.parse.load.CursorParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Servers;
import io.mongowatch.source.operation.AdminQuery;
import io.vertx.core.Future;

/** Groups a member's idle cursors by the query that opened them. */
public final class CursorSearch {
    private static final AdminQuery GROUPS =
            new AdminQuery("""
            {$currentOp: {allUsers: true, idleCursors: true, idleSessions: false, truncateOps: false}},
            {$match: {type: "idleCursor", ns: {$not: /^(config|local)\\./}}},
            {$set: {command: "$cursor.originatingCommand"}},
            {$set: {appName: {$getField: {field: {$literal: "$client"}, input: "$command"}}}},
            {$group: {count: {$sum: 1}, command: {$first: "$command"}, _id: {ns: "$ns", plan: "$planSummary",
              tails: "$cursor.tailable", appName: "$appName.application.name"}}},
            {$sort: {count: -1}}, {$limit: 5},
            {$replaceWith: {$mergeObjects: ["$_id", {count: "$count", brief: %s}]}}
            """.formatted(OperationSampler.brief().toJson()));

    private CursorSearch() {}

    public static Future<IdleCursors> run(EngineLink engine, Servers servers, MemberId member) {
        return servers.replicaSet(member.shard())
                .map(set -> set.gateway(set.hosts().contains(member.host()) ? member.host() : "", Priority.ROUTINE))
                .map(GROUPS::list)
                .orElseGet(() -> Future.failedFuture("its shard is no longer known"))
                .map(rows -> CursorParser.of(member, rows, engine.tuning()::watches));
    }
}
