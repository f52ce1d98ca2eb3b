package io.mongowatch.source.load;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Key;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.load.SampleRow;
import io.mongowatch.parse.operation.PipelineShape;
import io.mongowatch.source.operation.AdminQuery;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Takes one sample of the active operations. The server groups those that are alike, and sends the longest of each
 * group. Of an update, only the names of its fields leave the server.
 */
public final class OperationSampler {
    /** Of a longer stage in a long pipeline, only the names leave the server. */
    private static final int MAX_STAGE_BYTES = 1024;

    private static final List<String> FILTERS = List.of("filter", "q", "query");
    private static final List<String> UPDATES = List.of("u", "updateMods", "update");
    private static final List<String> OPTIONS = List.of("""
            find aggregate count distinct insert delete findAndModify findandmodify
            sort skip limit batchSize cursor multi key hint collation""".split("\\s+"));

    private static final String EXCLUSIVE = """
            {"locks.Collection": {$in: ["W", "R"]}}, {"locks.Database": {$in: ["W", "R"]}},
            {"locks.Global": {$in: ["W", "R"]}}""";

    /** A tailing cursor and a {@code hello} are active while they wait for news, and so are left out. */
    private static final String AT_WORK = """
            {$match: {"cursor.tailable": {$ne: true}, $or: [
              {active: true, ns: {$not: /^(admin|config|local)\\.|^$/}, $or: [{connectionId: {$exists: true}},
                {desc: /^(IndexBuildsCoordinatorMongod|TTLMonitor|migrateThread|chunkInserters|Resharding)/},
                {desc: "range-deleter"}]},
              {active: true, "command.commitTransaction": 1}, {"command.saslContinue": 1}, {"command.saslStart": 1},
              {active: true, "command._migrateClone": {$exists: true}},
              {active: false, "locks.Collection": "w"}, %s]}}""".formatted(EXCLUSIVE);

    /**
     * Only 8.0 and later have {@code queues}. An insert's own clock stands still while it awaits its write concern.
     * Conflicts are counted from an operation's start, so a long one waits for them only if it has had many.
     * Another server that reads a user's collection for no client copies it: with a find in an initial sync, and with a
     * pipeline in a reshard.
     */
    private static final String GROUPS = """
            {$set: {command: {$ifNull: ["$cursor.originatingCommand", "$command", {}]},
              micros: {$max: ["$microsecs_running", {$multiply: [1000, "$waitForWriteConcernDurationMillis"]}, 0]}}},
            {$set: {first: {$first: {$objectToArray: "$command"}},
              filter: {$ifNull: ["$command.filter", "$command.q", "$command.query"]}}},
            {$group: {count: {$sum: 1}, allMicros: {$sum: "$micros"},
              longest: {$max: {micros: "$micros", login: {$first: "$effectiveUsers"}, command: "$command"}},
              _id: {shard: "$shard", ns: "$ns", op: "$op", appName: "$appName", planSummary: "$planSummary",
                hash: "$queryShapeHash", name: "$first.k",
                target: {$cond: [{$and: [{$eq: [{$type: "$first.v"}, "string"]}, {$in: ["$first.k", ["find",
                  "aggregate", "count", "distinct", "insert", "update", "delete", "findAndModify", "createIndexes",
                  "dropIndexes", "collMod", "validate", "compact", "drop"]]}]}, "$first.v", ""]},
                fields: {$cond: [{$eq: [{$type: "$filter"}, "object"]},
                  {$map: {input: {$objectToArray: "$filter"}, in: "$$this.k"}}, 0]},
                stages: {$cond: [{$isArray: "$command.pipeline"}, {$size: "$command.pipeline"}, 0]},
                skips: {$gt: ["$command.skip", 0]}, sort: {$toHashedIndexKey: {$ifNull: ["$command.sort", 0]}},
                job: {$switch: {default: {$substrCP: ["$desc", 0, 10]}, branches: [
                  {case: {$eq: ["$first.k", "_migrateClone"]}, then: "MoveChunk"},
                  {case: {$and: [{$not: "$appName"}, {$regexMatch: {regex: /^(NetworkInterface|MongoDB Internal)/,
                    input: "$clientMetadata.driver.name"}}, {$in: ["$first.k", ["find", "aggregate"]]}]},
                    then: {$cond: [{$eq: ["$first.k", "find"]}, "InitialSyn", "Resharding"]}},
                  {case: {$or: ["$connectionId", "$transaction"]}, then: "$$REMOVE"}]}},
                state: {$switch: {default: "running", branches: [
                  {case: {$not: "$active"}, then: "idle"},
                  {case: "$waitingForLock", then: "lock"},
                  {case: "$waitingForFlowControl", then: "flow_control"},
                  {case: {$gte: ["$waitForWriteConcernDurationMillis", 0]}, then: "write_concern"},
                  {case: {$or: [{$gte: ["$writeConflicts", {$max: [1, {$divide: ["$micros", 500000]}]}]},
                    {$and: ["$prepareReadConflicts", {$lte: ["$numYields", 10]}]}]}, then: "write_conflict"},
                  {case: "$currentQueue.name", then: "tickets"},
                  {case: {$not: {$or: ["$queues", "$locks.Global"]}}, then: "unheld"}]}},
                hold: {$switch: {default: "$$REMOVE", branches: [
                  {case: {$size: {$setIntersection: [["W", "R"], ["$locks.Collection", "$locks.Database",
                    "$locks.Global"]]}}, then: {$cond: ["$waitingForLock", "PLACE_IN_QUEUE", "EXCLUSIVE_LOCK"]}},
                  {case: {$and: [{$gte: ["$transaction.timeOpenMicros", 10000]}, {$not: "$waitingForLock"},
                    {$eq: ["$locks.Collection", "w"]}]}, then: "TRANSACTION"}]}}}}},
            {$sort: {count: -1, allMicros: -1}}, {$limit: 100},
            {$replaceWith: {$mergeObjects: ["$_id", "$longest", {count: "$count", allMicros: "$allMicros"}]}},
            {$set: {brief: %s, whole: {$cond: [{$lte: [{$bsonSize: "$command"}, %s]}, true, "$$REMOVE"]}}},
            {$unset: ["command", "fields", "stages", "skips", "sort"]}""".formatted(brief().toJson(), Key.MAX_BYTES);

