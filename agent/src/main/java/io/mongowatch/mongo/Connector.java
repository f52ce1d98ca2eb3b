package io.mongowatch.mongo;

import io.vertx.core.Future;
import java.util.Optional;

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

    /** Whether the router's connection keeps to one server, and does not look for the primary. */
    default boolean isDirect() {
        return false;
    }

    /** The URI's address, if it could be a port forward to one member. */
    default Optional<String> onlySeed() {
        return Optional.empty();
    }

    /** From the next refresh on, reaches this member, and the cluster as a whole, at the URI's address. */
    default void keepToSeed(String member) {}

    /** Whether the URI names a host of Atlas. */
    default boolean isAtlas() {
        return false;
    }
}
