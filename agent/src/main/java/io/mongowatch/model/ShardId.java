package io.mongowatch.model;

/** A shard, the config servers, or a lone replica set. A standalone server is a shard with an empty name. */
public record ShardId(@Override String shard) implements Subject {
    @Override
    public String label() {
        return shard.isEmpty() ? "the server" : shard;
    }
}
