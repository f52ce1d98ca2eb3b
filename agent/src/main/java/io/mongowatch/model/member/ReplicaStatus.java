package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.ShardId;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * One replica set, in its primary's view where it has one.
 *
 * @param commitLagSeconds how far the majority commit point trails the newest write
 * @param writeMajority whether enough data-bearing voters are up to commit a write
 * @param stall empty unless a write has been seen to go without a majority from one reading to the next
 */
public record ReplicaStatus(
        long atMillis,
        @Override ShardId subject,
        boolean hasPrimary,
        boolean writeMajority,
        OptionalDouble commitLagSeconds,
        List<Member> members,
        Optional<CommitStall> stall)
        implements Fact {
    public ReplicaStatus(
            long atMillis,
            ShardId subject,
            boolean hasPrimary,
            boolean writeMajority,
            OptionalDouble commitLagSeconds,
            List<Member> members) {
        this(atMillis, subject, hasPrimary, writeMajority, commitLagSeconds, members, Optional.empty());
    }

    public ReplicaStatus with(Optional<CommitStall> found) {
        return new ReplicaStatus(atMillis, subject, hasPrimary, writeMajority, commitLagSeconds, members, found);
    }

    /**
     * A data-bearing member. Its lag allows for a configured delay, and is empty while it is down.
     *
     * @param silent whether it leaves heartbeats unanswered without refusing them, as when it is frozen or cut off
     */
    public record Member(String name, boolean up, OptionalDouble lagSeconds, boolean silent) {
        public Member(String name, boolean up, OptionalDouble lagSeconds) {
            this(name, up, lagSeconds, false);
        }
    }

    public double worstLagSeconds() {
        return members.stream()
                .flatMapToDouble(member -> member.lagSeconds().stream())
                .max()
                .orElse(0);
    }

    @Override
    public boolean isCurrent(long nowMillis) {
        return nowMillis - atMillis <= MemberStatus.CURRENT_MILLIS;
    }
}
