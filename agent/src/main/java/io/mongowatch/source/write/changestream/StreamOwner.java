package io.mongowatch.source.write.changestream;

import io.mongowatch.mongo.ServerError;

/** What one change stream needs from, and tells, the feed that it belongs to. */
interface StreamOwner {
    int streams();

    /** What keeps the feed from seeing everything, or empty. */
    String coverageNote();

    void passThroughRefused(ServerError error);
}
