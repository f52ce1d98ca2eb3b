package io.mongowatch.source;

import io.mongowatch.model.Clock;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.cluster.TopologyParser;
import io.mongowatch.parse.write.WriteTimes;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Translates between the servers' clocks and the agent's. Each shard has its own offset, taken from its primary.
 *
 * <p>A server reads its clock after the agent sends a command and before the agent receives the reply. So each reply
 * bounds the offset on both sides, and the estimate moves only as far as it must to lie within those bounds. A slow
 * reply therefore changes nothing, and a clock that steps is followed at the next reply.
 */
public final class ServerClocks {
    /** The server in the URI: a mongos, or the primary of a replica set. */
    public static final String ROUTER = "";

    private final Clock clock;
    private final Map<String, Long> shardOffsets = new HashMap<>();
    private long routerOffset;
    private long latestClusterTime;

    public ServerClocks(Clock clock) {
        this.clock = clock;
    }

    /** Notes a reply to {@code hello} or {@code serverStatus} that has just arrived. */
    public void heard(String shard, long sentMillis, Reply reply) {
        TopologyParser.localMillis(reply).ifPresent(serverMillis -> heard(shard, sentMillis, serverMillis));
        if (shard.equals(ROUTER)) {
            latestClusterTime = TopologyParser.clusterTime(reply).orElse(latestClusterTime);
        }
    }

    /** Notes a reading of a server's clock, from a reply that has just arrived. */
    public void heard(String shard, long sentMillis, long serverMillis) {
        long offset = Math.min(Math.max(offset(shard), serverMillis - clock.millis()), serverMillis - sentMillis);
        if (shard.equals(ROUTER)) {
            routerOffset = offset;
        } else {
            shardOffsets.put(shard, offset);
        }
    }

    /** Forgets the shards that have left the cluster. */
    public void retain(Set<String> shards) {
        shardOffsets.keySet().retainAll(shards);
    }

    /**
     * When a shard's clock showed this time. A shard that has not been heard from is taken to agree with the router.
     */
    public long toAgentTime(String shard, long serverMillis) {
        return serverMillis - offset(shard);
    }

    /** What a shard's clock shows now. */
    public long serverNow(String shard) {
        return clock.millis() + offset(shard);
    }

    /**
     * When the cluster time had this value. Servers pass it to each other, so it follows the fastest primary's clock.
     */
    public long clusterTimeToAgentTime(long clusterTime) {
        return Math.min(clock.millis(), millisOf(clusterTime) - leadingOffset());
    }

    /**
     * Gives the time of each write in a reply that has just arrived, never later than now. Where the shard or its clock
     * is not known, the cluster time corrects a wall time that is behind it.
     */
    public WriteTimes writeTimes(String shard) {
        long now = clock.millis();
        Long known = shardOffsets.get(shard);
        if (known != null) {
            long offset = known;
            return (wallMillis, clusterTime) ->
                    Math.min(now, (wallMillis != 0 ? wallMillis : millisOf(clusterTime)) - offset);
        }
        long leading = leadingOffset();
        return (wallMillis, clusterTime) -> Math.min(now, Math.max(wallMillis, millisOf(clusterTime)) - leading);
    }

    /** The latest cluster time that is sure to miss none of a shard's coming writes. */
    public long presentClusterTime(String shard) {
        if (latestClusterTime != 0 && !shardOffsets.containsKey(shard)) {
            return latestClusterTime + 1;
        }
        return Math.max(latestClusterTime + 1, (serverNow(shard) / 1000) << 32);
    }

    private long offset(String shard) {
        return shardOffsets.getOrDefault(shard, routerOffset);
    }

    private long leadingOffset() {
        return shardOffsets.isEmpty() ? routerOffset : Collections.max(shardOffsets.values());
    }

    private static long millisOf(long clusterTime) {
        return (clusterTime >>> 32) * 1000;
    }
}
