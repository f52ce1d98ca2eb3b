package io.mongowatch.lab.month;

import static io.mongowatch.model.Unit.GIB;

import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Waits;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.model.write.Write;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The cluster's state. Every write goes through it, so that the stream, the polls and the probes agree. */
final class World {
    /** The steepest sampling of the real stream. */
    static final int MAX_WEIGHT = 127;

    /** Measured: a push to a document of 9.9 MB added 400 KB to the history store, which is compressed. */
    private static final double KEPT_OF_DELTA = 0.04;

    private static final double KEPT_OF_WHOLE = 0.4;

    private static final double SECONDS_PER_READ = 2e-4;

    /** Writers meet on a document now and then. */
    private static final double CONFLICTS_PER_UPDATE = 0.002;

    static final double DISK_BYTES = 200.0 * GIB;

    final SplittableRandom random;
    final List<ShardState> shards;
    final ShardState config;
    final Map<Namespace, CollectionState> collections = new LinkedHashMap<>();
    final List<MultiWrite> running = new ArrayList<>();
    final List<Scan> scans = new ArrayList<>();
    final SlowLog log = new SlowLog();
    final Balancer balancer = new Balancer();

    /** What a deploy does to the applications' traffic for the moment. */
    double surge = 1;

    Reshards reshards = new Reshards(0, List.of(), List.of(), List.of());
    Map<String, Waits.OnShard> waits = Map.of();
    double routedQueries;
    double scatteredQueries;
    long now;

    World(SplittableRandom random, long now) {
        this.random = random;
        this.now = now;
        shards = IntStream.rangeClosed(1, random.nextInt(2, 4))
                .mapToObj(i -> new ShardState("shard" + i, new Oplog(4.0 * GIB, 30_000, now)))
                .toList();
        config = new ShardState("config", new Oplog((double) GIB, 100, now));
    }

    List<ShardState> replicaSets() {
        return Stream.concat(shards.stream(), Stream.of(config)).toList();
    }

    double diskUsedBytes(ShardState shard) {
        double data = collections.values().stream()
                .flatMap(collection -> collection.parts.stream())
                .filter(part -> part.shard.equals(shard))
                .mapToDouble(part -> part.bytes)
                .sum();
        return data + shard.oplog.bytes() + shard.historyBytes + shard.logBytes;
    }

    /** An unsharded collection lives on any one shard. */
    CollectionState create(String name, CollectionState.Layout layout, double documents, int documentBytes) {
        List<ShardState> holders = !layout.isSharded() ? List.of(shards.get(random.nextInt(shards.size()))) : shards;
        CollectionState made = new CollectionState(Namespace.parse(name), layout, holders, documents, documentBytes);
        collections.put(made.namespace, made);
        return made;
    }

    /** Makes like writes that one event stands for. The commands that carry them are counted apart. */
    void write(
            CollectionState collection, CollectionState.Part part, long atMillis, Change change, Key key, int weight) {
        double size = collection.sizeOf(key);
        double kept = 0;
        switch (change.op()) {
            case INSERT -> {
                part.documents += weight;
                part.bytes += (double) weight * change.bytes();
            }
            case DELETE -> {
                part.documents -= weight;
                part.bytes -= weight * size;
                kept = size * KEPT_OF_WHOLE;
            }
            case UPDATE, REPLACE -> {
                boolean delta = change.bytes() < size / 10;
                collection.conflicts += weight * CONFLICTS_PER_UPDATE;
                part.modifies += delta ? weight : 0;
                part.modifiedBytes += delta ? weight * size : 0;
                kept = size * (delta ? KEPT_OF_DELTA : KEPT_OF_WHOLE);
            }
        }
        part.examined += change.op() == Write.Op.INSERT ? 0 : 2.0 * weight;
        part.shard.written(change.event(atMillis, collection.namespace, key, weight), weight * kept);
    }

    /** Writes to any documents of a part, evenly over a span of time. */
    void writeMany(CollectionState collection, int part, Change change, long documents, long from, long to) {
        long events = (documents + MAX_WEIGHT - 1) / MAX_WEIGHT;
        for (long i = 0; i < events; i++) {
            long at = from + (to - from) * i / events;
            int weight = (int) (documents * (i + 1) / events - documents * i / events);
            write(
                    collection,
                    collection.parts.get(part),
                    at,
                    change,
                    collection.anyKey(part, at, change.op(), random),
                    weight);
        }
    }

    void countCommands(CollectionState.Part part, double commands) {
        part.writes += commands;
        part.shard.primary.operations += commands;
    }

    /** Reads by an index on the shard key, spread evenly. */
    void read(CollectionState collection, double queries) {
        double each = queries / collection.parts.size();
        for (CollectionState.Part part : collection.parts) {
            part.reads += each;
            part.readSeconds += each * SECONDS_PER_READ;
            part.examined += 3 * each;
            part.shard.primary.operations += each;
        }
        routedQueries += queries;
    }

    /** The counters of collections are each member's own, so they start again with a new primary. */
    void elect(ShardState shard, ShardState.Member winner, String reason) {
        shard.electionReason = reason;
        shard.primary = winner;
        shard.term++;
        shard.electing = false;
        collections.values().stream()
                .flatMap(collection -> collection.parts.stream())
                .filter(part -> part.shard.equals(shard))
                .forEach(CollectionState.Part::resetCounters);
    }

    void endStep(long to) {
        for (ShardState shard : shards) {
            shard.endStep(now, to);
        }
        balancer.run(collections.values(), to);
        now = to;
    }
}
