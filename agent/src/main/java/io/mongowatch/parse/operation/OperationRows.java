package io.mongowatch.parse.operation;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.parse.Reply;
import java.util.ArrayList;
import java.util.List;

/** The rows of {@code $currentOp} for multi-document writes, long operations, open transactions and migrations. */
public record OperationRows(List<Reply> rows) {
    /** The server is asked for no more rows than this, and no more paths for each operator of an update. */
    public static final int MAX_ROWS = 200;

    public static final int MAX_PATHS = 32;

    public Operations operations(long now) {
        List<Operations.Operation> running = new ArrayList<>();
        for (Reply row : rows) {
            if (row.has("micros")) {
                running.add(operation(row, Namespace.parse(row.text("ns")), row.text("op"), "micros"));
            }
            if (row.has("open")) {
                running.add(operation(row, new Namespace("", ""), "transaction", "open"));
            }
        }
        return new Operations(now, running, rows.size() == MAX_ROWS);
    }

    /** Whether an operation stands still, or may do so among those that were left out. */
    public boolean mayHoldWaits() {
        return rows.size() == MAX_ROWS || rows.stream().anyMatch(row -> row.isTrue("still"));
    }

    /** The migrations that are in their critical section. */
    public List<Reply> donors() {
        return rows.stream().filter(row -> row.isTrue("donor")).toList();
    }

    private static Operations.Operation operation(Reply row, Namespace namespace, String op, String micros) {
        return new Operations.Operation(
                namespace,
                op,
                row.isTrue("multi"),
                row.text("opid"),
                row.text("appName"),
                row.number(micros) / 1e6,
                fieldsOf(row));
    }

    /** The top-level fields that an update writes. A list that may have been cut counts as unknown, and is empty. */
    private static List<String> fieldsOf(Reply row) {
        List<String> paths = row.children("written").stream()
                .flatMap(operator -> operator.texts("paths").stream())
                .toList();
        return paths.size() >= MAX_PATHS
                ? List.of()
                : paths.stream()
                        .map(path -> FieldPaths.root(FieldPaths.shortened(path)))
                        .distinct()
                        .toList();
    }
}
