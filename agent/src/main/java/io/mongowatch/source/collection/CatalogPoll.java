package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.parse.cluster.Privileges;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.CollectionActivity;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Lists the collections. Between full passes it re-lists only the databases in which the stream shows a change. */
public final class CatalogPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("catalog")
            .offers(Catalog.class)
            .offers(CollectionGone.class)
            .needs(Grant.Resource.CLUSTER, "listDatabases")
            .needs(Grant.Resource.DATABASES, "listCollections")
            .easedWhenQuiet()
            .polled(ofSeconds(2));

    public static final int MAX_COLLECTIONS = 20_000;
    private static final int MAX_VIEWS = 2000;
    private static final long MIN_PASS_MILLIS = 10_000;
    /** A full pass over many collections is repeated this much more slowly for each. */
    private static final long PASS_MILLIS_PER_COLLECTION = 25;

    private static final long PASS_MILLIS_PER_DATABASE = 500;

    private final EngineLink engine;
    private final Servers servers;
    private final CollectionActivity activity;
    private final Cadence fullPass = Cadence.every(Duration.ofMillis(MIN_PASS_MILLIS));
    private Catalog last = new Catalog(Map.of());
    private Optional<Privileges> listedWith = Optional.empty();
    private @Nullable Tuning listedUnder;

    /** The watched names that one pass has found, as many as there is room for. */
    private final class Listing {
        final Map<Namespace, Catalog.Type> collections = new HashMap<>();
        final Set<Namespace> views = new HashSet<>();
        long roomBytes = engine.inventory().memory().bytes(MemoryBudget.Share.CATALOG);
        boolean cut;

        void take(Namespace namespace, String type) {
            if (!engine.tuning().watches(namespace)) {
                return;
            }
            if (type.equals("view")) {
                addView(namespace);
            } else {
                add(namespace, type.equals("timeseries") ? Catalog.Type.TIMESERIES : Catalog.Type.COLLECTION);
            }
        }

        void add(Namespace namespace, Catalog.Type type) {
            if (collections.size() < MAX_COLLECTIONS && takeRoom(namespace)) {
                collections.put(namespace, type);
            } else {
                cut = true;
            }
        }

        void addView(Namespace namespace) {
            if (views.size() < MAX_VIEWS && takeRoom(namespace)) {
                views.add(namespace);
            }
        }

        private boolean takeRoom(Namespace namespace) {
            roomBytes -= namespace.sizeBytes();
            if (roomBytes < 0) {
                engine.inventory().memory().noteDropped(MemoryBudget.Share.CATALOG);
            }
            return roomBytes >= 0;
        }
    }

    public CatalogPoll(EngineLink engine, Servers servers, CollectionActivity activity) {
        this.engine = engine;
        this.servers = servers;
        this.activity = activity;
    }

    @Override
    public Future<String> read() {
        Set<String> changed = activity.takeChangedDatabases();
        if (fullPass.isDue(engine.now())
                || !listedWith.equals(servers.privileges())
                || !engine.tuning().equals(listedUnder)) {
            return listAll();
        }
        if (changed.isEmpty()) {
            return Future.succeededFuture(note());
        }
        Listing kept = new Listing();
        kept.cut = last.cut();
        last.collections().entrySet().stream()
                .filter(entry -> !changed.contains(entry.getKey().database()))
                .forEach(entry -> kept.add(entry.getKey(), entry.getValue()));
        last.views().stream().filter(view -> !changed.contains(view.database())).forEach(kept::addView);
        return list(changed, kept);
    }

    private Future<String> listAll() {
        fullPass.wake();
        listedUnder = engine.tuning();
        return servers.router(Priority.ROUTINE)
                .admin(doc("listDatabases", 1, "nameOnly", true))
                .compose(reply -> {
                    List<String> all = reply.children("databases").stream()
                            .map(database -> database.text("name"))
                            .filter(name -> !new Namespace(name, "").isInternal())
                            .toList();
                    return list(all, new Listing()).onSuccess(done -> {
                        long rest = last.collections().size() * PASS_MILLIS_PER_COLLECTION
                                + all.size() * PASS_MILLIS_PER_DATABASE;
                        fullPass.restFor(engine.now(), Math.max(MIN_PASS_MILLIS, rest));
                    });
                });
    }

    private Future<String> list(Collection<String> databases, Listing found) {
        return Steps.inTurn(databases, database -> list(database.intern(), found))
                .compose(done -> privilegesBehind(found))
                .map(privileges -> publish(found, privileges))
                .onFailure(failure -> fullPass.wake());
    }

    private Future<Void> list(String database, Listing found) {
        BsonDocument command = doc("listCollections", 1, "nameOnly", true, "authorizedCollections", true);
        return servers.router(Priority.ROUTINE)
                .each(
                        database,
                        command,
                        entry -> found.take(new Namespace(database, entry.text("name")), entry.text("type")));
    }

    /** A collection also leaves the list when a grant is taken away, and it is then not gone. */
    private Future<Privileges> privilegesBehind(Listing found) {
        boolean noneLeft = found.collections
                .keySet()
                .containsAll(engine.inventory().collections().keySet());
        return servers.privileges()
                .filter(known -> noneLeft)
                .map(Future::succeededFuture)
                .orElseGet(servers::readPrivileges);
    }

    private String publish(Listing found, Privileges privileges) {
        listedWith = Optional.of(privileges);
        last = new Catalog(
                found.collections,
                found.cut,
                privileges.listsEveryDatabase(),
                privileges.whollyListedDatabases(),
                found.collections.keySet().stream()
                        .map(Namespace::database)
                        .distinct()
                        .filter(database -> !privileges.mayStream(database))
                        .collect(Collectors.toSet()),
                found.views);
        engine.inventory().collections().keySet().stream()
                .filter(namespace ->
                        last.rulesOut(namespace) || !engine.tuning().watches(namespace))
                .toList()
                .forEach(namespace -> engine.emit(new CollectionGone(namespace)));
        engine.emit(last);
        return note();
    }

    private String note() {
        return last.cut() ? "only the first " + last.collections().size() + " collections are polled" : "";
    }
}
