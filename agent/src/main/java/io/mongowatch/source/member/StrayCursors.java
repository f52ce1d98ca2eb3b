package io.mongowatch.source.member;

import static io.mongowatch.mongo.Commands.array;
import static io.mongowatch.mongo.Commands.doc;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Namespace;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import org.bson.BsonDocument;

/**
 * Closes the agent's cursors on a member that is no longer the primary. The driver sends {@code killCursors} to the new one, so they
 * would stay until their sessions expire. A mongos clears up after itself.
 */
final class StrayCursors {
    /** A cursor that the agent still reads is never idle for this long. */
    static final long IDLE_MILLIS = 20_000;

    private StrayCursors() {}

    static Future<Void> close(SourceContext context, Gateway member) {
        BsonDocument own = doc(
                "type",
                "idleCursor",
                "cursor.originatingCommand.comment.mongowatch.id",
                new Reply(context.cursorComment).text("mongowatch", "id"),
                "cursor.originatingCommand.pipeline",
                doc("$exists", true),
                "$expr",
                doc("$lt", array("$cursor.lastAccessDate", doc("$subtract", array("$$NOW", IDLE_MILLIS)))));
        return member.list(
                        "admin",
                        Commands.aggregate(
                                1,
                                doc("$currentOp", doc("idleCursors", true)),
                                doc("$match", own),
                                doc("$project", doc("ns", 1, "id", "$cursor.cursorId"))))
                .compose(rows -> SourceContext.inTurn(rows, row -> {
                    Namespace place = Namespace.parse(row.text("ns"));
                    return member.run(
                            place.database(),
                            doc("killCursors", place.collection(), "cursors", array(requireNonNull(row.value("id")))));
                }));
    }
}
