package io.mongowatch.mongo;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.parse.Reply;
import io.vertx.core.Future;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * A server cursor driven by hand. The driver's own change stream hides empty batches and the post-batch token, and
 * without them a quiet stream and a stuck one look the same.
 */
public final class Cursor {
    private final Connection connection;
    private final String database;
    private Connection.@Nullable Session session;
    private @Nullable BsonValue comment;
    private String collection = "";
    private long id;
    private boolean closed;

    Cursor(Connection connection, String database) {
        this.connection = connection;
        this.database = database;
    }

    public Future<Reply> open(BsonDocument command) {
        comment = command.get("comment");
        return connection.session().compose(started -> {
            session = started;
            return send(command);
        });
    }

    public boolean isOpen() {
        return id != 0;
    }

    /** The next batch. A change stream waits up to {@code awaitMillis} for one; other cursors take zero. */
    public Future<Reply> next(int batchSize, int awaitMillis) {
        BsonDocument command = doc("getMore", id, "collection", collection, "batchSize", batchSize);
        if (awaitMillis > 0) {
            command.append("maxTimeMS", new BsonInt32(awaitMillis));
        }
        if (comment != null) {
            command.append("comment", comment);
        }
        return send(command);
    }

    /**
     * Kills the server's cursor. It never fails: a cursor that cannot be reached, as behind a dead mongos, expires with
     * its session.
     */
    public Future<Void> close() {
        closed = true;
        Connection.Session held = session;
        long open = id;
        id = 0;
        session = null;
        Future<Reply> killed = open == 0
                ? Future.succeededFuture(Reply.EMPTY)
                : connection.send(database, doc("killCursors", collection, "cursors", array(open)));
        return killed.otherwise(Reply.EMPTY)
                .onSuccess(done -> {
                    if (held == null) {
                        return;
                    }
                    if (open == 0 || (done.value("cursorsKilled") instanceof BsonArray ids && !ids.isEmpty())) {
                        held.close();
                    } else {
                        held.abandon();
                    }
                })
                .mapEmpty();
    }

    private Future<Reply> send(BsonDocument command) {
        Connection.Session held = session;
        if (held == null) {
            return Future.failedFuture(new ServerError(0, "the cursor is closed"));
        }
        return held.send(database, command).onSuccess(reply -> {
            boolean opening = collection.isEmpty();
            if (opening) {
                collection = reply.text("cursor", "ns").substring(database.length() + 1);
            }
            if (opening || !closed) {
                id = reply.value("cursor", "id") instanceof BsonInt64 number ? number.getValue() : 0;
            }
            if (closed) {
                close();
            }
        });
    }
}
