package io.mongowatch.detect.document;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.finding.Confirm;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;

/** One document. With the shard key in it, the same {@code _id} on two shards is two documents. */
public record DocumentId(Namespace namespace, Key key) {
    static final double LIMIT_BYTES = 16 * MIB;

    public Probe size(boolean findField) {
        return new Probe.SizeDocument(namespace, key, findField);
    }

    /** A command that prints this document's size. */
    public Confirm confirmSize() {
        return Confirm.on(namespace)
                .code(".aggregate([{$match: ")
                .filter(key)
                .code("}, {$project: {bytes: {$bsonSize: \"$$ROOT\"}}}])");
    }
}
