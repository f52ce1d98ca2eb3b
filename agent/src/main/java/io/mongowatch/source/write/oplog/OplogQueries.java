package io.mongowatch.source.write.oplog;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;

/** The queries on {@code local.oplog.rs}. */
final class OplogQueries {
    static final String DATABASE = "local";

    private static final String COLLECTION = "oplog.rs";
    private static final int MAX_TIME_MILLIS = 5000;

    private OplogQueries() {}

    /**
     * Whole entries, since any projection or further filter costs the server more than it saves. The cursor does not
     * wait for new ones, which would hold its turn at the memory for replies.
     */
    static BsonDocument tail(long clusterTime, BsonDocument comment) {
        return committed(doc("$gte", new BsonTimestamp(clusterTime)))
                .append("tailable", BsonBoolean.TRUE)
                .append("batchSize", new BsonInt32(0))
                .append("comment", comment);
    }

    static BsonDocument entry(long clusterTime) {
        return committed(new BsonTimestamp(clusterTime))
                .append("limit", new BsonInt32(1))
                .append("maxTimeMS", new BsonInt32(MAX_TIME_MILLIS));
    }

    /** Whether an entry is a part of a transaction, and which came before it. */
    static BsonDocument link(long clusterTime) {
        return entry(clusterTime)
                .append(
                        "projection",
                        doc(
                                "_id",
                                0,
                                "previous",
                                "$prevOpTime.ts",
                                "part",
                                doc("$or", array("$o.partialTxn", "$o.prepare"))));
    }

    /** The time of the oldest entry, and whether it is the first that the replica set ever wrote. */
    static BsonDocument oldest() {
        BsonDocument first =
                doc("$and", array(doc("$eq", array("$op", "n")), doc("$eq", array("$o.msg", "initiating set"))));
        return doc(
                "find",
                COLLECTION,
                "sort",
                doc("$natural", 1),
                "limit",
                1,
                "projection",
                doc("_id", 0, "ts", 1, "first", first));
    }

    /** The cursor of a {@link Beacon}, which is never read. */
    static BsonDocument beacon(BsonDocument comment) {
        return doc(
                "find",
                COLLECTION,
                "sort",
                doc("$natural", -1),
                "projection",
                doc("_id", 0, "ts", 1),
                "batchSize",
                0,
                "comment",
                comment);
    }

    private static BsonDocument committed(BsonValue time) {
        return doc("find", COLLECTION, "filter", doc("ts", time), "readConcern", doc("level", "majority"));
    }
}
