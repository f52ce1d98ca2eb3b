package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.ShardId;

/**
 * A replica set's election term, as its primary tells it. Each election raises the term by one.
 *
 * @param reason why the primary stood for election, in the server's word; empty if it does not say
 */
public record Leadership(long atMillis, @Override ShardId subject, long term, String primary, String reason)
        implements Fact {
    @Override
    public boolean isCurrent(long nowMillis) {
        return nowMillis - atMillis <= MemberStatus.CURRENT_MILLIS;
    }
}
