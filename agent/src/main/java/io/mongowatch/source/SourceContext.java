package io.mongowatch.source;

import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.Reply;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.mongo.Timers;
import io.mongowatch.source.collection.WriteTargets;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.operation.ShapeLedger;
import io.mongowatch.source.write.oplog.ReplyTurns;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** What every source shares: the connections, what is known so far, and the way to the engine. */
public final class SourceContext {
    private static final long QUIET_MILLIS = 20_000;

    public final Timers timers;
    public final Deployment mongo;
    public final Inventory inventory;
    public final Bookmarks bookmarks;
    public final CollectionActivity activity;

    /** Each shard, and the config servers, while this agent is the watcher. */
    public final Map<String, ReplicaSet> replicaSets = new HashMap<>();

    public final ServerClocks clocks;
    public final BackgroundBudget background;
    public final WriteTargets targets = new WriteTargets(this);
    public final ShapeLedger shapes = new ShapeLedger();

    /** The heap, of which each part takes its share. */
    public final long heapBytes = Runtime.getRuntime().maxMemory();

    /** The watch of the present and a look back share these. */
    public final ReplyTurns oplogTurns;

    private final Clock clock;
    private final Supplier<Tuning> tuning;
    private final Consumer<Observation> sink;

    public Examination examination = new Examination(Examination.Effort.WATCH);

    /** Null until the server has said what this login may do. */
    @Nullable
    public Privileges privileges;
    /** The config server's members, which no shard list names. */
    public List<String> configHosts = List.of();
    /** The agent's own queries that went to several shards. */
    public long ownScatters;

    /** What this agent's streams tell other agents about it. */
    public BsonDocument cursorComment = new BsonDocument();

    private long streamHeardMillis;
    private long streamBusyMillis;

    public SourceContext(
            Clock clock,
            Timers timers,
            Deployment mongo,
            Inventory inventory,
            Bookmarks bookmarks,
            Supplier<Tuning> tuning,
            Consumer<Observation> sink) {
        this.clock = clock;
        this.clocks = new ServerClocks(clock);
        this.timers = timers;
        this.mongo = mongo;
        this.inventory = inventory;
        this.bookmarks = bookmarks;
        this.activity = new CollectionActivity(clock, inventory);
        this.tuning = tuning;
        this.sink = sink;
        background = new BackgroundBudget(clock, () -> tuning.get().allowance());
        oplogTurns = new ReplyTurns(timers, heapBytes);
    }

    /** The agent's time, which never jumps. */
    public long now() {
        return clock.millis();
    }

    public long wallAheadMillis() {
        return clock.wallAheadMillis();
    }

    /** Notes a batch from a stream, which is busy if it brought writes or cannot be trusted. */
    public void streamed(boolean busy) {
        streamBusyMillis = busy || now() - streamHeardMillis > QUIET_MILLIS / 4 ? now() : streamBusyMillis;
        streamHeardMillis = now();
    }

    /** Whether working streams have shown no write for a while. */
    public boolean isQuiet() {
        return now() - streamHeardMillis < QUIET_MILLIS / 4 && now() - streamBusyMillis > QUIET_MILLIS;
    }

    public Tuning tuning() {
        return tuning.get();
    }

    public Gateway router() {
        return mongo.router();
    }

    /** The members that are named for each shard, and for the config servers. */
    public Map<String, List<String>> hostsByShard() {
        Map<String, List<String>> hosts = new HashMap<>();
        if (!configHosts.isEmpty()) {
            hosts.put(Inventory.CONFIG_SERVERS, configHosts);
        }
        inventory.topology().shards().forEach(shard -> hosts.put(shard.name(), shard.hosts()));
        return hosts;
    }

    /** The shards' replica sets, without the config servers' unless they are a shard too. */
    public List<ReplicaSet> shards() {
        return inventory.topology().shards().stream()
                .flatMap(shard -> Stream.ofNullable(replicaSets.get(shard.name())))
                .toList();
    }

    /** The shard that a row of a reply comes from. Only a mongos names it. */
    public String shardOf(Reply row) {
        Topology topology = inventory.topology();
        return topology.isSharded()
                ? row.text("shard")
                : topology.shards().get(0).name();
    }

    public void emit(Observation observation) {
        sink.accept(observation);
    }

    /** Fails as the server would if the login may not read a collection, without a line in the server's log. */
    public Future<Void> ifReadable(Namespace namespace) {
        return ifAllowed(namespace, "find");
    }

