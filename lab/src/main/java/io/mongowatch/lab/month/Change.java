package io.mongowatch.lab.month;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import java.util.List;

/**
 * What one write does to one document.
 *
 * @param path empty unless it is an update
 * @param bytes the size of the value that it sends
 */
record Change(Write.Op op, String path, int bytes) {
    static final Change DELETE = new Change(Write.Op.DELETE, "", 0);

    static Change insert(int bytes) {
        return new Change(Write.Op.INSERT, "", bytes);
    }

    static Change set(String path, int bytes) {
        return new Change(Write.Op.UPDATE, path, bytes);
    }

    static Change replace(int bytes) {
        return new Change(Write.Op.REPLACE, "", bytes);
    }

    Write event(long atMillis, Namespace namespace, Key key, int weight) {
        boolean update = op == Write.Op.UPDATE;
        return new Write(
                atMillis,
                namespace,
                op,
                key,
                weight,
                bytes,
                update ? List.of(path) : List.of(),
                path,
                update ? bytes : 0);
    }
}
