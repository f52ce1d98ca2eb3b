package io.mongowatch.source.collection;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Source;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Reply;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Rotation;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;

/** Reads {@code $collStats}: for busy collections each round, and for the rest in turn, on a fixed allowance. */
public final class StatsPoll implements Poll {
    private static final double BUSY_SHARE_OF_BUDGET = 0.4;
    private static final double IDLE_SHARE_OF_BUDGET = 0.025;
    private static final double IDLE_BURST = 100;
    private static final long BUSY_MILLIS = 40_000;
    private static final long MIN_IDLE_AGE_MILLIS = 8000;
    private static final long UNREAD_AGE_MILLIS = 600_000;
    /** The poll itself counts as up to three reads on each shard. */
    private static final double OWN_READS = 10;

    private static final BsonDocument FIELDS = BsonDocument.parse("""
      {$project: {shard: 1, host: 1, latencyStats: 1, scans: "$queryExecStats.collectionScans.total",
        size: "$storageStats.size", count: "$storageStats.count", capped: "$storageStats.capped",
        orphans: "$storageStats.numOrphanDocs", cursor: "$storageStats.wiredTiger.cursor",
        stored: "$storageStats.timeseries.bucketCount", buckets: "$storageStats.timeseries.numBucketInserts",
        measurements: "$storageStats.timeseries.numMeasurementsCommitted"}}""");

    private final SourceContext context;
    private final Map<Namespace, Long> activeMillis = new BoundedMap<>(2000);
    private final Rotation rotation = new Rotation(Source.COLLECTION_STATS);
    private double allowance = IDLE_BURST;
    private long allowanceMillis;

    public StatsPoll(SourceContext context) {
        this.context = context;
        this.allowanceMillis = context.now();
    }

    /** Notes a collection that the stream named. */
    public void noticed(Namespace namespace) {
        activeMillis.put(namespace, context.now());
    }

    @Override
    public Future<String> read() {
        Set<Namespace> all = context.inventory.collections().keySet();
        rotation.retain(all);
        AtomicInteger failed = new AtomicInteger();
        return SourceContext.inTurn(
                        choose(all),
                        namespace -> rotation.note(namespace, context.now(), readOne(namespace))
                                .compose(error -> error.isPresent() && endsRound(error.get(), failed)
                                        ? Future.failedFuture(error.get())
                                        : Future.succeededFuture()))
                .compose(done -> {
                    context.emit(new Coverage(
                            "collection_stats", context.inventory.stats().size(), all.size()));
                    return rotation.verdict();
                });
    }

    /** A sick shard would make each of the rest wait for its own time limit. */
    private static boolean endsRound(ServerError error, AtomicInteger failed) {
        return error.code() == ServerError.UNREACHABLE || (!error.isRefusal() && failed.incrementAndGet() >= 2);
    }

    private List<Namespace> choose(Set<Namespace> all) {
        long now = context.now();
        double budget = context.tuning().queriesPerSecond();
        activeMillis.values().removeIf(at -> now - at > BUSY_MILLIS);
        allowance = Math.min(IDLE_BURST, allowance + (now - allowanceMillis) / 1000.0 * budget * IDLE_SHARE_OF_BUDGET);
        allowanceMillis = now;
        Map<Namespace, Double> needs = new HashMap<>();
        Comparator<Namespace> neediest = Comparator.comparingDouble(
                namespace -> -needs.computeIfAbsent(namespace, unused -> need(namespace, now)));
        List<Namespace> due = new ArrayList<>(activeMillis.keySet().stream()
                .filter(all::contains)
                .sorted(neediest)
                .limit((long) (budget * BUSY_SHARE_OF_BUDGET))
                .toList());
        List<Namespace> idle = all.stream()
                .filter(namespace -> !activeMillis.containsKey(namespace)
                        && now - rotation.triedMillis(namespace) >= MIN_IDLE_AGE_MILLIS)
                .sorted(neediest)
                .limit((long) Math.min(allowance, budget / 2))
                .toList();
        allowance -= idle.size();
        due.addAll(idle);
        due.addAll(rotation.passing()
                .filter(namespace -> !due.contains(namespace))
                .limit(2)
                .toList());
        return due;
    }

    /** Reads on sharded collections and writes to time series show nowhere else, so those come round more often. */
    private double need(Namespace namespace, long now) {
        boolean unseen = context.inventory.sharded().containsKey(namespace)
                || context.inventory.collections().get(namespace) == Catalog.Type.TIMESERIES;
        long tried = rotation.triedMillis(namespace);
        return (double) (tried == 0 ? UNREAD_AGE_MILLIS : now - tried) * (unseen ? 20 : 1);
    }

    private Future<Void> readOne(Namespace namespace) {

        return context.broadcast(context.router(), namespace, command(namespace))
                .onSuccess(rows -> {
                    if (rows.isEmpty() || !context.inventory.collections().containsKey(namespace)) {
                        return;
                    }
                    Topology topology = context.inventory.topology();
                    CollectionStats stats = parse(
                            context.now(),
                            namespace,
                            topology.isSharded() ? "" : topology.shards().get(0).name(),
                            rows);
                    CollectionStats earlier = context.inventory.stats().get(namespace);
                    boolean moved = earlier == null
                            ? stats.sum(part -> part.buckets().inserted()) > 0
                            : stats.workSince(earlier).values().stream()
                                            .anyMatch(work -> work.writes() > 0 || work.reads() > OWN_READS)
                                    || stats.sum(CollectionStats.Part::sizeBytes)
                                            != earlier.sum(CollectionStats.Part::sizeBytes);
                    if (moved) {
                        noticed(namespace);
                    }
                    context.emit(stats);
                })
                .mapEmpty();
    }

    static BsonDocument command(Namespace namespace) {
        return Commands.aggregate(
                namespace.collection(),
                doc("$collStats", doc("latencyStats", doc(), "storageStats", doc(), "queryExecStats", doc())),
                FIELDS);
    }

    public static CollectionStats parse(long now, Namespace namespace, String onlyShard, List<Reply> rows) {
        Map<String, CollectionStats.Part> parts = new HashMap<>();
        for (Reply row : rows) {
            Reply latency = row.child("latencyStats");
            Reply cursor = row.child("cursor");
            CollectionStats.Work work = new CollectionStats.Work(
                    latency.number("reads", "ops"),
                    latency.number("writes", "ops"),
                    latency.number("reads", "latency") / 1e6,
                    latency.number("commands", "latency") / 1e6,
                    cursor.number("search calls") + cursor.number("next calls"),
                    cursor.number("modify"),
                    cursor.number("modify key and value bytes affected"),
                    row.number("scans"));
            parts.put(
                    (row.has("shard") ? row.text("shard") : onlyShard).intern(),
                    new CollectionStats.Part(
                            row.text("host").intern(),
                            row.number("size"),
                            row.number("count"),
                            row.number("orphans"),
                            work,
                            new CollectionStats.Buckets(
                                    row.number("stored"), row.number("buckets"), row.number("measurements"))));
        }
        return new CollectionStats(
                now, namespace, rows.stream().anyMatch(row -> row.isTrue("capped")), Map.copyOf(parts));
    }
}