    /** The same, for any action. */
    public Future<Void> ifAllowed(Namespace namespace, String action) {
        return privileges == null || privileges.allows(namespace, action)
                ? Future.succeededFuture()
                : Future.failedFuture(ServerError.answered(ServerError.UNAUTHORIZED));
    }

    /** Runs a query that reaches every shard of a collection, and notes it so that it is not blamed on the application. */
    public Future<Void> broadcast(Namespace namespace, BsonDocument command, Consumer<Reply> action) {
        return broadcast(router(), namespace, command, action);
    }

    /** The same, for a result that is known to be small. */
    public Future<List<Reply>> broadcast(Namespace namespace, BsonDocument command) {
        List<Reply> rows = new ArrayList<>();
        return broadcast(namespace, command, rows::add).map(rows);
    }

    /** Reads many documents, on secondaries where there are any, and charges the background budget for it. */
    public Future<List<Reply>> readInBulk(
            BackgroundBudget.Reader reader,
            Namespace namespace,
            BsonDocument command,
            ToDoubleFunction<List<Reply>> storedBytes) {
        List<Reply> rows = new ArrayList<>();
        return readInBulk(reader, namespace, command, rows::add, () -> storedBytes.applyAsDouble(rows))
                .map(rows);
    }

    /** The same, for a result that is too large to keep. */
    public Future<Void> readInBulk(
            BackgroundBudget.Reader reader,
            Namespace namespace,
            BsonDocument command,
            Consumer<Reply> action,
            DoubleSupplier storedBytes) {
        return background.pay(
                reader,
                () -> broadcast(router().forBulk(), namespace, command, action),
                () -> isCachedForBulk(namespace) ? 0 : storedBytes.getAsDouble());
    }

    /** Fails while the probes are in debt for their bulk reads. A probe that fails so is postponed. */
    public Future<Void> ifProbesMayRead(Namespace namespace) {
        return background.allows(BackgroundBudget.Reader.PROBES, isCachedForBulk(namespace))
                ? ifReadable(namespace)
                : Future.failedFuture(new BackgroundBudget.Spent());
    }

    private boolean isCachedForBulk(Namespace namespace) {
        return inventory
                .last(CollectionStats.class, namespace)
                .filter(this::isCachedForBulk)
                .isPresent();
    }

    /** Whether a bulk read of it pulls nothing from disk. The statistics are the primaries', and say nothing of a secondary's cache. */
    public boolean isCachedForBulk(CollectionStats stats) {
        return stats.isCached()
                && replicaSets.values().stream()
                        .noneMatch(set -> !set.secondaries().isEmpty()
                                && (!inventory.topology().isSharded()
                                        || stats.shards().containsKey(set.shard)));
    }

    private Future<Void> broadcast(Gateway gateway, Namespace namespace, BsonDocument command, Consumer<Reply> action) {
        emit(new OwnRead(namespace));
        ShardedCollection sharded = inventory.sharded().get(namespace);
        return gateway.each(namespace.database(), command, action).onComplete(done -> {
            if (sharded != null && sharded.chunksPerShard().size() != 1) {
                ownScatters++;
            }
        });
    }

    /** Completes once a condition holds, which it tests at this interval. */
    public Future<Void> when(BooleanSupplier condition, long intervalMillis) {
        Promise<Void> met = Promise.promise();
        await(condition, intervalMillis, met);
        return met.future();
    }

    private void await(BooleanSupplier condition, long intervalMillis, Promise<Void> met) {
        if (condition.getAsBoolean()) {
            met.complete();
        } else {
            timers.after(intervalMillis, () -> await(condition, intervalMillis, met));
        }
    }

    /** Runs a step for each item, one after another. */
    public static <T> Future<Void> inTurn(Collection<T> items, Function<T, Future<?>> step) {
        Promise<Void> done = Promise.promise();
        continueWith(List.copyOf(items).iterator(), step, done);
        return done.future();
    }

    private static <T> void continueWith(Iterator<T> items, Function<T, Future<?>> step, Promise<Void> done) {
        while (items.hasNext()) {
            Future<?> result = Future.succeededFuture(items.next())
                    .compose(item -> step.apply(item).mapEmpty());
            if (!result.succeeded()) {
                result.onComplete(value -> continueWith(items, step, done), done::fail);
                return;
            }
        }
        done.complete();
    }
}
