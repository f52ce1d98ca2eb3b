package io.mongowatch.source.write.changestream;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;

/** The aggregation that opens a change stream. The server sends keys, paths and sizes, and no other values. */
public final class StreamCommand {
    /** Each value is sized alone: all of an update's paths together can exceed the size of a document. */
    private static final BsonDocument SIZES = BsonDocument.parse("""
      {$project: {o: "$operationType", ns: 1, to: 1, k: "$documentKey", t: "$clusterTime", w: "$wallTime",
        u: {$cond: [{$eq: ["$operationType", "update"]},
          {$let: {vars: {f: {$objectToArray: "$updateDescription.updatedFields"}},
            in: {n: {$size: "$$f"}, r: {$slice: ["$updateDescription.removedFields", 4]},
              f: {$map: {input: {$slice: ["$$f", 24]}, in: ["$$this.k", {$bsonSize: {v: "$$this.v"}}]}}}}},
          {$bsonSize: "$fullDocument"}]}}}""");

    private static final BsonDocument TICK =
            BsonDocument.parse("{$add: [{$tsSecond: '$clusterTime'}, {$tsIncrement: '$clusterTime'}]}");

    /**
     * The test of the time is always true, and is there for its shape. The server sorts the clauses of its oplog filter by shape and pays for each test that it reaches. This one puts the sampling ahead of the server's own twenty tests, which saves a third of the cost.
     */
    private static final BsonDocument COLLECTION_EVENTS = doc(
            "operationType",
            doc("$in", array("drop", "rename", "dropDatabase", "invalidate")),
            "clusterTime",
            doc("$gt", new BsonTimestamp(1, 0)));

    private StreamCommand() {}

    /** The database is empty for the whole cluster, and the shard is empty for a merged stream or a replica set. */
    public static BsonDocument open(
            String database, String shard, long clusterTime, Sampling sampling, BsonDocument comment) {
        BsonDocument options = doc("startAtOperationTime", new BsonTimestamp(clusterTime));
        if (database.isEmpty()) {
            options.append("allChangesForCluster", BsonBoolean.TRUE);
        }
        List<BsonDocument> stages = new ArrayList<>(List.of(doc("$changeStream", options)));
        if (sampling.oneIn() > 1) {
            stages.add(doc("$match", filter(sampling)));
        }
        stages.add(SIZES);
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

    /** The increment restarts each second, so the seconds are added in. Drops and renames always pass. */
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
