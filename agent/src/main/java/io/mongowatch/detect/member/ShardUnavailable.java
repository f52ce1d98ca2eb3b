package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Labelled;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.member.ShardRoute;
import io.mongowatch.model.operation.Operations;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.signal.Condition;

/**
 * Reads whether the watcher's mongos can reach a primary in each shard, and in the config servers. What only the agent
 * cannot reach never counts.
 *
 * <p>Fires when mongos has found no primary for 30 seconds, which outlasts an election. It is always critical.
 *
 * <p>Clears when mongos has a primary there again.
 */
public final class ShardUnavailable extends Detector {
    private static final Threshold PATIENCE =
            new Threshold("max_outage", SECONDS, 30, "Critical when mongos has had no primary for this long.");
    private static final Metric SERVING =
            Metric.of("shard_serving", "1 if the watcher's mongos can reach a primary in the shard.", "shard");
    private static final EvidenceKey<Double> OUTAGE = EvidenceKey.amount("seconds", SECONDS);
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "shard_unavailable", "Shard unavailable", DetectorSpec.Scope.SHARD)
            .sees("A shard, or the config servers, in which mongos finds no primary, and the collections that "
                    + "live there.")
            .cannotSee("What other mongos can reach, and a primary that answers heartbeats but no queries. A lone "
                    + "replica set without a primary shows as replication_lag, or as an unreachable database.")
            .remedy("Bring back a majority of its voting members. Look at their hosts, disks and logs before "
                    + "you restart one that is only slow, and do not remove the shard.")
            .onAtlas("Look at the cluster's state and activity feed in Atlas, and open a support case. Only "
                    + "Atlas can bring its members back.")
            .needs(ShardRoute.class)
            .uses(
                    Roster.class,
                    MemberStatus.class,
                    ReplicaStatus.class,
                    CollectionStats.class,
                    ShardingMap.class,
                    Operations.class)
            .thresholds(PATIENCE)
            .metrics(SERVING)
            .causedBy("replication_lag", "election_storm", "disk_space", "memory_pressure")
            .build();

    private final ShardContents contents = new ShardContents(memory);

    public ShardUnavailable() {
        super(SPEC);
        on(CollectionStats.class, (stats, assessment) -> contents.take(stats));
        on(ShardingMap.class, (map, assessment) -> contents.take(map));
        on(Operations.class, (operations, assessment) -> contents.take(operations));
    }

    @Override
    public void assess(Assessment assessment) {
        Each.shard(assessment, ShardRoute.class, route -> judge(route, assessment));
    }

    private Verdict judge(ShardRoute route, Assessment assessment) {
        String shard = route.subject().shard();
        assessment.metrics().flag(SERVING, route.lostMillis().isEmpty(), shard);
        if (route.lostMillis().isEmpty()) {
            return Verdict.CLEAR;
        }
        FindingId id = SPEC.id(shard);
        double seconds = Math.rint((route.atMillis() - route.lostMillis().getAsLong()) / 1000.0);
        if (!assessment.meets(id, Condition.above(PATIENCE).onlyToOpen(), Math.max(0, seconds))) {
            return Verdict.warming("it has no primary, but not yet for longer than an election may take");
        }
        // After a restart of the agent the outage is as old as its finding.
        double known = Math.max(
                seconds,
                assessment
                        .findings()
                        .lastSaid(id)
                        .flatMap(said -> said.get(OUTAGE))
                        .orElse(0.0));
        long since = route.atMillis() - Math.round(known * 1000);
        Outage reason = reason(route, assessment);
        Diagnosis.Builder finding = SPEC.diagnose(id, CRITICAL)
                .on(shard)
                .since(since)
                .culprit(reason.label())
                .headline(OUTAGE, known)
                .with(CAUSE, reason.label());
        String loss = shard.equals(Inventory.CONFIG_SERVERS)
                ? "Without the config servers no collection can be made or moved, and mongos can soon check no login."
                : contents.describe(shard, since, finding);
        if (reason == Outage.ROUTER_CUT_OFF) {
            finding.remedy("Look at the network, name resolution and certificates between this mongos and the shard, "
                    + "and at the primary's connection limit. Move applications to another mongos meanwhile.");
        }
        return Verdict.firing(finding.summary(shard + " has been unavailable for " + SECONDS.format(known) + ": "
                        + reason.words + ". " + loss)
                .confirmedBy(Confirm.of("db.adminCommand({connPoolStats: 1}).replicaSets")));
    }

    private static Outage reason(ShardRoute route, Assessment assessment) {
        if (Members.answering(route.subject(), assessment).stream().anyMatch(MemberStatus::primary)) {
            return Outage.ROUTER_CUT_OFF;
        }
        if (route.answering() == 0) {
            return Outage.NO_MEMBER_ANSWERS;
        }
        return assessment.read(ReplicaStatus.class, route.subject()).shows(set -> !set.writeMajority())
                ? Outage.LOST_MAJORITY
                : Outage.NO_PRIMARY;
    }

    private enum Outage implements Labelled {
        NO_MEMBER_ANSWERS("none of its members answers mongos"),
        LOST_MAJORITY("too few members are up to elect a primary"),
        NO_PRIMARY("mongos reaches some members, but no primary"),
        ROUTER_CUT_OFF("its primary answers the agent, but not mongos");

        private final String words;

        Outage(String words) {
            this.words = words;
        }
    }
}
