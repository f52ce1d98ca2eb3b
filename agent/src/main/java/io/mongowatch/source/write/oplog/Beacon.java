package io.mongowatch.source.write.oplog;

import static java.time.Duration.ofSeconds;

import io.mongowatch.mongo.Cursor;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Agents find the watcher by its cursors on the primaries. While it reads a shard from a secondary, this keeps one
 * there.
 */
final class Beacon {
    private final ReplicaSet set;
    private final Cadence renewals = Cadence.every(ofSeconds(4));
    private @Nullable Cursor cursor;

    Beacon(ReplicaSet set) {
        this.set = set;
    }

    void show(long now, BsonDocument comment) {
        if (!renewals.take(now)) {
            return;
        }
        Cursor earlier = cursor;
        Cursor fresh = set.primary(Priority.ROUTINE).cursor(OplogQueries.DATABASE);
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
