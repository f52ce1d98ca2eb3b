package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.source.Poll;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Lists the collections. Between full passes it re-lists only the databases in which the stream shows a change. */
public final class CatalogPoll implements Poll {
    public static final int MAX_COLLECTIONS = 20_000;
    private static final long MIN_PASS_MILLIS = 10_000;
    /** A full pass over many collections is repeated this much more slowly for each. */
    private static final long PASS_MILLIS_PER_COLLECTION = 25;

    private final SourceContext context;
    private final Set<String> changed = new HashSet<>();
    private long nextPassMillis;
    private String note = "";

    public CatalogPoll(SourceContext context) {
        this.context = context;
    }

    /** Notes a collection that the stream named. */
    public void noticed(Namespace namespace) {
        if (changed.size() < MAX_COLLECTIONS
                && note.isEmpty()
                && !context.inventory.collections().containsKey(namespace)) {
            changed.add(namespace.database());
        }
    }

    public void dropped(Namespace namespace) {
        changed.add(namespace.database());
    }

    @Override
    public Future<String> read() {
        List<String> databases = List.copyOf(changed);
        changed.clear();
        if (context.now() < nextPassMillis) {
            if (databases.isEmpty()) {
                return Future.succeededFuture(note);
            }
            Map<Namespace, Catalog.Type> kept = new HashMap<>(context.inventory.collections());
            kept.keySet().removeIf(namespace -> databases.contains(namespace.database()));
            return list(databases, kept);
        }
        Map<Namespace, Catalog.Type> found = new HashMap<>();
        return context.router().admin(doc("listDatabases", 1, "nameOnly", true)).compose(reply -> {
            List<String> all = reply.children("databases").stream()
                    .map(database -> database.text("name"))
                    .filter(name -> !new Namespace(name, "").isInternal())
                    .toList();
            return list(all, found)
                    .onSuccess(done -> nextPassMillis = context.now()
                            + Math.max(MIN_PASS_MILLIS, found.size() * PASS_MILLIS_PER_COLLECTION + all.size() * 500L));
        });
    }

    private Future<String> list(List<String> databases, Map<Namespace, Catalog.Type> found) {
        return SourceContext.inTurn(
                        databases,
                        database -> context.router()
                                .each(
                                        database,
                                        doc("listCollections", 1, "nameOnly", true, "authorizedCollections", true),
                                        entry -> {
                                            Namespace namespace = new Namespace(database, entry.text("name"));
                                            if (!entry.text("type").equals("view")
                                                    && found.size() < MAX_COLLECTIONS
                                                    && context.tuning().watches(namespace)) {
                                                found.put(
                                                        namespace,
                                                        entry.text("type").equals("timeseries")
                                                                ? Catalog.Type.TIMESERIES
                                                                : Catalog.Type.COLLECTION);
                                            }
                                        }))
                .onFailure(failure -> nextPassMillis = 0)
                .map(done -> {
                    context.inventory.collections().keySet().stream()
                            .filter(namespace -> !found.containsKey(namespace))
                            .toList()
                            .forEach(namespace -> context.emit(new CollectionGone(namespace)));
                    context.emit(new Catalog(found));
                    note = found.size() < MAX_COLLECTIONS
                            ? ""
                            : "only the first " + MAX_COLLECTIONS + " collections are polled";
                    return note;
                });
    }
}
