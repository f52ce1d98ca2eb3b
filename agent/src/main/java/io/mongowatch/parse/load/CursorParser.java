package io.mongowatch.parse.load;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.IdleCursors;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.ShapeParser;
import java.util.List;
import java.util.function.Predicate;

/** Reads the groups of a member's idle cursors. */
public final class CursorParser {
    private CursorParser() {}

    public static IdleCursors of(MemberId member, List<Reply> rows, Predicate<Namespace> watched) {
        return new IdleCursors(
                member, rows.stream().map(row -> group(row, watched)).toList());
    }

    private static IdleCursors.Group group(Reply row, Predicate<Namespace> watched) {
        Namespace namespace = Namespace.parse(row.text("ns"));
        boolean named = !namespace.collection().startsWith("$cmd") && watched.test(namespace);
        Reply command = row.child("brief");
        boolean changeStream = row.isTrue("tails") && command.has("aggregate");
        return new IdleCursors.Group(
                named ? namespace : null,
                named && !changeStream
                        ? ShapeParser.shape(namespace, command).map(Shape::text).orElse("")
                        : "",
                changeStream,
                row.text("appName"),
                row.number("count"));
    }
}
