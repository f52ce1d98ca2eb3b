package io.mongowatch.parse.operation;

import static io.mongowatch.parse.Bson.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import java.util.Optional;
import java.util.OptionalDouble;
import org.bson.BsonDocument;

/** What {@code $queryStats} has counted of one shape and application since the server began to record it. */
public record QueryStatsRow(String keyHash, Optional<Shape> shape, String appName, Runs runs) {
    public static QueryStatsRow of(Reply row) {
        Reply shape = row.child("shape");
        Namespace namespace = Namespace.of(shape.text("cmdNs", "db"), shape.text("cmdNs", "coll"));
        // It names its command in a field, where a real one has it as a key.
        BsonDocument command = doc(shape.text("command"), namespace.collection());
        command.putAll(shape.bson());
        Optional.ofNullable(row.value("hint")).ifPresent(hint -> command.put("hint", hint));
        return new QueryStatsRow(
                row.text("keyHash"),
                ShapeParser.shape(namespace, new Reply(command)),
                row.text("appName"),
                new Runs(
                        row.number("runs"),
                        row.number("micros") / 1e6,
                        row.numberOr(0, "documents"),
                        row.numberOr(0, "keys"),
                        row.numberOr(0, "returned")));
    }

    /** How many queries {@code serverStatus} says were passed over. It is empty if the server records none. */
    public static OptionalDouble skipped(Reply status) {
        Reply store = status.child("metrics", "queryStats");
        return store.numberOr(0, "numEntries") > 0
                ? OptionalDouble.of(store.numberOr(0, "numRateLimitedRequests"))
                : OptionalDouble.empty();
    }
}
