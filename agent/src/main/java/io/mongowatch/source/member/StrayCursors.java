package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static io.mongowatch.mongo.Commands.fields;

import io.mongowatch.model.Namespace;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.IdleCursor;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Steps;
import io.mongowatch.schedule.Timers;
import io.vertx.core.Future;
import org.bson.BsonDocument;

/**
 * Closes the agent's cursors on a member that is no longer the primary. The driver sends {@code killCursors} to the new
 * one, so they would stay until their sessions expire. A mongos clears up after itself.
 */
public record StrayCursors(Timers timers, String agentId) {
    /** A cursor that the agent still reads is never idle for this long. */
    private static final long IDLE_MILLIS = 20_000;

    void closeLater(ReplicaSet set, String formerPrimary) {
        timers.after(2 * IDLE_MILLIS, () -> close(set.gateway(formerPrimary, Priority.ROUTINE)));
    }

    private Future<Void> close(Gateway member) {
        BsonDocument own = doc("type", "idleCursor", "cursor.originatingCommand.comment.mongowatch.id", agentId)
                .append("cursor.originatingCommand.pipeline", doc("$exists", true))
                .append(
                        "$expr",
                        doc("$lt", array("$cursor.lastAccessDate", doc("$subtract", array("$$NOW", IDLE_MILLIS)))));
        return member.operations(
                        doc("idleCursors", true), doc("$match", own), doc("$project", fields("ns", "cursor.cursorId")))
                .compose(rows -> Steps.inTurn(rows, row -> kill(member, IdleCursor.parse(row))));
    }

    private static Future<Reply> kill(Gateway member, IdleCursor cursor) {
        Namespace place = cursor.namespace();
        return member.run(place.database(), doc("killCursors", place.collection(), "cursors", array(cursor.id())));
    }
}
