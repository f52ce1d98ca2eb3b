package io.mongowatch.source.write.changestream;

/**
 * What one stream covers.
 *
 * @param database empty for the whole cluster
 * @param shard the label of its events; empty when merged
 * @param passThrough whether mongos is asked for that shard's events alone
 */
record StreamScope(String database, String shard, boolean passThrough) {
    String name() {
        return (shard.isEmpty() ? "merged" : shard) + (database.isEmpty() ? "" : "/" + database);
    }
}
