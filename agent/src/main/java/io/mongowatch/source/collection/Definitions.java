package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.Servers;
import io.vertx.core.Future;
import java.util.List;

/** Reads how one collection and its indexes are defined. */
record Definitions(Servers servers, CollectionReads reads) {
    Future<List<Reply>> indexes(Namespace namespace) {
        return reads.ifAllowed(namespace, "listIndexes")
                .compose(allowed -> servers.router(Priority.ROUTINE)
                        .list(namespace.database(), doc("listIndexes", namespace.collection())));
    }

    Future<Reply> options(Namespace namespace) {
        return servers.router(Priority.ROUTINE)
                .first(namespace.database(), doc("listCollections", 1, "filter", doc("name", namespace.collection())))
                .map(entry -> entry.child("options"));
    }
}
