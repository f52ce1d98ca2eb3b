package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.Subject;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.operation.Waits;
import io.mongowatch.model.write.Removals;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;

/** Lists multi-document writes, long operations and open transactions. Their filters and values stay on the server. */
public final class OperationsPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("operations")
            .offers(Operations.class)
            .offers(Waits.class)
            .answers(
                    Probe.ListOperations.class,
                    Operations.class,
                    (context, probe) -> list(context.router().urgently()).map(rows -> parse(context, rows)))
            .answers(Removals.Find.class, Removals.class, RemovalSearch::run)
            .needs(Grant.Resource.CLUSTER, "inprog")
            .uses(Grant.Resource.CLUSTER, "getLog")
            .easedWhenQuiet()
            .polled(ofSeconds(5), OperationsPoll::new);

    private static final int MAX_LISTED = 200;
    private static final int MAX_PATHS = 32;

    /** A tailing cursor only waits, and an application may have thousands. */
    private static final BsonDocument WANTED = BsonDocument.parse("""
            {$match: {appName: {$ne: "mongowatch"}, "cursor.tailable": {$ne: true}, $or: [
              {op: {$in: ["update", "bulkWrite"]}, "command.multi": true}, {op: "remove", "command.limit": 0},
              {active: true, microsecs_running: {$gte: 1000000}, op: {$ne: "none"}, ns: {$not: /^(admin|config|local)\\.|^$/}},
              {"transaction.timeOpenMicros": {$gte: 10000000}}, {desc: "MoveChunk", msg: "step 5 of 6"}]}}""");

    /** For each operator of an updateMany, the first paths that it names. */
    private static final BsonDocument WRITTEN = BsonDocument.parse("""
            {$let: {vars: {u: {$ifNull: ["$command.u", "$command.updateMods"]}}, in: {$cond: [
              {$and: [{$eq: ["$command.multi", true]}, {$eq: [{$type: "$$u"}, "object"]}]},
              {$map: {input: {$objectToArray: "$$u"}, as: "operator", in: {paths: {$cond: [
                {$eq: [{$type: "$$operator.v"}, "object"]},
                {$map: {input: {$slice: [{$objectToArray: "$$operator.v"}, %d]}, in: "$$this.k"}},
                []]}}}},
              "$$REMOVE"]}}}""".formatted(MAX_PATHS));

    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {$project: {ns: 1, appName: 1, still: 1, shard: 1, donor: {$eq: ["$desc", "MoveChunk"]},
              op: {$cond: [{$and: [{$eq: ["$op", "bulkWrite"]}, {$eq: ["$command.multi", true]}]},
                           {$cond: [{$isNumber: "$command.delete"}, "remove", "update"]}, "$op"]},
              opid: {$toString: "$opid"}, micros: "$microsecs_running",
              open: "$transaction.timeOpenMicros", written: 1,
              multi: {$or: [{$and: [{$in: ["$op", ["update", "bulkWrite"]]}, {$eq: ["$command.multi", true]}]},
                {$and: [{$eq: ["$op", "remove"]}, {$eq: ["$command.limit", 0]}]}]}}}""");

    private final SourceContext context;

    OperationsPoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        return list(context.router()).compose(rows -> {
            context.emit(parse(context, rows));
            Future<Waits> waits = rows.size() == MAX_LISTED || rows.stream().anyMatch(row -> row.isTrue("still"))
                    ? WaitSearch.run(context)
                    : Future.succeededFuture(new Waits(context.now(), Map.of()));
            // A donor names the step that it has reached, and the fifth is its critical section.
            List<Reply> donors =
                    rows.stream().filter(row -> row.isTrue("donor")).toList();
            return waits.<Waits>compose(found -> MigrationWaits.addTo(found, donors, context))
                    .onSuccess(context::emit)
                    .onFailure(failure ->
                            context.emit(new ReadFailure(Waits.class, Subject.CLUSTER, SPEC.reason(failure))))
                    .otherwiseEmpty()
                    .map("");
        });
    }

    /** A truncated command is one string, without the {@code multi} or {@code limit} that follows its filter. */
    private static Future<List<Reply>> list(Gateway gateway) {
        return gateway.list(
                "admin",
                Commands.aggregate(
                        1,
                        doc("$currentOp", doc("allUsers", true, "truncateOps", false)),
                        WANTED,
                        doc("$set", doc("still", WaitSearch.STANDS_STILL, "written", WRITTEN)),
                        FIELDS,
                        doc("$sort", doc("multi", -1, "open", -1, "micros", -1)),
                        doc("$limit", MAX_LISTED)));
    }

    private static Operations parse(SourceContext context, List<Reply> rows) {
        List<Operations.Operation> running = new ArrayList<>();
        for (Reply row : rows) {
            if (row.has("micros")) {
                running.add(operation(row, Namespace.parse(row.text("ns")), row.text("op"), "micros"));
            }
            if (row.has("open")) {
                running.add(operation(row, new Namespace("", ""), "transaction", "open"));
            }
        }
        return new Operations(context.now(), running, rows.size() == MAX_LISTED);
    }

    private static Operations.Operation operation(Reply row, Namespace namespace, String op, String micros) {
        return new Operations.Operation(
                namespace,
                op,
                row.isTrue("multi"),
                row.text("opid"),
                row.text("appName"),
                row.number(micros) / 1e6,
                fieldsOf(row));
    }

    /** A list that may have been cut would rule out fields that the write does change. */
    private static List<String> fieldsOf(Reply row) {
        List<String> paths = row.children("written").stream()
                .flatMap(operator -> operator.texts("paths").stream())
                .toList();
        return paths.size() >= MAX_PATHS
                ? List.of()
                : paths.stream()
                        .map(path -> FieldPaths.root(FieldPaths.shortened(path)))
                        .distinct()
                        .toList();
    }
}
