package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.BsonKey;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Takes one sample of the running reads and writes. Of an update, only the names of its fields leave the server. */
final class OperationSampler {
    private static final int MAX_ROWS = 100;
    private static final BsonDocument AT_WORK = BsonDocument.parse("""
            {$match: {active: true, connectionId: {$exists: true}, appName: {$ne: "mongowatch"}, waitingForLock: {$ne: true},
              "cursor.tailable": {$ne: true}, ns: {$not: /^(admin|config|local)\\.|\\.\\$cmd|^$/}, microsecs_running: {$exists: true}}}""");
    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {$project: {shard: 1, ns: 1, op: 1, appName: 1, planSummary: 1, micros: "$microsecs_running",
              login: {$first: "$effectiveUsers"}, command: {$ifNull: ["$cursor.originatingCommand", "$command"]}}}""");

    private OperationSampler() {}

    /** The sample stands for this many seconds. */
    static Future<Void> sample(SourceContext context, double seconds) {
        // The server's own shortening would cut nearly every command that came through mongos.
        BsonDocument command = Commands.aggregate(
                1,
                doc("$currentOp", doc("allUsers", true, "idleSessions", false, "truncateOps", false)),
                AT_WORK,
                FIELDS,
                doc("$set", doc("brief", brief())),
                doc("$unset", "command"),
                doc("$sort", doc("micros", -1)),
                doc("$limit", MAX_ROWS));
        return context.router().each("admin", command, row -> take(context, row, seconds));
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
                        "sort")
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

    /** The first names of a document, two levels deep, with 1 for each value. An array becomes empty, and a number or name stays. */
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

    private static void take(SourceContext context, Reply row, double seconds) {
        Namespace namespace = Namespace.parse(row.text("ns"));
        if (!context.tuning().watches(namespace)) {
            return;
        }
        long now = context.now();
        OptionalLong start = row.text("op").equals("getmore")
                ? OptionalLong.empty()
                : OptionalLong.of(now - (long) (row.number("micros") / 1000));
        ShapeParser.shape(namespace, row.child("brief")).ifPresent(shape -> {
            Plan plan = ShapeParser.plan(row.text("planSummary"));
            context.activity.used(namespace);
            context.shapes.caught(
                    new ShapeLedger.Runner(shape, plan, row.text("appName")),
                    user(row.child("login")),
                    now,
                    start,
                    seconds);
        });
    }

    /** For a moment, a shard runs an operation from mongos as its own internal user. */
    private static String user(Reply login) {
        return login.text("user").isEmpty() || login.text("db").equals("local")
                ? ""
                : login.text("user") + "@" + login.text("db");
    }
}
