package io.mongowatch.mongo;

import io.mongowatch.parse.Bson;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;

/** Builds commands from values, so that a name or key never passes through a parser. */
public final class Commands {
    private Commands() {}

    /** A document of alternating names and values. */
    public static BsonDocument doc(Object... pairs) {
        return Bson.doc(pairs);
    }

    public static BsonArray array(Object... items) {
        return Bson.array(items);
    }

    /** An aggregation on a collection, or on the database if {@code target} is 1. */
    public static BsonDocument aggregate(Object target, BsonDocument... stages) {
        return doc("aggregate", target, "pipeline", List.of(stages), "cursor", doc("batchSize", Gateway.BATCH_SIZE));
    }
}