    public static final AdminQuery ACTIVE = query(false);
    private static final AdminQuery WITH_IDLE_TRANSACTIONS = query(true);

    /** A login is too brief to be caught at work. Connections are numbered as they come, so the newest shows whose. */
    static final AdminQuery NEWEST_CONNECTION = new AdminQuery("""
            {$currentOp: {allUsers: true, idleConnections: true, idleSessions: false, truncateOps: true}},
            {$match: {clientMetadata: {$exists: true}, connectionId: {$exists: true}}},
            {$project: {appName: 1, connectionId: 1}}, {$sort: {connectionId: -1}}, {$limit: 1}""");

    private OperationSampler() {}

    /** With truncateOps, the server would cut nearly every command that came through mongos. */
    private static AdminQuery query(boolean idleSessions) {
        return new AdminQuery("{$currentOp: {allUsers: true, idleSessions: %s, truncateOps: false}}, %s, %s"
                .formatted(idleSessions, AT_WORK, GROUPS));
    }

    public static Future<List<SampleRow>> sample(Gateway server, boolean idleTransactions) {
        return (idleTransactions ? WITH_IDLE_TRANSACTIONS : ACTIVE)
                .list(server)
                .map(rows -> rows.stream().map(SampleRow::of).toList());
    }

    /**
     * The parts of a command that its shape is made from. The server spends most of a sample's time on parsing this, so
     * one expression serves all the parts that are treated alike.
     */
    static BsonDocument brief() {
        String value = "$$part.v";
        BsonDocument sent = doc(
                "$switch",
                doc(
                        "branches",
                                array(
                                        doc("case", doc("$eq", array("$$part.k", "pipeline")), "then", pipeline(value)),
                                        doc(
                                                "case",
                                                doc("$and", array(doc("$not", isAmong(UPDATES)), isShort(value))),
                                                "then",
                                                value)),
                        "default", namesOf(value)));
        List<String> anyLength = Stream.of(FILTERS, UPDATES, List.of("pipeline"))
                .flatMap(List::stream)
                .toList();
        BsonDocument wanted =
                doc("$or", array(isAmong(anyLength), doc("$and", array(isAmong(OPTIONS), isShort(value)))));
        BsonDocument parts =
                doc("$filter", doc("input", doc("$objectToArray", "$command"), "as", "part", "cond", wanted));
        return doc(
                "$arrayToObject",
                doc("$map", doc("input", parts, "as", "part", "in", doc("k", "$$part.k", "v", sent))));
    }

    private static BsonDocument isAmong(List<String> names) {
        return doc("$in", array("$$part.k", array(names.toArray())));
    }

    private static BsonDocument isShort(String value) {
        return doc("$lte", array(doc("$bsonSize", doc("v", value)), Key.MAX_BYTES));
    }

    private static BsonDocument pipeline(String value) {
        BsonDocument stages = doc("$slice", array(value, PipelineShape.MAX_STAGES));
        BsonDocument stage = doc(
                "$cond",
                array(
                        doc("$lte", array(doc("$bsonSize", "$$stage"), MAX_STAGE_BYTES)),
                        "$$stage",
                        withValues("$$stage", namesOf("$$this.v"))));
        BsonDocument shortened =
                doc("$map", doc("input", stages, "as", "stage", "in", ifType("$$stage", "object", stage, 1)));
        return ifType(value, "array", doc("$ifNull", array(BsonKey.unlessTooLong(stages), shortened)), array());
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
