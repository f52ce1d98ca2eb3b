package io.mongowatch.ledger.write;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Scoped;
import io.mongowatch.model.operation.Operations;
import java.util.List;

/**
 * Where a run of writes goes: the deletes of a collection, or its updates to one field.
 *
 * @param root the top-level field; empty for deletes and for whole documents
 */
public record Place(@Override Namespace subject, boolean delete, String root) implements Scoped {
    public static Place deletesOf(Namespace namespace) {
        return new Place(namespace, true, "");
    }

    public String verb() {
        return delete ? "deleteMany" : "updateMany";
    }

    /** Whether a write to these top-level fields, or to unknown ones, can change this place. */
    public boolean isReachedBy(boolean deletes, List<String> fields) {
        return delete == deletes && (fields.isEmpty() || fields.contains(root));
    }

    public boolean isReachedBy(Operations.Operation op) {
        return op.multi()
                && subject.equals(op.namespace())
                && isReachedBy(op.op().equals("remove"), op.fields());
    }
}
