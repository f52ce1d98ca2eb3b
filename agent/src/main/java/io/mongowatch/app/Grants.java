package io.mongowatch.app;

/** The least that the agent needs, as a mongosh script. */
final class Grants {
    static final String SCRIPT = """
      // 1. On mongos, or on the primary of a replica set. No action here allows a write.
      // Give this login in MONGODB_USER and MONGODB_PASSWORD.
      db.getSiblingDB("admin").runCommand({"createRole": "mongowatch", "roles": [], "privileges": [
        {"resource": {"cluster": true}, "actions": ["serverStatus", "hostInfo", "getLog", "inprog", "listDatabases", "listShards", "replSetGetStatus", "replSetGetConfig"]},
        {"resource": {"db": "", "collection": ""}, "actions": ["find", "changeStream", "collStats", "dbStats", "listCollections"]},
        {"resource": {"db": "", "system_buckets": ""}, "actions": ["collStats"]},
        {"resource": {"db": "config", "collection": ""}, "actions": ["find"]},
        {"resource": {"db": "local", "collection": "oplog.rs"}, "actions": ["collStats"]}
      ]});
      db.getSiblingDB("admin").createUser({"user": "mongowatch", "pwd": passwordPrompt(), "roles": ["mongowatch"]});

      // 2. In a sharded cluster, also on the primary of each shard, because a login made on mongos is not valid there.
      // This one reads no documents. Give it in MONGODB_SHARD_USER and MONGODB_SHARD_PASSWORD.
      db.getSiblingDB("admin").runCommand({"createRole": "mongowatchShard", "roles": [], "privileges": [
        {"resource": {"cluster": true}, "actions": ["serverStatus", "hostInfo", "getLog", "replSetGetStatus", "replSetGetConfig"]},
        {"resource": {"db": "local", "collection": "oplog.rs"}, "actions": ["collStats"]}
      ]});
      db.getSiblingDB("admin").createUser({"user": "mongowatchShard", "pwd": passwordPrompt(), "roles": ["mongowatchShard"]});
      """;

    private Grants() {}
}
