package io.mongowatch.source;

import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.schedule.Steps;
import io.mongowatch.schedule.Timers;
import io.mongowatch.source.collection.WriteTargets;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.operation.ShapeLedger;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Hands the new collaborators to the readers that do not yet take them in their constructors. */
public final class SourceContext {
    public final EngineLink engine;
    public final Servers servers;
    public final Scheduler scheduler;
    public final CollectionReads reads;
    public final Timers timers;
    public final Deployment mongo;
    public final Inventory inventory;
    public final Bookmarks bookmarks;
    public final CollectionActivity activity;
    public final Map<String, ReplicaSet> replicaSets;
    public final ServerClocks clocks;
    public final BackgroundBudget background;
    public final WriteTargets targets;
    public final ShapeLedger shapes = new ShapeLedger();

    public Examination examination;

    @Nullable
    public Privileges privileges;

    public BsonDocument cursorComment = new BsonDocument();

    SourceContext(
            EngineLink engine,
            Servers servers,
            Scheduler scheduler,
            CollectionReads reads,
            Bookmarks bookmarks,
            Examination examination) {
        this.engine = engine;
        this.servers = servers;
        this.scheduler = scheduler;
        this.reads = reads;
        this.bookmarks = bookmarks;
        this.examination = examination;
        timers = scheduler;
        mongo = servers.mongo;
        inventory = engine.inventory();
        replicaSets = servers.replicaSets;
        clocks = servers.clocks();
        background = scheduler.background();
        activity = new CollectionActivity(engine.clock(), inventory);

        targets = new WriteTargets(engine, reads, activity);
        servers.onPrivileges = found -> privileges = found;
    }

    public long now() {
        return engine.now();
    }

    public long wallAheadMillis() {
        return engine.clock().wallAheadMillis();
    }

    public void streamed(boolean busy) {
        scheduler.streamed(busy);
    }

    public boolean isQuiet() {
        return scheduler.isQuiet();
    }

    public Tuning tuning() {
        return engine.tuning();
    }

    public Gateway router() {
        return mongo.router().forDocuments();
    }

    public Map<String, List<String>> hostsByShard() {
        return servers.hostsByShard();
    }

    public List<ReplicaSet> shards() {
        return servers.shards();
    }

    public String shardOf(Reply row) {
        return servers.shardOf(row);
    }

    public void emit(Observation observation) {
        engine.emit(observation);
    }

    public Future<Void> ifReadable(Namespace namespace) {
        return ifAllowed(namespace, "find");
    }

    public Future<Void> ifAllowed(Namespace namespace, String action) {
        return reads.ifAllowed(namespace, action);
    }

    public boolean isCachedForBulk(CollectionStats stats) {
        return reads.isCachedForBulk(stats);
    }

    public Future<Void> when(BooleanSupplier condition, long intervalMillis) {
        return scheduler.when(condition, intervalMillis);
    }

    public static <T> Future<Void> inTurn(Collection<T> items, Function<T, Future<?>> step) {
        return Steps.inTurn(items, step);
    }

    public Future<Void> broadcast(Namespace namespace, BsonDocument command, Consumer<Reply> action) {
        return reads.broadcast(router(), namespace, command, action);
    }

    public Future<List<Reply>> broadcast(Namespace namespace, BsonDocument command) {
        List<Reply> rows = new ArrayList<>();
        return broadcast(namespace, command, rows::add).map(rows);
    }

    public Future<List<Reply>> readInBulk(
            BackgroundBudget.Reader reader,
            Namespace namespace,
            BsonDocument command,
            ToDoubleFunction<List<Reply>> storedBytes) {
        List<Reply> rows = new ArrayList<>();
        return readInBulk(reader, namespace, command, rows::add, () -> storedBytes.applyAsDouble(rows))
                .map(rows);
    }

    public Future<Void> readInBulk(
            BackgroundBudget.Reader reader,
            Namespace namespace,
            BsonDocument command,
            Consumer<Reply> action,
            DoubleSupplier storedBytes) {
        return background.pay(
                reader,
                () -> reads.broadcast(router().forBulk(), namespace, command, action),
                () -> reads.isCachedForBulk(namespace) ? 0 : storedBytes.getAsDouble());
    }

    public Future<Void> ifProbesMayRead(Namespace namespace) {
        return background.allows(BackgroundBudget.Reader.PROBES, reads.isCachedForBulk(namespace))
                ? ifReadable(namespace)
                : Future.failedFuture(new BackgroundBudget.Spent());
    }
}
