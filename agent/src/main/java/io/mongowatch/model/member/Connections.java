package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.MemberId;
import java.util.OptionalDouble;

/**
 * One server's incoming connections.
 *
 * @param refused how many it has turned away since it started; 6.0 does not count them
 */
public record Connections(long atMillis, String host, double used, double limit, OptionalDouble refused) {
    /** Those of a member. */
    public record OfMember(@Override MemberId subject, Connections counts) implements Fact {
        @Override
        public boolean isCurrent(long nowMillis) {
            return nowMillis - counts.atMillis() <= MemberStatus.CURRENT_MILLIS;
        }
    }

    /** Those of the agent's own mongos. */
    public record OfRouter(Connections counts) implements Fact {}
}
