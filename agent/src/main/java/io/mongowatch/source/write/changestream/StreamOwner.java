package io.mongowatch.source.write.changestream;

import io.mongowatch.model.Namespace;
import io.mongowatch.mongo.ServerError;
import org.bson.BsonDocument;

/** What one stream needs from, and tells, the feed that it belongs to. */
interface StreamOwner {
    /** The comment by which other agents recognise this one's cursors. */
    BsonDocument comment();

    int streams();

    /** What the grants keep the feed from seeing, or empty. */
    String coverageNote();

    void passThroughRefused(ServerError error);

    /** Tells the polls that a collection was written to, or is gone. */
    void noticed(Namespace namespace, boolean gone);
}
