package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.LAG_SECONDS;
import static io.mongowatch.finding.EvidenceKeys.MEMBER;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.detect.OpenFindings;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.write.OplogWriters;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Severity;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.CommitStall;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import java.time.Duration;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Reads each replica set as its primary sees it.
 *
 * <p>Fires when a member has been 15 seconds behind for 15 seconds, which outlasts a burst, or down for 45, which
 * outlasts a restart. It also fires when the commit point stands still for 15 seconds while a write waits, or writes
 * take that long to commit for half a minute on end.
 *
 * <p>Is critical when clients are seen to wait on such a stall, or the set has had no primary or too few voters for 15
 * seconds.
 *
 * <p>Clears when the set is whole, and the lag and the wait have fallen to half their limits.
 */
public final class ReplicationLag extends Detector {
    private static final Threshold LAG =
            new Threshold("max_lag", SECONDS, 15, "Lag beyond a member's configured delay, held for 15 s.");
    private static final Threshold COMMIT_WAIT =
            new Threshold("max_commit_wait", SECONDS, 15, "How long a write may go without a majority.");
    private static final Metric BEHIND = Metric.of(
            "replication_lag_seconds",
            "How far a member trails the primary, beyond its configured delay.",
            "shard",
            "member");
    private static final Metric MAJORITY = Metric.of(
            "write_majority", "1 if the set has a primary, and its writes reach a majority in time.", "shard");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "replication_lag", "Replication behind", DetectorSpec.Scope.SHARD)
            .sees("A secondary that falls behind or is down, and a set whose majority writes hang, with the"
                    + " members that are locked, frozen, behind or down.")
            .cannotSee("A set none of whose members can be reached; that shows as blind.")
            .remedy("Pause bulk writes, and look at that member's disk and network. Do not restart it first: it"
                    + " loses its cache and falls further behind.")
            .onAtlas("Pause bulk writes, and look at that member's disk and CPU in Atlas; a larger tier or more"
                    + " IOPS helps it keep up. If a member stays down, open a support case.")
            .needs(ReplicaStatus.class)
            .uses(WriteBatch.class)
            .judges(OplogWriters.MINUTE)
            .warmup(ofSeconds(20))
            .thresholds(LAG, COMMIT_WAIT)
            .metrics(BEHIND, MAJORITY)
            .causedBy("fanout_storm", "mass_change", "array_rewrite")
            .asHarm()
            .sizedBy(LAG_SECONDS)
            .build();

    private static final Duration HELD = ofSeconds(15);
    private static final Condition LAGGING = Condition.above(LAG).heldFor(HELD).releasedAt(0.5);
    private static final Condition STALLED = Condition.above(COMMIT_WAIT).releasedAt(0.5);
    private static final Duration TRAILING = ofSeconds(30);
    private static final Duration DOWN = ofSeconds(45);

    public ReplicationLag() {
        super(SPEC);
    }

    @Override
    public void assess(Assessment assessment) {
        Each.shard(assessment, ReplicaStatus.class, set -> judge(set, assessment));
    }

    private static Verdict judge(ReplicaStatus set, Assessment assessment) {
        String shard = set.subject().shard();
        set.members().forEach(member -> assessment.metrics().put(BEHIND, member.lagSeconds(), shard, member.name()));
        FindingId id = SPEC.id(shard);
        if (!set.hasPrimary() || !set.writeMajority()) {
            assessment.metrics().flag(MAJORITY, false, shard);
            Supplier<Diagnosis> lost = () -> lostMajority(id, set, assessment.heldSeconds(id, set.atMillis()));
            return assessment
                    .when(id, true, HELD, set.atMillis(), lost)
                    .and(Verdict.warming("its members are not judged while it cannot commit"));
        }
        Verdict commits =
                set.stall().map(stall -> judge(id, set, stall, assessment)).orElse(Verdict.CLEAR);
        assessment.metrics().flag(MAJORITY, commits.firing().isEmpty(), shard);
        // The finding on the set already names these.
        Set<String> named = set.stall().filter(stall -> !commits.firing().isEmpty()).stream()
                .flatMap(stall -> stall.voters().stream())
                .map(CommitStall.Voter::name)
                .filter(name -> assessment.findings().find(SPEC.id(shard, name)).isEmpty())
                .collect(Collectors.toSet());
        OpenFindings open = assessment.findings();
        return open.apart(id, commits)
                .and(Verdict.all(set.members().stream()
                        .filter(member -> !named.contains(member.name()))
                        .map(member -> open.apart(SPEC.id(shard, member.name()), judge(set, member, assessment)))));
    }

    private static Verdict judge(FindingId id, ReplicaStatus set, CommitStall stall, Assessment assessment) {
        boolean slow = assessment.meets(id, STALLED, stall.seconds());
        Duration hold = stall.standing() ? Duration.ZERO : TRAILING;
        return assessment.when(id, slow, hold, set.atMillis(), () -> stalled(id, set, stall, assessment));
    }

    private static Diagnosis stalled(FindingId id, ReplicaStatus set, CommitStall stall, Assessment assessment) {
        String shard = set.subject().shard();
        boolean harmless = stall.clients() == CommitStall.Clients.NONE_SEEN
                && !assessment.findings().isCritical(id);
        Diagnosis.Builder finding = finding(
                id,
                harmless ? WARNING : CRITICAL,
                set,
                stall.voters().stream().map(CommitStall.Voter::name).collect(joining(", ")),
                Math.floor(stall.seconds()),
                "majority_stalled");
        if (stall.voters().stream().anyMatch(voter -> voter.hindrance() == CommitStall.Hindrance.BEHIND)) {
            TopWriters.describe(shard, assessment.ledger(OplogWriters.MINUTE), finding);
        }
        String time = SECONDS.format(Math.floor(stall.seconds()));
        return finding.since(set.atMillis() - Math.round(stall.seconds() * 1000))
                .summary("Majority writes " + (harmless ? "would hang" : "hang") + " on " + shard + ", where "
                        + (stall.standing() ? "nothing has been committed for at least " : "a write takes at least ")
                        + time + ": " + StallWords.why(stall) + "."
                        + (harmless ? " No client has been seen waiting." : ""))
                .remedy(StallWords.remedy(stall))
                .confirmedBy(confirm(set));
    }

    private static Verdict judge(ReplicaStatus set, ReplicaStatus.Member member, Assessment assessment) {
        FindingId id = SPEC.id(set.subject().shard(), member.name());
        String who = member.name() + " in " + set.subject().shard();
        if (!member.up()) {
            return assessment.when(id, true, DOWN, set.atMillis(), () -> {
                double seconds = Math.max((double) DOWN.toSeconds(), assessment.heldSeconds(id, set.atMillis()));
                return finding(id, WARNING, set, member.name(), seconds, "down")
                        .summary(who + " has not replicated for at least " + SECONDS.format(seconds) + ".")
                        .confirmedBy(confirm(set));
            });
        }
        if (member.lagSeconds().isEmpty()) {
            return Verdict.blind("the position of " + member.name() + " is not reported");
        }
        double lag = member.lagSeconds().getAsDouble();
        return assessment.when(id, LAGGING, lag, set.atMillis(), () -> {
            Diagnosis.Builder finding = finding(id, WARNING, set, member.name(), lag, "behind");
            // Who writes is evidence for a link to a cause, and no cause by itself, so the summary leaves it out.
            TopWriters.describe(set.subject().shard(), assessment.ledger(OplogWriters.MINUTE), finding);
            return finding.summary(who + " is " + SECONDS.format(lag) + " behind the primary.")
                    .confirmedBy(confirm(set));
        });
    }

    private static Diagnosis lostMajority(FindingId id, ReplicaStatus set, double seconds) {
        String down = set.members().stream()
                .filter(member -> !member.up())
                .map(ReplicaStatus.Member::name)
                .collect(joining(", "));
        double lag = Math.max(seconds, set.commitLagSeconds().orElse(0));
        return finding(id, CRITICAL, set, down, lag, "lost_majority")
                .summary(set.subject().shard()
                        + (set.hasPrimary()
                                ? " has lost its majority, so majority writes hang and its change stream stands still"
                                : " has no primary, so it takes no writes")
                        + listed("down", set, member -> !member.up() && !member.silent())
                        + listed("frozen or cut off", set, ReplicaStatus.Member::silent) + ".")
                .remedy(set.hasPrimary() ? StallWords.BRING_BACK : StallWords.ELECT)
                .confirmedBy(confirm(set));
    }

    private static String listed(String heading, ReplicaStatus set, Predicate<ReplicaStatus.Member> test) {
        String names = set.members().stream()
                .filter(test)
                .map(ReplicaStatus.Member::name)
                .collect(joining(", "));
        return names.isEmpty() ? "" : "; " + heading + ": " + names;
    }

    private static Diagnosis.Builder finding(
            FindingId id, Severity severity, ReplicaStatus set, String member, double lag, String cause) {
        return SPEC.diagnose(id, severity)
                .on(set.subject().shard())
                .culprit(member)
                .with(MEMBER, member)
                .headline(LAG_SECONDS, lag)
                .with(CAUSE, cause);
    }

    private static Confirm confirm(ReplicaStatus set) {
        return Members.confirmOnSetOf(
                set.members().stream()
                        .filter(ReplicaStatus.Member::up)
                        .map(ReplicaStatus.Member::name)
                        .findFirst()
                        .orElse(set.subject().shard()),
                "member.adminCommand({replSetGetStatus: 1}).members.map(m => [m.name, m.stateStr, m.optimeDate])");
    }
}
