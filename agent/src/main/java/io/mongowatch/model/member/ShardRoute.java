package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.ShardId;
import java.util.OptionalLong;

/**
 * What the agent's own mongos knows of one shard, or of the config servers.
 *
 * @param lostMillis since when it has had no primary there; empty if it has one
 * @param answering how many members it can reach, in any state
 */
public record ShardRoute(long atMillis, @Override ShardId subject, OptionalLong lostMillis, int answering)
        implements Fact {
    @Override
    public boolean isCurrent(long nowMillis) {
        return nowMillis - atMillis <= MemberStatus.CURRENT_MILLIS;
    }
}
