package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.source.AccessPoll;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Privileges;
import io.mongowatch.source.SourceContext;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lists the collections. Between full passes it re-lists only the databases in which the stream shows a change. */
public final class CatalogPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("catalog")
            .offers(Catalog.class)
            .offers(CollectionGone.class)
            .needs(Grant.Resource.CLUSTER, "listDatabases")
            .needs(Grant.Resource.DATABASES, "listCollections")
            .easedWhenQuiet()
            .polled(ofSeconds(2), CatalogPoll::new);

    public static final int MAX_COLLECTIONS = 20_000;
    private static final int MAX_VIEWS = 2000;
    private static final long MIN_PASS_MILLIS = 10_000;
    /** A full pass over many collections is repeated this much more slowly for each. */
    private static final long PASS_MILLIS_PER_COLLECTION = 25;

    private final SourceContext context;
    private final Set<Namespace> views = new HashSet<>();
    private long nextPassMillis;
    private @Nullable Privileges listedWith;
    private @Nullable Tuning listedUnder;
    private String note = "";

    CatalogPoll(SourceContext context) {
        this.context = context;
    }

    @Override
    public Future<String> read() {
        Set<String> changed = context.activity.takeChangedDatabases();
        if (context.now() >= nextPassMillis
                || !Objects.equals(listedWith, context.privileges)
                || !context.tuning().equals(listedUnder)) {
            return listAll();
        }
        if (changed.isEmpty()) {
            return Future.succeededFuture(note);
        }
        Map<Namespace, Catalog.Type> kept = new HashMap<>(context.inventory.collections());
        kept.keySet().removeIf(namespace -> changed.contains(namespace.database()));
        views.removeIf(view -> changed.contains(view.database()));
        return list(changed, kept);
    }

    private Future<String> listAll() {
        nextPassMillis = 0;
        listedUnder = context.tuning();
        views.clear();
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

    private Future<String> list(Collection<String> databases, Map<Namespace, Catalog.Type> found) {
        return SourceContext.inTurn(
                        databases,
                        database -> context.router()
                                .each(
                                        database,
                                        doc("listCollections", 1, "nameOnly", true, "authorizedCollections", true),
                                        entry -> take(
                                                new Namespace(database, entry.text("name")),
                                                entry.text("type"),
                                                found)))
                .compose(done -> {
                    // A collection also leaves the list when a grant is taken away, and it is then not gone.
                    Privileges known = context.privileges;
                    return known != null
                                    && found.keySet()
                                            .containsAll(context.inventory
                                                    .collections()
                                                    .keySet())
                            ? Future.succeededFuture(known)
                            : AccessPoll.refresh(context);
                })
                .map(privileges -> publish(found, privileges))
                .onFailure(failure -> nextPassMillis = 0);
    }

    private void take(Namespace namespace, String type, Map<Namespace, Catalog.Type> found) {
        if (!context.tuning().watches(namespace)) {
            return;
        }
        if (type.equals("view")) {
            if (views.size() < MAX_VIEWS) {
                views.add(namespace);
            }
        } else if (found.size() < MAX_COLLECTIONS) {
            found.put(namespace, type.equals("timeseries") ? Catalog.Type.TIMESERIES : Catalog.Type.COLLECTION);
        }
    }

    private String publish(Map<Namespace, Catalog.Type> found, Privileges privileges) {
        listedWith = privileges;
        Catalog catalog = new Catalog(
                found,
                found.size() >= MAX_COLLECTIONS,
                privileges.listsEveryDatabase(),
                privileges.whollyListedDatabases(),
                found.keySet().stream()
                        .map(Namespace::database)
                        .distinct()
                        .filter(database -> !privileges.mayStream(database))
                        .collect(Collectors.toSet()),
                Set.copyOf(views));
        context.inventory.collections().keySet().stream()
                .filter(namespace ->
                        catalog.rulesOut(namespace) || !context.tuning().watches(namespace))
                .toList()
                .forEach(namespace -> context.emit(new CollectionGone(namespace)));
        context.emit(catalog);
        note = catalog.cut() ? "only the first " + MAX_COLLECTIONS + " collections are polled" : "";
        return note;
    }
}
