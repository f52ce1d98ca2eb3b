package io.mongowatch.model;

/** One data-bearing member of a shard. */
public record MemberId(@Override String shard, String host) implements Subject {
    @Override
    public String label() {
        return host;
    }
}
