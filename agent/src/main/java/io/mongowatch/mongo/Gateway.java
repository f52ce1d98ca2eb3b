package io.mongowatch.mongo;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Clock;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.QueryBudget;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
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

    private final Connection connection;
    private final Clock clock;
    private final QueryBudget budget;
    private final Priority priority;
    private final Refusals refusals;

    Gateway(Connection connection, QueryBudget budget, Clock clock, Duration loginPause) {
        this(connection, budget, clock, Priority.ROUTINE, new Refusals(clock, loginPause));
    }

    private Gateway(Connection connection, QueryBudget budget, Clock clock, Priority priority, Refusals refusals) {
        this.connection = connection;
        this.clock = clock;
        this.budget = budget;
        this.priority = priority;

        this.refusals = refusals;
    }

    /** The same server, ahead of routine polls in the budget's queue. */
    public Gateway urgently() {
        return at(Priority.URGENT);
    }

    Gateway at(Priority wanted) {
        return new Gateway(connection, budget, clock, wanted, refusals);
    }

    /** The same cluster, for reads of many documents, which spare the primaries where they can. */
    public Gateway forBulk() {
        return new Gateway(connection.forBulk(), budget, clock, priority, refusals);
    }

    /** The same server, for a caller that answers for the cost of reading the users' documents. */
    public Gateway forDocuments() {
        return this;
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
        List<Reply> stages = new Reply(command).children("pipeline");
        String kind = String.join(
                " ",
                database,
                command.getFirstKey(),
                new Reply(command).text(command.getFirstKey()),
                stages.isEmpty() ? "" : stages.get(0).bson().getFirstKey(),
                // Listing only the names that one may see needs no grant, while listing their options does.
                command.containsKey("authorizedCollections") ? "names" : "");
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
                if (done.succeeded() || ServerError.of(done.cause()).code() != ServerError.UNREACHABLE) {
                    budget.charge(clock.millis() - started);
                }
            });
        });
    }
}
