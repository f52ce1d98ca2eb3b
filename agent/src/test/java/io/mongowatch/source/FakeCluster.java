package io.mongowatch.source;

import static io.mongowatch.model.Unit.MIB;

import io.mongowatch.model.Bookmarks;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.MemoryBudget;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Topology;
import io.mongowatch.model.Tuning;
import io.mongowatch.mongo.Connection;
import io.mongowatch.mongo.Connector;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.MemberPreference;
import io.mongowatch.parse.cluster.Privileges;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The sources on scripted servers and a fake clock, with the real gateway and budget in between. Nothing
 * runs until the test moves the clock.
 *
 * <pre>{@code
 * FakeCluster cluster = new FakeCluster().sharded("a", "b");
 * cluster.router.on("balancerStatus").answer("{mode: 'full'}");
 * cluster.member("a:1").on("serverStatus").fail(13);
 * cluster.finish(poll.read());
 * assertThat(cluster.observed(BalancerStatus.class)).hasSize(1);
 * }</pre>
 */
public final class FakeCluster {
    public final FakeTime time = new FakeTime();
    public final FakeServer router = new FakeServer(time);
    public Tuning tuning = Tuning.DEFAULT;
    private final Inventory inventory = new Inventory(new MemoryBudget(128 * MIB));
    private final Map<String, FakeServer> members = new HashMap<>();
    private final List<Observation> observations = new ArrayList<>();

    public final EngineLink engine = new EngineLink(time, () -> tuning, inventory, observation -> {
        inventory.update(observation);
        observations.add(observation);
    });
    public final Scheduler scheduler = new Scheduler(time, time, () -> tuning.allowance());
    public final Deployment mongo = new Deployment(new FakeConnector(), scheduler.queries(), time);
    public final Bookmarks bookmarks = Bookmarks.empty();
    public final Examination examination = new Examination(Examination.Effort.WATCH);
    public final Sources sources = new Sources(engine, mongo, scheduler, bookmarks, examination);
    public final Servers servers = sources.servers();
    public final CollectionReads reads = sources.reads();

    /** For the readers that a test makes itself. */
    public final CollectionActivity activity = sources.activity;

    public FakeCluster() {
        mongo.refresh();
        granted(new Privileges(true, Set.of()));
    }

    /** Sets what the login may do. */
    public void granted(Privileges privileges) {
        servers.granted(privileges);
    }

    /** Makes a shard's members known, as the watcher does. */
    public ReplicaSet shard(String name, String... hosts) {
        return servers.seed(name, List.of(hosts));
    }

    /** Starts a source, wired as in the agent. */
    public RunningSource start(SourceSpec source) {
        return sources.runner().start(source);
    }

    public void ask(Probe probe) {
        sources.runner().ask(probe);
    }

    /** Makes it known as a sharded cluster. Shard {@code a} has the one member {@code a:1}. */
    public FakeCluster sharded(String... shards) {
        return known(new Topology(
                Topology.Kind.SHARDED,
                "8.0.0",
                Stream.of(shards)
                        .map(name -> new Topology.Shard(name, List.of(name + ":1"), Set.of(), false))
                        .toList()));
    }

    /** Makes it known as a replica set. */
    public FakeCluster replicaSet(String name, String... hosts) {
        return known(new Topology(
                Topology.Kind.REPLICA_SET,
                "8.0.0",
                List.of(new Topology.Shard(name, List.of(hosts), Set.of(), false))));
    }

    /** Puts a fact into the inventory, as if another source had read it. */
    public FakeCluster known(Observation fact) {
        inventory.update(fact);
        return this;
    }

    /** The server behind a direct connection. */
    public FakeServer member(String host) {
        return members.computeIfAbsent(host, unused -> new FakeServer(time));
    }

    /** Moves the clock until the work has succeeded or failed, and returns it. */
    public <T> Future<T> finish(Future<T> work) {
        time.advanceUntil(work::isComplete);
        return work;
    }

    /** What the sources have emitted of one kind, oldest first. */
    public <T> List<T> observed(Class<T> kind) {
        return observations.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    public void forgetObservations() {
        observations.clear();
    }

    private final class FakeConnector implements Connector {
        private boolean connected;

        @Override
        public Future<Boolean> refresh() {
            boolean first = !connected;
            connected = true;
            return Future.succeededFuture(first);
        }

        @Override
        public Connection router(int readSeconds) {
            return router;
        }

        @Override
        public Connection member(String host, boolean shardLocal) {
            return FakeCluster.this.member(host);
        }

        @Override
        public Connection oplog(String host, boolean shardLocal) {
            return FakeCluster.this.member(host);
        }

        @Override
        public MemberPreference memberPreference() {
            return new MemberPreference(true, List.of());
        }

        @Override
        public Connection anonymous(String host) {
            return FakeCluster.this.member(host);
        }
    }
}
