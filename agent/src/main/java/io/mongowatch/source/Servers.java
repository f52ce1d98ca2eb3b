package io.mongowatch.source;

import static io.mongowatch.mongo.Commands.doc;

import io.mongowatch.model.Inventory;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.Privileges;
import io.mongowatch.parse.cluster.TopologyParser;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The cluster's servers: the way to each, their clocks, and what they let this login do. */
public final class Servers {
    private static final long SHARED_MILLIS = 15_000;

    private final EngineLink engine;
    final Deployment mongo;
    private final ServerClocks clocks;
    private final Map<String, ReplicaSet> replicaSets = new HashMap<>();
    private final Map<String, Asked> dbStats = new HashMap<>();
    private List<String> configHosts = List.of();
    private Optional<Privileges> privileges = Optional.empty();

    private record Asked(long atMillis, Future<Reply> reply) {}

    public Servers(EngineLink engine, Deployment mongo) {
        this.engine = engine;
        this.mongo = mongo;
        clocks = new ServerClocks(engine.clock());
    }

    /** The mongos, or the primary of a replica set. */
    public Gateway router(Priority priority) {
        return mongo.router(priority);
    }

    /** The same server over connections that wait minutes for a reply. */
    public Gateway patientRouter() {
        return mongo.patientRouter();
    }

    /** A database's statistics through mongos. One reply holds every shard's primary, so their readers share it. */
    public Future<Reply> dbStats(String database) {
        dbStats.values().removeIf(asked -> engine.now() - asked.atMillis() > SHARED_MILLIS);
        return dbStats.computeIfAbsent(
                        database,
                        unused ->
                                new Asked(engine.now(), router(Priority.ROUTINE).run(database, doc("dbStats", 1))))
                .reply();
    }

    public ServerClocks clocks() {
        return clocks;
    }

    /** Empty until the server has said what this login may do. */
    public Optional<Privileges> privileges() {
        return privileges;
    }

    /** Asks the server anew. */
    public Future<Privileges> readPrivileges() {
        return router(Priority.ROUTINE)
                .admin(doc("connectionStatus", 1, "showPrivileges", true))
                .map(Privileges::parse)
                .onSuccess(this::granted);
    }

    void granted(Privileges found) {
        privileges = Optional.of(found);
    }

    /** Each shard, and the config servers, while this agent is the watcher. */
    public Collection<ReplicaSet> replicaSets() {
        return Collections.unmodifiableCollection(replicaSets.values());
    }

    public Optional<ReplicaSet> replicaSet(String shard) {
        return Optional.ofNullable(replicaSets.get(shard));
    }

    /** The shards' replica sets, without the config servers' unless they are a shard too. */
    public List<ReplicaSet> shards() {
        return engine.topology().shards().stream()
                .flatMap(shard -> Stream.ofNullable(replicaSets.get(shard.name())))
                .toList();
    }

    /** The shard that a row of a reply comes from.  */
    public String shardOf(Reply row) {
        return TopologyParser.shardOf(engine.topology(), row);
    }

    /** Notes the config servers' members, which no list of shards names. */
    public void configHosts(List<String> hosts) {
        configHosts = hosts;
    }

    /** The members that are named for each shard, and for the config servers. */
    public Map<String, List<String>> hostsByShard() {
        Map<String, List<String>> hosts = new HashMap<>();
        if (!configHosts.isEmpty()) {
            hosts.put(Inventory.CONFIG_SERVERS, configHosts);
        }
        engine.topology().shards().forEach(shard -> hosts.put(shard.name(), shard.hosts()));
        return hosts;
    }

    /** Adds and drops replica sets as shards come and go. */
    void followTopology() {
        Map<String, List<String>> hosts = hostsByShard();
        clocks.retain(hosts.keySet());
        replicaSets.keySet().retainAll(hosts.keySet());
        hosts.forEach(this::seed);
    }

    ReplicaSet seed(String shard, List<String> hosts) {
        ReplicaSet set = replicaSets.computeIfAbsent(shard, unused -> new ReplicaSet(engine, mongo, shard));
        set.seed(hosts);
        return set;
    }

    void forgetReplicaSets() {
        replicaSets.clear();
    }
}
