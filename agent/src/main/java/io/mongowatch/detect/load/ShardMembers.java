package io.mongowatch.detect.load;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.load.LoadLedger;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Topology;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.member.Roster;
import java.util.function.Function;

/** Applies a rule to the members whose load is read, which are those of the shards. */
final class ShardMembers {
    static final Verdict WARMING = Verdict.warming("its load has not been read for half a minute yet");

    private ShardMembers() {}

    /** Why the ledger has nothing on a member. */
    static Verdict unfollowed(Assessment assessment) {
        return assessment.ledger(LoadLedger.SPEC).isFull()
                ? Verdict.partial("past the memory limit for members' load")
                : WARMING;
    }

    static void each(Assessment assessment, Function<MemberId, Verdict> rule) {
        for (Topology.Shard shard : assessment.topology().shards()) {
            ShardId id = new ShardId(shard.name());
            assessment.judge(id, assessment.read(Roster.class, id).judge(roster -> {
                roster.members().forEach(member -> assessment.judge(member, of(member, assessment, rule)));
                return Each.whetherComplete(roster);
            }));
        }
    }

    /** The rule's verdict on one member, or unknown if its counters are missing. */
    private static Verdict of(MemberId member, Assessment assessment, Function<MemberId, Verdict> rule) {
        return assessment.read(MemberWork.class, member).judge(work -> rule.apply(member));
    }
}
