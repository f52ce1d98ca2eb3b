package io.mongowatch.parse.log;

import static io.mongowatch.parse.Bson.array;
import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.FailedWrite;
import io.mongowatch.model.write.FinishedWrite;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * One slow update or delete statement in a server's log.
 *
 * @param batch the attributes of the {@code bulkWrite} that it belongs to; empty if there is none
 * @param atMillis when it ended, on the agent's clock
 */
public record LoggedWrite(Reply line, Reply batch, long atMillis) {
    private static final String MASK = "###";
    private static final int MAX_PATHS = 64;

    /** The updates and deletes of a collection since a time that could each change many documents. */
    public static Stream<LoggedWrite> ofManyDocuments(ServerLog log, Namespace namespace, long sinceMillis) {
        List<Reply> batches = log.slowOperationsWith("bulkWrite").toList();
        // A statement of a bulkWrite has the type msg.
        return log.slowOperationsWith("type\":\"update", "type\":\"remove", "type\":\"msg")
                .filter(line -> log.atMillis(line) >= sinceMillis
                        && Namespace.parse(line.text("attr", "ns")).equals(namespace))
                .map(line -> new LoggedWrite(line, batchOf(line, batches), log.atMillis(line)))
                .filter(write -> write.isWrite() && write.multi().isPresent());
    }

    /** A command is logged after its statements, under the same connection. */
    private static Reply batchOf(Reply statement, List<Reply> batches) {
        return batches.stream()
                .filter(batch ->
                        batch.text("ctx").equals(statement.text("ctx")) && batch.millis("t") >= statement.millis("t"))
                .findFirst()
                .map(batch -> batch.child("attr"))
                .orElse(Reply.EMPTY);
    }

    private Reply attr() {
        return line.child("attr");
    }

    private Reply command() {
        return line.child("attr", "command");
    }

    private Reply update() {
        return command().child(command().has("u") ? "u" : "updateMods");
    }

    private boolean isDelete() {
        return attr().text("type").equals("remove") || command().has("delete");
    }

    private boolean isWrite() {
        return !attr().text("type").equals("msg") || isDelete() || command().has("update");
    }

    public FinishedWrite asFinished() {
        return new FinishedWrite(isDelete(), attr().numberOr(0, isDelete() ? "ndeleted" : "nModified"));
    }

    /** The line of a {@code bulkWrite}'s statement never names an error, but has a count only if it reached its end. */
    public boolean failed() {
        if (!attr().text("type").equals("msg")) {
            return attr().has("errName");
        }
        boolean batchSucceeded =
                batch.isTrue("command", "errorsOnly") && !batch.has("errName") && batch.numberOr(0, "nreturned") == 0;
        return !batchSucceeded && !attr().has("nMatched") && !attr().has("ndeleted");
    }

    /** The router itself retries a write that met a stale routing table. */
    public boolean isRetriedByRouter() {
        return error().startsWith("Stale");
    }

    private String error() {
        String name = attr().has("errName") ? attr().text("errName") : batch.text("errName");
        return name.isEmpty() ? "An error that the log does not name" : name;
    }

    /** Empty for a write that could change only one document. */
    private Optional<FailedWrite.Multi> multi() {
        String flag = attr().text("type").equals("remove") ? "limit" : "multi";
        if (command().isTrue("multi") || command().numberOr(1, "limit") == 0) {
            return Optional.of(FailedWrite.Multi.STATED);
        }
        if (command().text(flag).equals(MASK)) {
            return Optional.of(FailedWrite.Multi.MASKED);
        }
        return Optional.of(FailedWrite.Multi.CUT_OFF)
                .filter(cut -> line.has("truncated") && !command().has(flag));
    }

    /** The same on each shard that one write reached, and for each try of it. */
    public Object identity() {
        return List.of(attr().text("appName"), isDelete(), command().bson());
    }

    /**
     * A filter for the documents that it left unchanged. An update's own filter still matches those that it changed, so
     * they can be told apart only if it sets constants.
     */
    public Optional<BsonDocument> whatIsLeft() {
        BsonDocument filter = ShapeParser.filterOf(command());
        if (!multi().equals(Optional.of(FailedWrite.Multi.STATED))
                || line.has("truncated")
                || command().has("collation")
                || filter.toJson().matches("(?s).*(\\$where|\\$function).*")) {
            return Optional.empty();
        }
        if (isDelete()) {
            return Optional.of(filter);
        }
        BsonDocument set = update().child("$set").bson();
        boolean constant = update().bson().size() == 1
                && !set.isEmpty()
                && set.keySet().stream().noneMatch(path -> path.contains(".$"));
        return constant
                ? Optional.of(doc("$and", array(filter, doc("$nor", array(BsonKey.filter(BsonKey.of(set)))))))
                : Optional.empty();
    }

    public FailedWrite asFailure(OptionalDouble remaining) {
        List<String> written = update().bson().keySet().stream()
                .filter(operator -> operator.startsWith("$"))
                .flatMap(operator -> update().child(operator).bson().keySet().stream())
                .map(FieldPaths::shortened)
                .toList();
        return new FailedWrite(
                atMillis - (long) attr().numberOr(0, "durationMillis"),
                atMillis,
                isDelete(),
                multi().orElseThrow(),
                error(),
                attr().text("appName"),
                ShapeParser.filterOf(command()).keySet().stream()
                        .filter(field -> !field.startsWith("$"))
                        .limit(MAX_PATHS)
                        .map(FieldPaths::shortened)
                        .toList(),
                // An incomplete list would pass for the whole, so it is given as unknown.
                line.has("truncated") || written.size() > MAX_PATHS ? List.of() : written,
                remaining);
    }
}
