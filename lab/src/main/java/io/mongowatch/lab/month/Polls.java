package io.mongowatch.lab.month;

import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.model.Inventory;
import io.mongowatch.model.Key;
import io.mongowatch.model.Observation;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.member.RouterStatus;
import io.mongowatch.model.operation.Waits;
import io.mongowatch.model.sharding.Reshards;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.Sources;
import io.mongowatch.source.write.Feeds;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.bson.types.MaxKey;
import org.bson.types.MinKey;

/** All the polls of one run of the agent. They come every five seconds, or once a step where that is longer. */
final class Polls {
    private static final long INTERVAL_MILLIS = 5 * Days.SECOND;

    private final World world;
    private final Consumer<Observation> out;
    private final MemberPolls members;
    private final CollectionPolls collections;
    private final LoadPolls load;
    private List<List<ShardedCollection.Zone>> zones = List.of();
    private long polledMillis;

    Polls(World world, Inventory inventory, Consumer<Observation> out) {
        this.world = world;
        this.out = out;
        members = new MemberPolls(world, out);
        load = new LoadPolls(world, out);
        collections = new CollectionPolls(world, inventory, out);
    }

    /** Reports what never changes in this world. */
    void announce() {
        out.accept(new Topology(
                Topology.Kind.SHARDED,
                "8.0",
                world.shards.stream()
                        .map(shard -> new Topology.Shard(
                                shard.name,
                                shard.members.stream()
                                        .map(member -> member.id.host())
                                        .toList(),
                                Set.of(),
                                false))
                        .toList()));
        out.accept(new Catalog(world.collections.values().stream()
                .collect(Collectors.toMap(
                        collection -> collection.namespace,
                        collection -> collection.layout == CollectionState.Layout.TIME_SERIES
                                ? Catalog.Type.TIMESERIES
                                : Catalog.Type.COLLECTION))));
        readRouting();
        members.announce();
        for (SourceSpec source : Sources.ALL) {
            List<String> parts = source.isPerShard()
                    ? world.replicaSets().stream().map(shard -> shard.name).toList()
                    : List.of("");
            if (!source.equals(Feeds.SPEC)) {
                parts.forEach(
                        part -> out.accept(SourceHealth.lasting(source.name(), part, SourceHealth.State.FINE, "")));
            }
        }
    }

    private void readRouting() {
        List<CollectionState> sharded = world.collections.values().stream()
                .filter(collection -> collection.layout.isSharded())
                .toList();
        List<List<ShardedCollection.Zone>> latest =
                sharded.stream().map(collection -> collection.zones).toList();
        if (!latest.equals(zones)) {
            zones = latest;
            out.accept(new ShardingMap(
                    sharded.stream().collect(Collectors.toMap(collection -> collection.namespace, Polls::routing))));
        }
    }

    /** One chunk on each shard, as the server leaves it once it has merged neighbours. */
    private static ShardedCollection routing(CollectionState collection) {
        boolean byTenant = collection.layout == CollectionState.Layout.BY_TENANT;
        String field = byTenant ? Keys.TENANT : "_id";
        long width = byTenant ? CollectionState.TENANTS_PER_SHARD : CollectionState.IDS_PER_SHARD;
        List<ShardedCollection.Chunk> chunks = new ArrayList<>();
        Key min = BsonKey.of(doc(field, new MinKey()).toBsonDocument());
        for (CollectionState.Part part : collection.parts) {
            int next = chunks.size() + 1;
            Key max = BsonKey.of(doc(field, next == collection.parts.size() ? new MaxKey() : next * width)
                    .toBsonDocument());
            chunks.add(new ShardedCollection.Chunk(min, max, part.shard.name));
            min = max;
        }
        return new ShardedCollection(
                collection.namespace,
                List.of(field),
                collection.layout == CollectionState.Layout.HASHED ? field : "",
                Balancer.CHUNK_BYTES,
                true,
                chunks,
                chunks.stream().collect(Collectors.toMap(ShardedCollection.Chunk::shard, chunk -> 1)),
                List.of(),
                collection.zones,
                true);
    }

    void readIfDue() {
        long now = world.now;
        if (now - polledMillis < INTERVAL_MILLIS) {
            return;
        }
        polledMillis = now;
        readRouting();
        members.read();
        load.read();
        collections.read();
        // The shop's few queries without a shard key come from its back office.
        out.accept(new RouterStatus(
                now,
                "mongos:27017",
                now / 1000.0,
                Math.floor(world.routedQueries * 0.98),
                Math.floor(world.routedQueries * 0.02 + world.scatteredQueries),
                0));
        out.accept(world.balancer.status(now));
        out.accept(new Reshards(now, world.reshards.running(), List.of(), world.reshards.committed()));
        out.accept(Probes.operations(world));
        out.accept(new Waits(now, world.waits));
        out.accept(Probes.shapes(world));
    }
}
