package io.mongowatch.mongo;

import com.mongodb.ServerAddress;
import com.mongodb.connection.ClusterDescription;
import com.mongodb.connection.ClusterType;
import com.mongodb.connection.ServerDescription;
import com.mongodb.selector.ServerSelector;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps to one mongos among several, or to one of the members that a read preference allows, because cursors and
 * counters live on one. It moves on when that one fails.
 */
final class StickyRouter implements ServerSelector {
    private @Nullable ServerAddress chosen;
    private @Nullable ServerAddress avoided;

    @Override
    public synchronized List<ServerDescription> select(ClusterDescription cluster) {
        List<ServerDescription> servers = cluster.getServerDescriptions();
        if (cluster.getType() != ClusterType.SHARDED && servers.size() < 2) {
            return servers;
        }
        Optional<ServerDescription> best = servers.stream()
                .filter(ServerDescription::isOk)
                .min(Comparator.comparing((ServerDescription server) ->
                                !server.getAddress().equals(chosen))
                        .thenComparing(server -> server.getAddress().equals(avoided))
                        .thenComparing(ServerDescription::getRoundTripTimeNanos));
        best.ifPresent(server -> chosen = server.getAddress());
        return best.stream().toList();
    }

    /** A frozen mongos still looks connected to the driver for a while. */
    synchronized void moveOn() {
        if (chosen != null) {
            avoided = chosen;
        }
        chosen = null;
    }
}
