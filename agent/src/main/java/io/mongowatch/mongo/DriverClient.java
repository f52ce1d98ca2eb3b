package io.mongowatch.mongo;

import com.mongodb.ClientSessionOptions;
import com.mongodb.ReadPreference;
import com.mongodb.reactivestreams.client.ClientSession;
import com.mongodb.reactivestreams.client.MongoClient;
import io.mongowatch.parse.Reply;
import io.vertx.core.Context;
import io.vertx.core.Future;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/** One driver client, with its results brought back to the calling event loop. */
record DriverClient(
        MongoClient client,
        Context context,
        int readSeconds,
        Runnable onSilence,
        ReadPreference usual,
        ReadPreference bulk)
        implements Connection {
    /** These tell whether the database is up, which a replica set without a primary still is. */
    private static final Set<String> ANY_MEMBER = Set.of("hello", "buildInfo");

    /** Each of the driver's own time limits is shorter. This is for the case that none of them fires. */
    private static final long BACKSTOP_SECONDS = 12;

    @Override
    public Future<Session> session() {
        return first(() -> client.startSession(
                        ClientSessionOptions.builder().causallyConsistent(false).build()))
                .map(started -> new Session() {
                    @Override
                    public Future<Reply> send(String database, BsonDocument command) {
                        return run(started, database, command);
                    }

                    @Override
                    public void close() {
                        started.close();
                    }

                    @Override
                    public void abandon() {
                        started.getServerSession().markDirty();
                        started.close();
                    }
                });
    }

    @Override
    public Future<Reply> send(String database, BsonDocument command) {
        return run(null, database, command);
    }

    private Future<Reply> run(@Nullable ClientSession session, String database, BsonDocument command) {
        return first(() -> {
                    ReadOnly.check(command);
                    ReadPreference preference =
                            ANY_MEMBER.contains(command.getFirstKey()) ? ReadPreference.primaryPreferred() : usual;
                    return session == null
                            ? client.getDatabase(database).runCommand(command, preference, RawBsonDocument.class)
                            : client.getDatabase(database)
                                    .runCommand(session, command, preference, RawBsonDocument.class);
                })
                .map(Reply::new)
                .onFailure(failure -> {
                    if (command.getFirstKey().equals("hello")) {
                        onSilence.run();
                    }
                });
    }

    @Override
    public Connection forBulk() {
        return new DriverClient(client, context, readSeconds, onSilence, bulk, bulk);
    }

    /** Closing waits for the server, so it is done off the event loop. */
    @Override
    public Future<Void> close() {
        return context.owner()
                .executeBlocking(
                        () -> {
                            client.close();
                            return true;
                        },
                        false)
                .mapEmpty();
    }

    private <T> Future<T> first(Supplier<Publisher<T>> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        long linkageErrors = LinkageWatch.errors();
        try {
            call.get().subscribe(new Subscriber<T>() {
                @Override
                public void onSubscribe(Subscription subscription) {
                    subscription.request(1);
                }

                @Override
                public void onNext(T value) {
                    result.complete(value);
                }

                @Override
                public void onError(Throwable failure) {
                    result.completeExceptionally(failure);
                }

                @Override
                public void onComplete() {}
            });
        } catch (RuntimeException | LinkageError e) {
            result.completeExceptionally(e);
        }
        return Future.fromCompletionStage(result, context)
                .timeout(readSeconds + BACKSTOP_SECONDS, TimeUnit.SECONDS)
                .recover(failure -> Future.failedFuture(
                        ServerError.of(LinkageWatch.errors() > linkageErrors ? new LinkageError() : failure)));
    }
}
