package io.mongowatch.detect;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.Confirm;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;

/** One document. With the shard key in it, the same {@code _id} on two shards is two documents. */
record DocumentId(Namespace namespace, Key key) {
    static final double LIMIT_BYTES = 16 * MIB;

    Probe size(boolean findField) {
        return new Probe.SizeDocument(namespace, key, findField);
    }

    /** A command that prints this document's size. */
    Confirm confirmSize() {
        return Confirm.on(namespace)
                .code(".aggregate([{$match: ")
                .filter(key)
                .code("}, {$project: {bytes: {$bsonSize: \"$$ROOT\"}}}])");
    }
}
