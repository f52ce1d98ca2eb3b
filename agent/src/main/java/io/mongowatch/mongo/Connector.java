package io.mongowatch.mongo;

import io.vertx.core.Future;

/** Makes the connections to one cluster. The driver is behind it in the agent, and a script in unit tests. */
public interface Connector {
    /** Reads the address and the secrets again. The result is true if connections made before are out of date. */
    Future<Boolean> refresh();

    /** A connection to the mongos, or to the primary of a replica set, that waits this long for a reply. */
    Connection router(int readSeconds);

    /** A direct connection, with the shards' login or the cluster's. */
    Connection member(String host, boolean shardLocal);

    /** A direct connection that does not log in. */
    Connection anonymous(String host);

    /** A direct connection for replies of up to 16 MiB, which it does not keep buffers for. */
    Connection oplog(String host, boolean shardLocal);

    MemberPreference memberPreference();
}
