package io.mongowatch.detect.member;

import static io.mongowatch.finding.EvidenceKeys.LAG_SECONDS;
import static io.mongowatch.finding.EvidenceKeys.MEMBER;
import static io.mongowatch.finding.EvidenceKeys.OPLOG_RATE;
import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.detect.Reading;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.write.OplogWriters;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Point;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.model.write.WriteBatch;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.SubjectMap;
import io.mongowatch.signal.Trend;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * Reads the oplog window of each primary, or of a secondary whose window is clearly shorter, since that may be the next
 * primary.
 *
 * <p>Fires when for ten seconds the window is under an hour, or under four times the lag of the slowest secondary. An
 * oplog that has not wrapped is clear, since its window is merely its age. Where the lag cannot be read, the hour alone
 * can fire, but nothing is clear.
 *
 * <p>Is critical when a secondary is behind by half of the primary's window, and by 15 seconds or more.
 *
 * <p>Clears when the window is 10% over that limit, because truncation moves it in steps.
 */
public final class OplogWindow extends Detector {
    private static final Threshold MINIMUM = new Threshold(
            "min_window",
            SECONDS,
            3600,
            "The shortest acceptable window. It must also be four times the replication lag.");
    private static final Metric WINDOW = Metric.of(
            "oplog_window_seconds", "The time between the oldest and newest oplog entries on the primary.", "shard");
    private static final Metric WRITTEN = Metric.perCollection(
            "written_oplog_bytes_per_second",
            "Estimated oplog of the 20 top writers over about 15 minutes. The field is empty for whole documents and"
                    + " deletes.",
            "shard",
            "field");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "oplog_window", "Oplog window short", DetectorSpec.Scope.SHARD)
            .sees("An oplog that covers too little time, critical when a secondary is about to fall off it, and"
                    + " the collections and fields that fill it.")
            .cannotSee("The oplog of a member that does not answer.")
            .remedy("Pause the bulk job that fills the oplog. Then grow it with the runbook's command, which works"
                    + " online and costs disk.")
            .onAtlas("Set a minimum oplog window in the cluster's additional settings in Atlas, which costs disk,"
                    + " and pause the bulk job that fills it.")
            .needs(MemberStatus.class, Roster.class, ReplicaStatus.class)
            .uses(WriteBatch.class)
            .judges(OplogWriters.QUARTER_HOUR)
            .warmup(ofSeconds(15))
            .thresholds(MINIMUM)
            .metrics(WINDOW, WRITTEN)
            .causedBy("fanout_storm", "mass_change", "array_rewrite")
            .asHarm()
            .build();

    private static final EvidenceKey<Double> WINDOW_SECONDS = EvidenceKey.amount("window_seconds", SECONDS);
    private static final EvidenceKey<Double> TREND = EvidenceKey.amount("trend_seconds_per_minute", SECONDS);
    private static final EvidenceKey<Double> BEARABLE_RATE =
            EvidenceKey.amount("bearable_bytes_per_second", BYTES_PER_SECOND);
    private static final double CLEARLY_SHORTER = 0.8;
    private static final int CHARTED_POLLS = 60;
    private static final int EXPORTED_WRITERS = 20;

    private final SubjectMap<ShardId, Trend> windows = memory.cache(trend -> Trend.sizeBytes(CHARTED_POLLS));

    public OplogWindow() {
        super(SPEC);
        on(
                MemberStatus.class,
                (status, assessment) -> status.oplog()
                        .filter(oplog -> status.primary())
                        .ifPresent(oplog -> windows.touch(new ShardId(status.shard()), () -> new Trend(CHARTED_POLLS))
                                .add(status.atMillis(), oplog.windowSeconds())));
    }

    @Override
    public void assess(Assessment assessment) {
        if (assessment.streams().allReach(assessment.now())) {
            List<OplogWriters.Rate> rates =
                    assessment.ledger(OplogWriters.QUARTER_HOUR).rates();
            for (OplogWriters.Rate top : rates.subList(0, Math.min(rates.size(), EXPORTED_WRITERS))) {
                OplogWriters.Source source = top.source();
                assessment
                        .metrics()
                        .put(WRITTEN, top.bytesPerSecond(), source.subject(), source.shard(), source.root());
            }
        }
        Each.shard(
                assessment,
                shard -> Members.judgePrimary(
                        shard,
                        assessment,
                        primary -> primary.oplog()
                                .map(oplog -> judge(shard, primary, oplog, assessment))
                                .orElse(Verdict.unreported("its primary does not report its oplog"))));
    }

    private Verdict judge(ShardId shard, MemberStatus primary, MemberStatus.Oplog oplog, Assessment assessment) {
        assessment.metrics().put(WINDOW, oplog.windowSeconds(), shard.shard());
        Reading<ReplicaStatus> set = assessment.read(ReplicaStatus.class, shard);
        Verdict sight = set.whetherKnown();
        OptionalDouble lag = set.ifKnown().stream()
                .mapToDouble(ReplicaStatus::worstLagSeconds)
                .findFirst();
        FindingId id = SPEC.id(shard.shard());
        if (lag.isEmpty() && assessment.findings().isCritical(id)) {
            return sight;
        }
        double wanted = Math.max(assessment.limit(MINIMUM), 4 * lag.orElse(0));
        // A member is about to fall off only the oplog that it copies, so the primary's own shortage comes first.
        MemberStatus member = isShort(oplog, wanted)
                ? primary
                : shorterThan(oplog, shard, assessment).orElse(primary);
        return sight.and(judge(id, member, lag, wanted, assessment));
    }

    private static boolean isShort(MemberStatus.Oplog oplog, double seconds) {
        return oplog.fill() == MemberStatus.Fill.WRAPPED && oplog.windowSeconds() < seconds;
    }

    /** Oplogs of one size differ a little, as each member truncates its own. */
    private static Optional<MemberStatus> shorterThan(
            MemberStatus.Oplog primarys, ShardId shard, Assessment assessment) {
        return Members.answering(shard, assessment).stream()
                .filter(member -> member.oplog()
                        .filter(oplog -> isShort(oplog, CLEARLY_SHORTER * primarys.windowSeconds()))
                        .isPresent())
                .min(Comparator.comparingDouble(
                        member -> member.oplog().orElseThrow().windowSeconds()));
    }

    private Verdict judge(FindingId id, MemberStatus member, OptionalDouble lag, double wanted, Assessment assessment) {
        MemberStatus.Oplog oplog = member.oplog().orElseThrow();
        Condition tooShort = Condition.below(wanted).heldFor(ofSeconds(10)).releasedAt(1.1);
        return switch (oplog.fill()) {
            case YOUNG -> Verdict.CLEAR;
            case UNKNOWN ->
                assessment.meets(id, tooShort, oplog.windowSeconds())
                        ? Verdict.blind("the size of its oplog cannot be read, which takes collStats on local.oplog.rs")
                        : Verdict.CLEAR;
            case WRAPPED ->
                assessment.when(
                        id,
                        tooShort,
                        oplog.windowSeconds(),
                        member.atMillis(),
                        () -> diagnose(id, member, lag, wanted, assessment));
        };
    }

    private Diagnosis diagnose(
            FindingId id, MemberStatus member, OptionalDouble lag, double wanted, Assessment assessment) {
        MemberStatus.Oplog oplog = member.oplog().orElseThrow();
        double window = oplog.windowSeconds();
        List<Point> points = windows.find(new ShardId(member.shard()))
                .filter(primarys -> member.primary())
                .map(Trend::points)
                .orElse(List.of());
        Diagnosis.Builder finding = SPEC.diagnose(
                        id, member.primary() && lag.orElse(0) >= 15 && window < 2 * lag.orElse(0) ? CRITICAL : WARNING)
                .on(member.shard());
        String writing = TopWriters.describe(member.shard(), assessment.ledger(OplogWriters.QUARTER_HOUR), finding);
        finding.summary("The oplog of " + (member.primary() ? "" : member.host() + ", a secondary of ") + member.shard()
                        + (member.primary() ? " covers " : ", covers ") + SECONDS.format(window)
                        + (member.primary() ? ", and" : ". Once it is primary,")
                        + " a member that falls further behind needs a full resync"
                        + (lag.isPresent() ? "; the slowest is " + SECONDS.format(lag.getAsDouble()) + " behind." : ".")
                        + writing)
                .culprit(member.host())
                .with(MEMBER, member.host())
                .headline(WINDOW_SECONDS, window)
                .with(LAG_SECONDS, lag);
        if (!points.isEmpty()) {
            finding.chart(new Chart.Series("Oplog window", SECONDS, points));
        }
        Trend.slope(points).ifPresent(slope -> finding.with(TREND, 60 * slope));
        oplog.maxBytes()
                .ifPresent(bytes ->
                        finding.with(OPLOG_RATE, bytes / Math.max(1, window)).with(BEARABLE_RATE, bytes / wanted));
        return finding.confirmedBy(Members.confirmOn(member.host(), "member.getReplicationInfo()"));
    }
}
