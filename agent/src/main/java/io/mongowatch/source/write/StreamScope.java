package io.mongowatch.source.write;

/**
 * What one stream covers.
 *
 * @param database empty for the whole cluster
 * @param shard the label of its events; empty when merged
 * @param passThrough whether mongos is asked for that shard's events alone
 */
public record StreamScope(String database, String shard, boolean passThrough) {
    private static final String MERGED = "merged";

    public String name() {
        return (shard.isEmpty() ? MERGED : shard) + (database.isEmpty() ? "" : "/" + database);
    }

    /** Whether the stream of this name covers any of the same writes. */
    boolean overlaps(String other) {
        String[] parts = other.split("/", 2);
        return (shard.isEmpty() || parts[0].equals(MERGED) || parts[0].equals(shard))
                && (database.isEmpty() || parts.length == 1 || parts[1].equals(database));
    }
}
