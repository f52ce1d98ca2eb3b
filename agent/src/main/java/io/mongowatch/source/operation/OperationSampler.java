package io.mongowatch.source.operation;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.ShapeParser;
import io.vertx.core.Future;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Takes one sample of the running reads and writes. Of an update, only the names of its fields leave the server. */
public final class OperationSampler {
    private static final int MAX_ROWS = 100;
    private static final BsonDocument AT_WORK = BsonDocument.parse("""
            {$match: {active: true, connectionId: {$exists: true}, appName: {$ne: "mongowatch"},
              waitingForLock: {$ne: true},
              "cursor.tailable": {$ne: true}, ns: {$not: /^(admin|config|local)\\.|\\.\\$cmd|^$/},"
              + " microsecs_running: {$exists: true}}}""");
    private static final BsonDocument FIELDS = BsonDocument.parse("""
            {$project: {ns: 1, op: 1, appName: 1, planSummary: 1, micros: "$microsecs_running",
              login: {$first: "$effectiveUsers"}, command: {$ifNull: ["$cursor.originatingCommand", "$command"]}}}""");

    private static final BsonDocument BRIEF = doc("$set", doc("brief", brief()));

    private OperationSampler() {}

    /**
     * One running operation.
     *
     * @param laterBatch whether it goes on with a cursor that an earlier operation opened
     * @param filter with its values, so it must not be kept; empty if it cannot be sent again by itself
     */
    public record Caught(
            Shape shape,
            Plan plan,
            String appName,
            String user,
            double seconds,
            boolean laterBatch,
            BsonDocument filter) {}

    public static Future<Void> sample(Gateway router, Consumer<Caught> action) {
        // The server's own shortening would cut nearly every command that came through mongos.
        BsonDocument command = Commands.aggregate(
                1,
                doc("$currentOp", doc("allUsers", true, "idleSessions", false, "truncateOps", false)),
                AT_WORK,
                FIELDS,
                BRIEF,
                doc("$unset", "command"),
                doc("$sort", doc("micros", -1)),
                doc("$limit", MAX_ROWS));
        return router.each("admin", command, row -> parse(row).ifPresent(action));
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

    private static Optional<Caught> parse(Reply row) {
        Reply command = row.child("brief");
        return ShapeParser.shape(Namespace.parse(row.text("ns")), command)
                .map(shape -> new Caught(
                        shape,
                        ShapeParser.plan(row.text("planSummary")),
                        row.text("appName"),
                        user(row.child("login")),
                        row.number("micros") / 1e6,
                        row.text("op").equals("getmore"),
                        ShapeParser.replayableFilter(command)));
    }

    /** For a moment, a shard runs an operation from mongos as its own internal user. */
    private static String user(Reply login) {
        return login.text("user").isEmpty() || login.text("db").equals("local")
                ? ""
                : login.text("user") + "@" + login.text("db");
    }
}
