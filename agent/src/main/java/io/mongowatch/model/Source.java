package io.mongowatch.model;

/** Where observations come from, and the grant that each needs. */
public enum Source implements Labelled {
    TOPOLOGY("listShards on the cluster"),
    ROUTER("serverStatus on the cluster"),
    STREAM("find and changeStream on the databases"),
    MEMBERS("serverStatus and hostInfo, for a shard-local user on a sharded cluster (MONGODB_SHARD_USER)"),
    REPLICATION(
            "replSetGetStatus and replSetGetConfig, for a shard-local user on a sharded cluster (MONGODB_SHARD_USER)"),
    CATALOG("listDatabases on the cluster and listCollections on the databases"),
    CHUNKS("find on the config database"),
    BALANCER("find on the config database"),
    COLLECTION_STATS("collStats on the databases"),
    RESHARD("find on the config database and inprog on the cluster"),
    OPERATIONS("inprog on the cluster"),
    LOG("getLog, for a shard-local user on a sharded cluster (MONGODB_SHARD_USER)"),
    DOCUMENTS("find on the databases"),
    SWEEP("find on the databases"),
    SAMPLES("find and listCollections on the databases");

    private final String grant;

    Source(String grant) {
        this.grant = grant;
    }

    /** The reason shown when the server refuses this source. */
    public String missingGrant() {
        return "missing grant: " + grant;
    }

    /** Whether every agent reads this, and not only the watcher. */
    public boolean isLocal() {
        return this == TOPOLOGY || this == ROUTER;
    }
}
