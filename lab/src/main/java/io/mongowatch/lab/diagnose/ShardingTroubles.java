package io.mongowatch.lab.diagnose;

import static io.mongowatch.lab.cluster.Documents.doc;

import io.mongowatch.lab.cluster.Cluster;
import java.util.List;
import org.bson.Document;

/** Slowdowns that only a sharded cluster has. They are played when the clients go through mongos. */
final class ShardingTroubles {
    static final List<Trouble> ALL = List.of(
            new Trouble("reshard", ShardingTroubles::reshard), new Trouble("migration", ShardingTroubles::migration));

    private ShardingTroubles() {}

    /** The copy is larger than the cache. It is short at this size, so one reshard follows another. */
    private static void reshard(Trial trial) {
        Table table = trial.table(60_000, 4000);
        Cluster cluster = trial.cluster();
        String namespace = table.collection().getNamespace().getFullName();
        cluster.admin(doc("shardCollection", namespace, "key", doc("_id", 1)));
        cluster.hurryReshards();
        trial.cacheMegabytes(30);
        trial.begin();
        trial.expect("cache|cpu|disk|write_concern|flow_control", "bulk_write", null);
        trial.hammer(1, () -> {
            for (Document key : List.of(doc(table.key(), 1), doc("_id", 1))) {
                cluster.admin(doc("reshardCollection", namespace, "key", key, "numInitialChunks", 1));
            }
        });
    }

    /** The collection moves to a second shard and back, again and again. The first shard's disk is a slow one. */
    private static void migration(Trial trial) {
        Table table = trial.table(25_000, 4000);
        Cluster cluster = trial.cluster();
        String namespace = table.collection().getNamespace().getFullName();
        cluster.admin(doc("shardCollection", namespace, "key", doc("_id", 1)));
        cluster.addShard("shard2");
        trial.fillTheCacheFromASlowDisk();
        trial.begin();
        trial.expect("cache|cpu|disk|write_concern|flow_control", "bulk_write", null);
        trial.hammer(1, () -> {
            for (String shard : List.of("shard2", "shard1")) {
                cluster.admin(doc("moveChunk", namespace, "find", doc("_id", 0), "to", shard, "_waitForDelete", true));
            }
        });
    }
}
