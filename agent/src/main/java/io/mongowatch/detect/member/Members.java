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

    /** The rule's verdict on the primary. If two claim to be it during an election, the later answer counts. */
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

    /**
     * A confirm command for one member's own figures. Users are mostly connected to mongos or to the primary, so from
     * there it connects to the member. Where that takes a login or TLS, it says where to run it instead of failing.
     *
     * @param expression JavaScript in which {@code member} is a database on that member
     */
    static Confirm confirmOn(String member, String expression) {
        String name = Confirm.quote(member);
        return confirm(member, "(db.hello().me ?? db.hello().msg ?? " + name + ") === " + name, expression);
    }

    /** The same for what every member of the set can answer. */
    static Confirm confirmOnSetOf(String member, String expression) {
        return confirm(member, "db.hello().setName", expression);
    }

    private static Confirm confirm(String member, String isHere, String expression) {
        return Confirm.onMember(
                member,
                "(() => { try { const member = " + isHere + " ? db : connect("
                        + Confirm.quote(
                                "mongodb://" + member + "/admin?directConnection=true&serverSelectionTimeoutMS=3000")
                        + "); return " + expression + "; } catch (e) { return "
                        + Confirm.quote("Log in to " + member + " and run this there: ") + " + e.message; } })()");
    }
}
