package io.mongowatch.model.member;

import io.mongowatch.model.Fact;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.ShardId;
import java.util.Set;

/**
 * The data-bearing members of one shard.
 *
 * @param complete whether it comes from the set's own configuration, which alone names hidden members
 */
public record Roster(@Override ShardId subject, Set<MemberId> members, boolean complete) implements Fact {
    public boolean rulesOut(MemberId member) {
        return complete && !members.contains(member);
    }
}
