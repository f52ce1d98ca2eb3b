package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.mongo.Reply;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;

/** Reads the definitions of one collection's indexes. */
final class IndexList {
    private static final Set<String> PLAIN_OPTIONS = Set.of("v", "key", "name", "background");

    private IndexList() {}

    static Future<List<Reply>> read(SourceContext context, Namespace namespace) {
        return context.ifAllowed(namespace, "listIndexes")
                .compose(allowed ->
                        context.router().list(namespace.database(), doc("listIndexes", namespace.collection())));
    }

    static Future<Answer.Indexes> answer(SourceContext context, Probe.ListIndexes probe) {
        return read(context, probe.subject())
                .map(rows -> new Answer.Indexes(
                        context.now(),
                        probe.subject(),
                        rows.stream()
                                .map(row -> new Answer.Index(
                                        row.text("name"),
                                        List.copyOf(row.child("key").bson().keySet()),
                                        PLAIN_OPTIONS.containsAll(row.bson().keySet())
                                                && !row.text("name").equals("_id_")))
                                .toList()));
    }
}
