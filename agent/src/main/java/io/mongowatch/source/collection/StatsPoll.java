package io.mongowatch.source.collection;

import static java.time.Duration.ofSeconds;

import io.mongowatch.model.Coverage;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.ReadResumed;
import io.mongowatch.model.Subject;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.collection.WriteConflicts;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.collection.StatsParser;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.Backlog;
import io.mongowatch.source.CollectionActivity;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Examination;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Reads {@code $collStats}: for busy collections each round, and for the rest in turn, on a fixed allowance. */
public final class StatsPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("collection_stats")
            .offers(CollectionStats.class)
            .offers(CollectionWork.class)
            .offers(IndexNames.class)
            .offers(WriteConflicts.class)
            .needs(Grant.Resource.DATABASES, "collStats")
            .uses(Grant.Resource.DATABASES, "listIndexes")
            .uses(Grant.Resource.BUCKETS, "collStats")
            .polled(ofSeconds(5));

    private static final double BUSY_SHARE_OF_BUDGET = 0.4;
    private static final double IDLE_SHARE_OF_BUDGET = 0.025;
    private static final double IDLE_BURST = 100;
    private static final long MIN_IDLE_AGE_MILLIS = 8000;
    private static final long UNREAD_AGE_MILLIS = 600_000;
    /** The poll itself counts as up to three reads on each shard. */
    private static final double OWN_READS = 10;

    private final EngineLink engine;
    private final Servers servers;
    private final CollectionReads reads;
    private final CollectionActivity activity;
    private final Examination examination;

    private final Rotation<Void> rotation;
    private double allowance = IDLE_BURST;
    private long allowanceMillis;

    public StatsPoll(
            EngineLink engine,
            Servers servers,
            CollectionReads reads,
            CollectionActivity activity,
            Examination examination) {
        this.engine = engine;
        this.servers = servers;
        this.reads = reads;
        this.activity = activity;
        this.examination = examination;
        rotation = new Rotation<>(engine, SPEC::reason, List.of(CollectionStats.class, WriteConflicts.class));
        allowanceMillis = engine.now();
    }

    @Override
    public Future<String> read() {
        Set<Namespace> all = engine.inventory().collections().keySet();
        rotation.retain(all);
        AtomicInteger failed = new AtomicInteger();
        List<Namespace> due = hurried(all).orElseGet(() -> choose(all));
        return Steps.inTurn(due, namespace -> visit(namespace, failed)).compose(done -> {
            long known = engine.inventory()
                    .all(CollectionStats.class)
                    .filter(stats -> all.contains(stats.namespace()))
                    .count();
            engine.emit(new Coverage("collection_stats", (int) known, all.size()));
            return rotation.verdict();
        });
    }

    /** Until the collections have been listed, there is at least one to come. */
    @Override
    public Optional<Backlog> backlog() {
        return Optional.of(engine.inventory()
                .last(Catalog.class, Subject.CLUSTER)
                .map(catalog -> Backlog.of(catalog.collections().keySet(), rotation::isSettled))
                .orElse(new Backlog(0, Backlog.QUERY)));
    }

    /**
     * Reads one collection, and ends the round if a shard seems sick, since each of the rest would wait for its own
     * time limit. The signs are no connection, or new failures of two collections.
     */
    private Future<Void> visit(Namespace namespace, AtomicInteger newFailures) {
        boolean failedBefore =
                rotation.error(namespace).filter(error -> !error.isRefusal()).isPresent();
        return rotation.note(namespace, readOne(namespace))
                .compose(ended -> ended.filter(error -> error.code() == ServerError.UNREACHABLE
                                || (!error.isRefusal() && !failedBefore && newFailures.incrementAndGet() >= 2))
                        .map(Future::<Void>failedFuture)
                        .orElse(Future.succeededFuture()));
    }

    /** A check first goes through all that it has not read. */
    private Optional<List<Namespace>> hurried(Set<Namespace> all) {
        return !examination.isHasty()
                ? Optional.empty()
                : Optional.of(all.stream()
                                .filter(namespace -> !rotation.isSettled(namespace))
                                .sorted(Comparator.comparingLong(rotation::triedMillis))
                                .limit((long) Math.ceil(engine.tuning().queriesPerSecond() / 2))
                                .toList())
                        .filter(unread -> !unread.isEmpty());
    }

    private List<Namespace> choose(Set<Namespace> all) {
        long now = engine.now();
        double budget = engine.tuning().queriesPerSecond();
        Set<Namespace> busy = activity.recentlyUsed();
        allowance = Math.min(IDLE_BURST, allowance + (now - allowanceMillis) / 1000.0 * budget * IDLE_SHARE_OF_BUDGET);
        allowanceMillis = now;
        Map<Namespace, Double> needs = new HashMap<>();
        Comparator<Namespace> neediest = Comparator.comparingDouble(
                namespace -> -needs.computeIfAbsent(namespace, unused -> need(namespace, now)));
        List<Namespace> due = new ArrayList<>(busy.stream()
                .filter(all::contains)
                .sorted(neediest)
                .limit((long) (budget * BUSY_SHARE_OF_BUDGET))
                .toList());
        List<Namespace> waiting = all.stream()
                .filter(namespace ->
                        !busy.contains(namespace) && now - rotation.triedMillis(namespace) >= MIN_IDLE_AGE_MILLIS)
                .sorted(neediest)
                .toList();
        // Half the room is kept for collections never read, which those that come round often would otherwise starve.
        long room = (long) Math.min(allowance, budget / 2);
        List<Namespace> idle = Stream.concat(
                        waiting.stream()
                                .filter(namespace -> !rotation.wasTried(namespace))
                                .limit((room + 1) / 2),
                        waiting.stream())
                .distinct()
                .limit(room)
                .toList();
        allowance -= idle.size();
        due.addAll(idle);
        due.addAll(rotation.toRetry().stream()
                .filter(namespace -> !due.contains(namespace))
                .limit(2)
                .toList());
        return due;
    }

    /** Reads on sharded collections and writes to time series show nowhere else, so those come round more often. */
    private double need(Namespace namespace, long now) {
        boolean unseen = engine.inventory().sharded().containsKey(namespace)
                || engine.inventory().collections().get(namespace) == Catalog.Type.TIMESERIES;
        long tried = rotation.triedMillis(namespace);
        return (double) (tried == 0 ? UNREAD_AGE_MILLIS : now - tried) * (unseen ? 20 : 1);
    }

    private Future<Void> readOne(Namespace namespace) {
        return reads.describe(namespace, Aggregation.on(namespace, StatsParser.STAGES))
                .map(rows -> {
                    StatsParser.indexes(engine.now(), namespace, rows).ifPresent(engine::emit);
                    CollectionStats stats =
                            StatsParser.parse(engine.now(), namespace, servers.shardOf(Reply.EMPTY), rows);
                    // An encrypted collection has no such counter by design, and an earlier failure must not stay.
                    engine.emit(
                            stats.isEncrypted()
                                    ? new ReadResumed(WriteConflicts.class, namespace)
                                    : StatsParser.conflicts(engine.now(), namespace, rows));
                    return stats;
                })
                .onSuccess(stats -> {
                    if (!stats.shards().isEmpty()
                            && engine.inventory().collections().containsKey(namespace)) {
                        publish(stats);
                    }
                })
                .mapEmpty();
    }

    private void publish(CollectionStats stats) {
        CollectionStats earlier = engine.inventory()
                .last(CollectionStats.class, stats.namespace())
                .orElse(null);
        Optional<CollectionWork> done = CollectionWork.between(earlier, stats);
        boolean used = earlier == null
                ? stats.sum(part -> part.buckets()
                                .map(CollectionStats.Buckets::inserted)
                                .orElse(0.0))
                        > 0
                : done.stream()
                                .flatMap(each -> each.shards().values().stream())
                                .anyMatch(work -> work.writes() > 0 || work.reads() > OWN_READS)
                        || stats.dataBytes() != earlier.dataBytes();
        if (used) {
            activity.used(stats.namespace());
        }
        engine.emit(stats);
        done.ifPresent(engine::emit);
    }
}
