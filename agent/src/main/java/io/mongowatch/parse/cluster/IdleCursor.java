package io.mongowatch.parse.cluster;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.Reply;
import org.bson.BsonValue;

/** A cursor as {@code $currentOp} lists it. */
public record IdleCursor(Namespace namespace, BsonValue id) {
    public static IdleCursor parse(Reply row) {
        return new IdleCursor(Namespace.parse(row.text("ns")), requireNonNull(row.value("cursor", "cursorId")));
    }
}
