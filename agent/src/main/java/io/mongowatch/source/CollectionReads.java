package io.mongowatch.source;

import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.schedule.Priority;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.bson.BsonDocument;

/**
 * The only way to the users' documents. It checks the grant, has the read paid for, and notes it so that it is not
 * blamed on the application.
 */
public final class CollectionReads {
    private final EngineLink engine;
    private final Servers servers;
    private final BackgroundBudget budget;
    private final Examination examination;
    private long scatters;

    public CollectionReads(EngineLink engine, Servers servers, BackgroundBudget budget, Examination examination) {
        this.examination = examination;
        this.engine = engine;
        this.servers = servers;
        this.budget = budget;
    }

    /** Fails as the server would if the login lacks an action on a collection, without a line in the server's log. */
    public Future<Void> ifAllowed(Namespace namespace, String action) {
        return servers.privileges().map(held -> held.allows(namespace, action)).orElse(true)
                ? Future.succeededFuture()
                : Future.failedFuture(ServerError.answered(ServerError.UNAUTHORIZED));
    }

    /** Asks each shard's primary about a collection, as {@code $collStats} does. It may read no documents. */
    public Future<List<Reply>> describe(Namespace namespace, BsonDocument command) {
        return list(servers.router(Priority.ROUTINE), namespace, command);
    }

    /** The same of a secondary of each shard, where there is one. The time is charged to the reader. */
    public Future<List<Reply>> describeOnSecondaries(
            BackgroundBudget.Reader reader, Namespace namespace, BsonDocument command) {
        return budget.pay(reader, () -> list(servers.router(Priority.BULK).forBulk(), namespace, command), () -> 0);
    }

    /** Reads one document by its key, or gives an empty reply. It costs one query. */
    public Future<Reply> fetch(Priority priority, Namespace namespace, BsonDocument command) {
        return ifAllowed(namespace, "find").compose(allowed -> {
            engine.emit(new OwnRead(namespace));
            return servers.router(priority).forDocuments().first(namespace.database(), command);
        });
    }

    /** Reads a bounded stretch of an index on each shard's primary. It costs one query. */
    public Future<List<Reply>> lookUp(Priority priority, Namespace namespace, BsonDocument command) {
        return ifAllowed(namespace, "find")
                .compose(allowed -> list(servers.router(priority).forDocuments(), namespace, command));
    }

    /** Whether the background budget would admit a bulk read now. A poll asks this when it chooses a collection. */
    public boolean affords(BackgroundBudget.Reader reader, Namespace namespace, double storedBytes) {
        // Somebody waits for a check, so it pays after it has read.
        return isCachedForBulk(namespace)
                ? budget.allowsCached(reader)
                : budget.allows(reader, examination.isHasty() ? 0 : storedBytes);
    }

    /** Admits one job that touches so much storage. It fails until the reader has saved that up. */
    public Future<BulkRead> admit(BackgroundBudget.Reader reader, Namespace namespace, double storedBytes) {
        return admitIf(affords(reader, namespace, storedBytes), reader, namespace);
    }

    /** A finding waits for a probe, so it pays after it has read. It is postponed while earlier ones are unpaid. */
    public Future<BulkRead> admitProbe(Namespace namespace) {
        return admit(BackgroundBudget.Reader.PROBES, namespace, 0);
    }

    /** For documents that have just been written, which are in the cache and so cost only time. */
    public Future<BulkRead> admitCached(BackgroundBudget.Reader reader, Namespace namespace) {
        return admitIf(budget.allowsCached(reader), reader, namespace);
    }

    private Future<BulkRead> admitIf(boolean afforded, BackgroundBudget.Reader reader, Namespace namespace) {
        return afforded
                ? ifAllowed(namespace, "find").map(allowed -> new BulkRead(reader, namespace))
                : Future.failedFuture(new BackgroundBudget.Spent());
    }

    /** Whether a bulk read pulls nothing from disk. The statistics say nothing of a secondary's cache. */
    public boolean isCachedForBulk(CollectionStats stats) {
        boolean sharded = engine.inventory().topology().isSharded();
        return stats.isCached()
                && servers.replicaSets().stream()
                        .filter(set -> !sharded || stats.shards().containsKey(set.shard))
                        .allMatch(set -> set.secondaries().isEmpty());
    }

    private boolean isCachedForBulk(Namespace namespace) {
        return engine.inventory()
                .last(CollectionStats.class, namespace)
                .filter(this::isCachedForBulk)
                .isPresent();
    }

    /** How many of the agent's own queries went to several shards. */
    public long scatters() {
        return scatters;
    }

    private Future<List<Reply>> list(Gateway gateway, Namespace namespace, BsonDocument command) {
        List<Reply> rows = new ArrayList<>();
        return broadcast(gateway, namespace, command, rows::add).map(rows);
    }

    private Future<Void> broadcast(Gateway gateway, Namespace namespace, BsonDocument command, Consumer<Reply> action) {
        engine.emit(new OwnRead(namespace));
        ShardedCollection sharded = engine.inventory().sharded().get(namespace);
        return gateway.each(namespace.database(), command, action).onComplete(done -> {
            if (sharded != null && sharded.chunksPerShard().size() != 1) {
                scatters++;
            }
        });
    }

    /** An admitted job. Each of its queries says what storage it touches, and is charged when it has ended. */
    public final class BulkRead {
        private final BackgroundBudget.Reader reader;
        private final Namespace namespace;

        private BulkRead(BackgroundBudget.Reader reader, Namespace namespace) {
            this.reader = reader;
            this.namespace = namespace;
        }

        /** Reads on secondaries where there are any. */
        public Future<List<Reply>> list(BsonDocument command, ToDoubleFunction<List<Reply>> storedBytes) {
            List<Reply> rows = new ArrayList<>();
            return each(command, rows::add, () -> storedBytes.applyAsDouble(rows))
                    .map(rows);
        }

        /** The same, for a result that is too large to keep. */
        public Future<Void> each(BsonDocument command, Consumer<Reply> action, DoubleSupplier storedBytes) {
            return through(router -> broadcast(router.forBulk(), namespace, command, action), storedBytes);
        }

        /** For what a secondary may not have yet. The caller says how much of it was not in the cache. */
        public Future<List<Reply>> listOnPrimaries(BsonDocument command, ToDoubleFunction<List<Reply>> coldBytes) {
            List<Reply> rows = new ArrayList<>();
            return budget.pay(
                            reader,
                            () -> broadcast(router(), namespace, command, rows::add),
                            () -> coldBytes.applyAsDouble(rows))
                    .map(rows);
        }

        /** For a job that sends several commands of its own, and is charged for them as one. */
        public <T> Future<T> through(Function<Gateway, Future<T>> job, DoubleSupplier storedBytes) {
            return budget.pay(
                    reader,
                    () -> job.apply(router()),
                    () -> isCachedForBulk(namespace) ? 0 : storedBytes.getAsDouble());
        }

        private Gateway router() {
            return servers.router(Priority.BULK).forDocuments();
        }
    }
}
