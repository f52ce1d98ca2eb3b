package io.mongowatch.mongo;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Clock;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.Privileges;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.QueryBudget;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;

/** The way to one server: read commands only, inside the budget, each with a time limit. */
public final class Gateway {
    /** With keys of the greatest length allowed, a batch of this many rows still fits the heap. */
    public static final int BATCH_SIZE = 1000;

    private static final int MAX_TIME_MILLIS = 5000;
    private static final Set<String> SERVERS_DATABASES = Set.of("admin", "config", "local");
    private static final Set<String> DESCRIBING_STAGES =
            Set.of("$collStats", "$indexStats", "$listCatalog", "$planCacheStats");

    private final Connection connection;
    private final Clock clock;
    private final QueryBudget budget;
    private final Priority priority;
    private final Refusals refusals;
    private final boolean forDocuments;

    Gateway(Connection connection, QueryBudget budget, Clock clock, Duration loginPause) {
        this(
                new MeteredConnection(connection, budget.costs, clock),
                budget,
                clock,
                new Refusals(clock, loginPause),
                Priority.ROUTINE,
                false);
    }

    private Gateway(
            Connection connection,
            QueryBudget budget,
            Clock clock,
            Refusals refusals,
            Priority priority,
            boolean forDocuments) {
        this.connection = connection;
        this.budget = budget;
        this.clock = clock;
        this.refusals = refusals;
        this.priority = priority;
        this.forDocuments = forDocuments;
    }

    Gateway at(Priority wanted) {
        return new Gateway(connection, budget, clock, refusals, wanted, forDocuments);
    }

    /** The same cluster, for reads of many documents, which spare the primaries where they can. */
    public Gateway forBulk() {
        return new Gateway(connection.forBulk(), budget, clock, refusals, priority, forDocuments);
    }

    /** The same server, for a caller that answers for the cost of reading the users' documents. No other may. */
    public Gateway forDocuments() {
        return new Gateway(connection, budget, clock, refusals, priority, true);
    }

    public Future<Reply> admin(BsonDocument command) {
        return run("admin", command);
    }

    public Future<Reply> run(String database, BsonDocument command) {
        return guarded(database, command, limited -> connection.send(database, limited));
    }

    /** All documents of a query whose result is known to be small. */
    public Future<List<Reply>> list(String database, BsonDocument command) {
        List<Reply> all = new ArrayList<>();
        return each(database, command, all::add).map(all);
    }

    /** The first document of a query, or an empty one. */
    public Future<Reply> first(String database, BsonDocument command) {
        return list(database, command).map(Reply::first);
    }

    /** The rows of {@code $currentOp} with these options, after some further stages. */
    public Future<List<Reply>> operations(BsonDocument options, BsonDocument... stages) {
        Stream<BsonDocument> pipeline = Stream.concat(Stream.of(doc("$currentOp", options)), Stream.of(stages));
        return list("admin", Commands.aggregate(1, pipeline.toArray(BsonDocument[]::new)));
    }

    /** Hands over a query's documents one batch at a time. */
    public Future<Void> each(String database, BsonDocument command, Consumer<Reply> action) {
        Cursor cursor = cursor(database);
        return guarded(database, command, cursor::open)
                .compose(reply -> drain(cursor, reply, action))
                .onComplete(done -> cursor.close());
    }

    /** A cursor outside the budget, for a feed of writes. */
    public Cursor cursor(String database) {
        return new Cursor(connection, database);
    }

    Future<Void> close() {
        return connection.close();
    }

    private Future<Void> drain(Cursor cursor, Reply reply, Consumer<Reply> action) {
        reply.batch().forEach(action);
        return cursor.isOpen()
                ? paid(() -> cursor.next(BATCH_SIZE, 0)).compose(next -> drain(cursor, next, action))
                : Future.succeededFuture();
    }

    private Future<Reply> guarded(String database, BsonDocument command, Function<BsonDocument, Future<Reply>> send) {
        String name = command.getFirstKey();
        List<Reply> stages = new Reply(command).children("pipeline");
        String firstStage = stages.isEmpty() ? "" : stages.get(0).bson().getFirstKey();
        boolean readsDocuments =
                name.equals("find") || (name.equals("aggregate") && !DESCRIBING_STAGES.contains(firstStage));
        if (readsDocuments && !forDocuments && !SERVERS_DATABASES.contains(database)) {
            return Future.failedFuture(new IllegalArgumentException("a read of documents must declare its cost"));
        }
        // Listing only the names that one may see needs no grant, while listing their options does.
        String extent = command.containsKey("authorizedCollections") ? "names" : "";
        String kind = String.join(" ", database, name, new Reply(command).text(name), firstStage, extent);
        Optional<ServerError> refused = refusals.of(kind);
        if (refused.isPresent()) {
            lookForNewGrants();
            return Future.failedFuture(refused.get());
        }
        BsonDocument limited = new BsonDocument();
        limited.putAll(command);
        limited.putIfAbsent("maxTimeMS", new BsonInt32(MAX_TIME_MILLIS));
        return paid(() -> send.apply(limited)).onFailure(failure -> {
            ServerError error = ServerError.of(failure);
            refusals.note(kind, error);
            if (error.isRefusal()) {
                lookForNewGrants();
            }
        });
    }

    private void lookForNewGrants() {
        if (refusals.takeGrantsTurn()) {
            paid(() -> connection.send("admin", doc("connectionStatus", 1, "showPrivileges", true)))
                    .map(Privileges::fingerprint)
                    .onSuccess(refusals::grantsRead);
        }
    }

    boolean wasRefusedByAtlas() {
        return refusals.byAtlas;
    }

    OptionalLong nextTryMillis() {
        return refusals.nextTryMillis();
    }

    private Future<Reply> paid(Supplier<Future<Reply>> send) {
        return budget.acquire(priority).compose(turn -> {
            long started = clock.millis();
            return send.get().onComplete(done -> {
                // Waiting for a server that cannot be reached costs the cluster nothing.
                boolean reached =
                        done.succeeded() || ServerError.of(done.cause()).code() != ServerError.UNREACHABLE;
                if (reached && priority != Priority.RESERVED) {
                    budget.charge(clock.millis() - started);
                }
            });
        });
    }
}
