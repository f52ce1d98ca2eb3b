package io.mongowatch.source.write.changestream;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Key;
import io.mongowatch.model.write.Write;
import io.mongowatch.parse.write.Sampling;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;

/** The aggregation that opens a change stream. The server sends keys, paths and sizes, and no other values. */
public final class StreamCommand {
    /** The error with which the server fails a cursor at an event above its limit: a conversion that cannot succeed. */
    static final int ABOVE_LIMIT = 241;

    /** Each value is sized alone: all of an update's paths together can exceed the size of a document. */
    private static final BsonDocument SIZES = BsonDocument.parse("""
            {$project: {o: "$operationType", ns: 1, to: 1, t: "$clusterTime", w: "$wallTime", x: "$txnNumber",
              k: {$cond: [{$gt: [{$bsonSize: "$documentKey"}, %s]}, "$$REMOVE", "$documentKey"]},
              u: {$cond: [{$eq: ["$operationType", "update"]},
                {$let: {vars: {f: {$objectToArray: "$updateDescription.updatedFields"}}, in: {n: {$size: "$$f"},
                  r: {$map: {input: {$slice: ["$updateDescription.removedFields", %s]}, in: %s}},
                  f: {$map: {input: {$slice: ["$$f", %s]}, in: [%s, {$bsonSize: {v: "$$this.v"}}]}}}}},
                {$bsonSize: "$fullDocument"}]}}}""".formatted(
                    Key.MAX_BYTES,
                    Write.MAX_REMOVED_PATHS,
                    shortened("$$this"),
                    Write.MAX_UPDATED_PATHS,
                    shortened("$$this.k")));

    private static final BsonDocument TICK =
            BsonDocument.parse("{$add: [{$tsSecond: '$clusterTime'}, {$tsIncrement: '$clusterTime'}]}");

    /**
     * The test of clusterTime is always true. The server orders the clauses of its oplog filter by their shape, and
     * with this test the sampling runs before the server's own twenty tests, which saves a third of the cost.
     */
    private static final BsonDocument COLLECTION_EVENTS = doc(
            "operationType",
            doc("$in", array("drop", "rename", "dropDatabase", "invalidate")),
            "clusterTime",
            doc("$gt", new BsonTimestamp(1, 0)));

    private StreamCommand() {}

    /**
     * The database is empty for the whole cluster, and the shard is empty for a merged stream or a replica set.
     * {@code watched} is a {@link NamespaceFilter}.
     */
    public static BsonDocument open(
            String database,
            String shard,
            long clusterTime,
            Sampling sampling,
            BsonDocument watched,
            int eventLimitBytes,
            BsonDocument comment) {
        BsonDocument options = doc("startAtOperationTime", new BsonTimestamp(clusterTime));
        if (database.isEmpty()) {
            options.append("allChangesForCluster", BsonBoolean.TRUE);
        }
        List<BsonDocument> stages = new ArrayList<>(List.of(doc("$changeStream", options)));
        if (!watched.isEmpty()) {
            stages.add(doc("$match", doc("$or", array(watched, COLLECTION_EVENTS))));
        }
        if (sampling.oneIn() > 1) {
            stages.add(doc("$match", filter(sampling)));
        }
        stages.add(SIZES);
        stages.add(failAbove(eventLimitBytes));
        BsonDocument command = doc(
                "aggregate",
                1,
                "pipeline",
                stages,
                "cursor",
                doc("batchSize", 0),
                "comment",
                comment,
                "maxTimeMS",
                5000);
        return shard.isEmpty() ? command : command.append("$_passthroughToShard", doc("shard", shard));
    }

    /**
     * The server sends one code point too many, which shows that a path was cut. Cutting by code points fails on a name
     * that is not UTF-8, which the server stores, so short ones are left alone.
     */
    private static String shortened(String path) {
        return "{$cond: [{$gt: [{$strLenBytes: '" + path + "'}, " + FieldPaths.MAX_CODE_POINTS + "]}, {$substrCP: ['"
                + path + "', 0, " + (FieldPaths.MAX_CODE_POINTS + 1) + "]}, '" + path + "']}";
    }

    /** Passes every event up to the limit. {@link EventLimit} says why a larger one fails the cursor. */
    private static BsonDocument failAbove(int eventLimitBytes) {
        BsonDocument above = doc("$gt", array(doc("$bsonSize", "$$ROOT"), eventLimitBytes));
        return doc(
                "$match",
                doc(
                        "$expr",
                        doc("$toInt", doc("$cond", array(above, "mongowatch asks again with a smaller batch", 1)))));
    }

    /**
     * Keeps one cluster time in n. Its increment restarts each second, so the seconds are added to it. Drops and
     * renames always pass.
     */
    private static BsonDocument filter(Sampling sampling) {
        List<BsonDocument> kept = new ArrayList<>();
        kept.add(doc("$expr", doc("$eq", array(doc("$mod", array(TICK, sampling.oneIn())), 0))));
        kept.add(COLLECTION_EVENTS);
        if (!sampling.flooding().isEmpty()) {
            kept.add(doc(
                    "$nor",
                    sampling.flooding().stream()
                            .map(namespace ->
                                    doc("ns", doc("db", namespace.database(), "coll", namespace.collection())))
                            .toList()));
        }
        return doc("$or", kept);
    }
}
