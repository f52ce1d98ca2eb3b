package io.mongowatch.model;

import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionGone;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.model.write.WriteBatch;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The newest observation of each kind: what is known about the cluster now. Only the engine updates it. */
public final class Inventory {
    /** A member's figures are dropped after this long without an answer, so that stale ones are never shown. */
    private static final long STALE_MILLIS = 20_000;

    private static final long STUCK_MILLIS = 30_000;

    private Topology topology = Topology.UNKNOWN;
    private Map<Namespace, Catalog.Type> collections = Map.of();
    private Map<Namespace, ShardedCollection> sharded = Map.of();
    private @Nullable BalancerStatus balancer;
    private final Map<Namespace, CollectionStats> stats = new HashMap<>();
    private final Map<String, MemberStatus> members = new TreeMap<>();
    private final Map<String, ReplicaStatus> replicaSets = new TreeMap<>();
    private final Map<String, WriteBatch> streams = new TreeMap<>();

    public void update(Observation observation) {
        if (observation instanceof WriteBatch batch) {
            streams.put(
                    batch.stream(),
                    new WriteBatch(
                            batch.stream(),
                            batch.shard(),
                            List.of(),
                            batch.throughMillis(),
                            batch.lagSeconds(),
                            batch.sampleRatio()));
        } else if (observation instanceof CollectionStats collection) {
            stats.put(collection.namespace(), collection);
        } else if (observation instanceof MemberStatus member) {
            members.put(member.member(), member);
        } else if (observation instanceof ReplicaStatus set) {
            replicaSets.put(set.shard(), set);
        } else if (observation instanceof Topology found) {
            topology = found;
        } else if (observation instanceof Catalog catalog) {
            collections = catalog.collections();
        } else if (observation instanceof ShardingMap map) {
            sharded = map.collections();
        } else if (observation instanceof BalancerStatus status) {
            balancer = status;
        } else if (observation instanceof CollectionGone gone) {
            stats.remove(gone.namespace());
        } else if (observation instanceof SourceHealth health
                && health.source() == Source.STREAM
                && health.state() == SourceHealth.State.GONE) {
            streams.remove(health.part());
        }
    }

    public void expire(long nowMillis) {
        members.values().removeIf(member -> nowMillis - member.atMillis() > STALE_MILLIS);
        replicaSets.values().removeIf(set -> nowMillis - set.atMillis() > STALE_MILLIS);
    }

    /** Forgets all that only the watcher keeps current. */
    public void standBy() {
        collections = Map.of();
        sharded = Map.of();
        balancer = null;
        stats.clear();
        members.clear();
        replicaSets.clear();
        streams.clear();
    }

    public Topology topology() {
        return topology;
    }

    public Map<Namespace, Catalog.Type> collections() {
        return collections;
    }

    public Map<Namespace, ShardedCollection> sharded() {
        return sharded;
    }

    public @Nullable BalancerStatus balancer() {
        return balancer;
    }

    public Map<Namespace, CollectionStats> stats() {
        return Collections.unmodifiableMap(stats);
    }

    public List<MemberStatus> members() {
        return List.copyOf(members.values());
    }

    public Map<String, ReplicaStatus> replicaSets() {
        return Collections.unmodifiableMap(replicaSets);
    }

    /** The last batch of each stream, without its events. */
    public List<WriteBatch> streams() {
        return List.copyOf(streams.values());
    }

    /** The lag of a stream's last batch; zero before its first. */
    public double lagSeconds(String stream) {
        WriteBatch last = streams.get(stream);
        return last == null ? 0 : last.lagSeconds();
    }

    /** The event time up to which the streams have been read. One that is stuck does not hold back the others. */
    public long streamMillis() {
        long newest = streams.values().stream()
                .mapToLong(WriteBatch::throughMillis)
                .max()
                .orElse(0);
        return streams.values().stream()
                .mapToLong(WriteBatch::throughMillis)
                .filter(through -> newest - through <= STUCK_MILLIS)
                .min()
                .orElse(0);
    }

    /** Whether every stream has been read up to about this time. */
    public boolean streamsReach(long millis) {
        return streams.values().stream().allMatch(stream -> millis - stream.throughMillis() <= STUCK_MILLIS / 2);
    }
}
