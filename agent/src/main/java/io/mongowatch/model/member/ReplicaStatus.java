package io.mongowatch.model.member;

import io.mongowatch.model.Observation;
import java.util.List;

/**
 * One replica set, in its primary's view where it has one.
 *
 * @param commitLagSeconds how far the majority commit point trails the newest write
 * @param writeMajority whether enough data-bearing voters are up to commit a write
 */
public record ReplicaStatus(
        long atMillis,
        String shard,
        boolean hasPrimary,
        boolean writeMajority,
        double commitLagSeconds,
        List<Member> members)
        implements Observation {
    /** A data-bearing member. Its lag allows for a configured delay, and is NaN while it is down. */
    public record Member(String name, boolean up, double lagSeconds) {}

    public double worstLagSeconds() {
        return members.stream()
                .mapToDouble(Member::lagSeconds)
                .filter(Double::isFinite)
                .max()
                .orElse(0);
    }
}
