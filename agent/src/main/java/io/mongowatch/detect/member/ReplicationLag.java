package io.mongowatch.detect.member;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Held;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.ReplicaStatus;
import java.util.List;

/** Reports members that stay behind or down, and sets that cannot commit. Each must outlast an election or a burst. */
public final class ReplicationLag implements Detector {
    private static final Threshold LAG =
            new Threshold("max_lag", SECONDS, 15, "Lag beyond a member's configured delay, held for 15 s.");
    private static final Metric BEHIND = Metric.of(
            "replication_lag_seconds",
            "How far a member trails the primary, beyond its configured delay.",
            "shard",
            "member");
    private static final Metric MAJORITY =
            Metric.of("write_majority", "1 if the set has a primary and enough members to commit a write.", "shard");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "replication_lag",
            "Replication behind",
            "A secondary that falls behind or is down, and a set that has lost its majority.",
            "A set none of whose members can be reached; that shows as blind.",
            "Pause bulk writes, and look at that member's disk and network. Do not restart it first: it loses its cache and falls further behind.",
            List.of(Source.REPLICATION),
            ofSeconds(20),
            List.of(LAG),
            List.of(BEHIND, MAJORITY),
            List.of("fanout_storm", "array_rewrite"));
    private static final double HELD_SECONDS = 15;
    private static final double DOWN_SECONDS = 45;

    private final Held held = new Held();

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void assess(Assessment round) {
        held.nextRound();
        for (ReplicaStatus set : round.inventory.replicaSets().values()) {
            boolean commits = set.hasPrimary() && set.writeMajority();
            round.metrics.flag(MAJORITY, commits, set.shard());
            set.members().forEach(member -> round.metrics.put(BEHIND, member.lagSeconds(), set.shard(), member.name()));
            // Time is counted up to the last poll, so that one old reading cannot age into a finding.
            double unseen = round.secondsSince(set.atMillis());
            if (!commits && held.seconds(round, set.shard()) - unseen >= HELD_SECONDS) {
                String down = set.members().stream()
                        .filter(member -> !member.up())
                        .map(ReplicaStatus.Member::name)
                        .collect(joining(", "));
                double seconds = held.seconds(round, set.shard());
                round.report(finding(
                                SPEC.diagnose(CRITICAL, set.shard()),
                                set,
                                down,
                                Math.max(seconds, Double.isNaN(set.commitLagSeconds()) ? 0 : set.commitLagSeconds()),
                                "lost_majority",
                                set.shard()
                                        + (set.hasPrimary()
                                                ? " has lost its majority, so majority writes hang and its change stream stands still"
                                                : " has no primary, so it takes no writes")
                                        + (down.isEmpty() ? "." : "; down: " + down + "."))
                        .remedy(
                                "Bring back the missing member. If it will be long, reconfigure it with no vote, which lowers durability until it returns.")
                        .confirmedBy(confirm(set)));
            } else if (commits) {
                set.members().forEach(member -> judge(set, member, unseen, round));
            }
        }
    }

    private void judge(ReplicaStatus set, ReplicaStatus.Member member, double unseen, Assessment round) {
        if (member.up() && member.lagSeconds() < round.limit(LAG) * (held.held(set.shard(), member.name()) ? 0.5 : 1)) {
            return;
        }
        double seconds = held.seconds(round, set.shard(), member.name()) - unseen;
        if (seconds >= (member.up() ? HELD_SECONDS : DOWN_SECONDS)) {
            double lag = member.up() ? member.lagSeconds() : seconds;
            round.report(finding(
                            SPEC.diagnose(WARNING, set.shard(), member.name()),
                            set,
                            member.name(),
                            lag,
                            member.up() ? "behind" : "down",
                            member.name() + " in " + set.shard()
                                    + (member.up()
                                            ? " is " + SECONDS.format(lag) + " behind the primary."
                                            : " has not replicated for at least " + SECONDS.format(lag) + "."))
                    .confirmedBy(confirm(set)));
        }
    }

    private static Diagnosis.Builder finding(
            Diagnosis.Builder finding, ReplicaStatus set, String member, double lag, String cause, String summary) {
        return finding.on(set.shard())
                .summary(summary)
                .culprit(member)
                .text("member", member)
                .amount("lag_seconds", lag, SECONDS)
                .text("cause", cause);
    }

    private static Confirm confirm(ReplicaStatus set) {
        return Confirm.onMember(
                set.members().stream()
                        .filter(ReplicaStatus.Member::up)
                        .map(ReplicaStatus.Member::name)
                        .findFirst()
                        .orElse(set.shard()),
                "rs.status().members.map(m => [m.name, m.stateStr, m.optimeDate])");
    }
}
