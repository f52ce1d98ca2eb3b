package io.mongowatch.mongo;

import io.mongowatch.parse.Reply;
import io.vertx.core.Future;
import org.bson.BsonDocument;

/** Carries commands to one server. Every failure is a {@link ServerError}. */
public interface Connection {
    /** The commands of one cursor, which the server accepts only in the session that opened it. */
    interface Session {
        Future<Reply> send(String database, BsonDocument command);

        /** Frees it for other commands. */
        void close();

        /**
         * Ends it for good. A cursor lasts as long as its session is used, so this lets one that could not be killed
         * expire.
         */
        void abandon();
    }

    Future<Reply> send(String database, BsonDocument command);

    Future<Session> session();

    /**
     * The same connection, for commands that go where the URI's read preference says, or else to a secondary if there
     * is one.
     */
    Connection forBulk();

    Future<Void> close();
}
