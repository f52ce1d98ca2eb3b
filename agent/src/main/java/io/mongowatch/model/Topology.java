package io.mongowatch.model;

import java.util.List;
import java.util.Set;

/** What the agent is connected to. A replica set or standalone server appears as a single shard. */
public record Topology(Kind kind, String version, List<Shard> shards) implements Fact {
    public static final Topology UNKNOWN = new Topology(Kind.UNKNOWN, "", List.of());

    /** The kinds of deployment. */
    public enum Kind implements Labelled {
        SHARDED,
        REPLICA_SET,
        STANDALONE,
        UNKNOWN
    }

    /** A shard and the members named for it. Hidden members are found later, from the set itself. */
    public record Shard(String name, List<String> hosts, Set<String> zones, boolean draining) {}

    public boolean isSharded() {
        return kind == Kind.SHARDED;
    }

    /** The shards that are meant to hold data. */
    public List<String> activeShards() {
        return shards.stream()
                .filter(shard -> !shard.draining())
                .map(Shard::name)
                .toList();
    }

    public boolean isDraining(String name) {
        return shards.stream()
                .anyMatch(shard -> shard.draining() && shard.name().equals(name));
    }
}
