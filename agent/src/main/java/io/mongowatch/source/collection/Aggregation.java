package io.mongowatch.source.collection;

import io.mongowatch.model.Namespace;
import io.mongowatch.mongo.Commands;
import java.util.List;
import org.bson.BsonDocument;

/** Makes a command of a parser's stages. */
final class Aggregation {
    private Aggregation() {}

    static BsonDocument on(Namespace namespace, List<BsonDocument> stages) {
        return Commands.aggregate(namespace.collection(), stages.toArray(BsonDocument[]::new));
    }
}
