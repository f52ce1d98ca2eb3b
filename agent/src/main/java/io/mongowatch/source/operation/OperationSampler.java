package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.operation.OperationRun;
import io.vertx.core.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Takes one sample of the running reads and writes. Of an update, only the names of its fields leave the server. */
public final class OperationSampler {
    /** With truncateOps, the server would cut nearly every command that came through mongos. */
    private static final AdminQuery AT_WORK = new AdminQuery("""
            {$currentOp: {allUsers: true, idleSessions: false, truncateOps: false}},
            {$match: {active: true, connectionId: {$exists: true}, appName: {$ne: "mongowatch"},
              waitingForLock: {$ne: true}, "cursor.tailable": {$ne: true},
              ns: {$not: /^(admin|config|local)\\.|\\.\\$cmd|^$/}, microsecs_running: {$exists: true}}},
            {$project: {ns: 1, op: 1, appName: 1, planSummary: 1, micros: "$microsecs_running",
              login: {$first: "$effectiveUsers"}, command: {$ifNull: ["$cursor.originatingCommand", "$command"]}}},
            {$set: {brief: %s}}, {$unset: "command"}, {$sort: {micros: -1}}, {$limit: 100}
            """.formatted(brief().toJson()));

    private OperationSampler() {}

    public static Future<Void> sample(Gateway router, Consumer<OperationRun> action) {
        return AT_WORK.each(router, row -> OperationRun.sampled(row).ifPresent(action));
    }

    /** The parts of a command that its shape is made from. */
    private static BsonDocument brief() {
        BsonDocument parts = doc();
        Stream.of(
                        "find",
                        "aggregate",
                        "count",
                        "distinct",
                        "insert",
                        "delete",
                        "findAndModify",
                        "findandmodify",
                        "sort",
                        "hint",
                        "collation")
                .forEach(name -> parts.append(name, BsonKey.unlessTooLong("$command." + name)));
        Stream.of("filter", "q", "query")
                .forEach(name -> parts.append(
                        name,
                        doc("$ifNull", array(BsonKey.unlessTooLong("$command." + name), namesOf("$command." + name)))));
        Stream.of("u", "updateMods", "update").forEach(name -> parts.append(name, namesOf("$command." + name)));
        return parts.append(
                "pipeline",
                BsonKey.unlessTooLong(doc(
                        "$cond",
                        array(
                                doc("$isArray", "$command.pipeline"),
                                doc("$slice", array("$command.pipeline", 3)),
                                "$$REMOVE"))));
    }

    /**
     * The first names of a document, two levels deep, with 1 for each value. An array becomes empty, and a number or
     * name stays.
     */
    private static BsonDocument namesOf(String value) {
        BsonDocument names = withValues(value, ifType("$$this.v", "object", withValues("$$this.v", 1), 1));
        return ifType(
                value,
                "object",
                doc("$ifNull", array(BsonKey.unlessTooLong(names), doc("$literal", doc()))),
                ifType(value, "array", array(), value));
    }

    private static BsonDocument withValues(String document, Object each) {
        return doc(
                "$arrayToObject",
                doc(
                        "$map",
                        doc(
                                "input",
                                doc("$slice", array(doc("$objectToArray", document), 16)),
                                "in",
                                doc("k", "$$this.k", "v", each))));
    }

    private static BsonDocument ifType(String value, String type, Object then, Object otherwise) {
        return doc("$cond", array(doc("$eq", array(doc("$type", value), type)), then, otherwise));
    }
}
