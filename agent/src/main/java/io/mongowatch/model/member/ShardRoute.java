package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.ShardId;

/**
 * What the agent's own mongos knows of one shard, or of the config servers.
 *
 * @param answering how many members it can reach, in any state
 */
public record ShardRoute(long atMillis, @Override ShardId subject, boolean hasPrimary, int answering) implements Fact {
    @Override
    public boolean isCurrent(long nowMillis) {
        return nowMillis - atMillis <= MemberStatus.CURRENT_MILLIS;
    }
}
