package io.mongowatch.source.write.oplog;

import io.mongowatch.mongo.Cursor;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Agents find the watcher by its cursors on the primaries. While it reads a shard from a secondary, this keeps one there. */
final class Beacon {
    private static final long RENEWED_MILLIS = 4000;

    private final ReplicaSet set;
    private @Nullable Cursor cursor;
    private long renewedMillis;

    Beacon(ReplicaSet set) {
        this.set = set;
    }

    void show(long now, BsonDocument comment) {
        if (now - renewedMillis < RENEWED_MILLIS) {
            return;
        }
        renewedMillis = now;
        Cursor earlier = cursor;
        Cursor fresh = set.primaryGateway().cursor(OplogQueries.DATABASE);
        cursor = fresh;
        fresh.open(OplogQueries.beacon(comment)).onComplete(opened -> {
            if (earlier != null) {
                earlier.close();
            }
        });
    }

    Future<Void> hide() {
        Cursor shown = cursor;
        cursor = null;
        return shown == null ? Future.succeededFuture() : shown.close();
    }
}
