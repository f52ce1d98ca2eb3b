package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.Reply;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.List;

/** Reads the definitions of one collection's indexes. */
final class IndexList {
    private IndexList() {}

    static Future<List<Reply>> read(SourceContext context, Namespace namespace) {
        return context.ifAllowed(namespace, "listIndexes")
                .compose(allowed ->
                        context.router().list(namespace.database(), doc("listIndexes", namespace.collection())));
    }
}
