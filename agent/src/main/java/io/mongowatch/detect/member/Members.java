package io.mongowatch.detect.member;

import io.mongowatch.detect.Assessment;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.Roster;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/** Reads the members of one shard, for detectors whose verdict is on the shard. */
final class Members {
    private Members() {}

    /** The last status of each member that answers. */
    static List<MemberStatus> answering(ShardId shard, Assessment assessment) {
        return assessment.read(Roster.class, shard).ifKnown().stream()
                .flatMap(roster -> roster.members().stream())
                .flatMap(member -> assessment.read(MemberStatus.class, member).ifKnown().stream())
                .toList();
    }

    /** Clear if every member answers and the rule clears it. Otherwise it names the member in doubt. */
    static Verdict judgeAll(ShardId shard, Assessment assessment, Function<MemberStatus, Verdict> rule) {
        return assessment
                .read(Roster.class, shard)
                .judge(roster -> Verdict.all(roster.members().stream()
                        .map(member -> assessment
                                .read(MemberStatus.class, member)
                                .judge(rule)
                                .naming(member))));
    }

    /** The rule's verdict on the primary. During an election two members can claim to be it, and the later answer counts. */
    static Verdict judgePrimary(ShardId shard, Assessment assessment, Function<MemberStatus, Verdict> rule) {
        return answering(shard, assessment).stream()
                .filter(MemberStatus::primary)
                .max(Comparator.comparingLong(MemberStatus::atMillis))
                .map(rule)
                .orElseGet(() -> {
                    Verdict silence = judgeAll(shard, assessment, member -> Verdict.CLEAR);
                    return silence.doubt() != null ? silence : Verdict.blind("it has no primary");
                });
    }

    /** A confirm command for one member. Users are mostly connected to mongos, where it says so instead of failing. */
    static Confirm confirmOn(String member, String expression) {
        return Confirm.onMember(
                member,
                "db.hello().msg === \"isdbgrid\" ? "
                        + Confirm.quote("This is mongos. Connect to " + member + " and run it there.") + " : "
                        + expression);
    }
}
