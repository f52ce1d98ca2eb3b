package io.mongowatch.detect.member;

import static io.mongowatch.finding.Severity.CRITICAL;
import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Held;
import io.mongowatch.finding.Chart;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.signal.Trend;
import java.util.List;
import java.util.Map;

/** Compares each primary's oplog window with a minimum and with its slowest secondary, once the oplog has wrapped. */
public final class OplogWindow implements Detector {
    private static final Threshold MINIMUM = new Threshold(
            "min_window",
            SECONDS,
            3600,
            "The shortest acceptable window. It must also be four times the replication lag.");
    private static final Metric WINDOW = Metric.of(
            "oplog_window_seconds", "The time between the oldest and newest oplog entries on the primary.", "shard");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "oplog_window",
            "Oplog window short",
            "An oplog that covers too little time, critical when a secondary is about to fall off it.",
            "The oplogs of secondaries, which may be sized differently.",
            "Grow the oplog with replSetResizeOplog, which works online and costs disk, and pause the bulk job that fills it.",
            List.of(Source.MEMBERS, Source.REPLICATION),
            ofSeconds(15),
            List.of(MINIMUM),
            List.of(WINDOW),
            List.of("fanout_storm", "array_rewrite"));

    private final Map<String, Trend> windows = new BoundedMap<>(1000);
    private final Held held = new Held();

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof MemberStatus member && member.primary()) {
            windows.computeIfAbsent(member.shard(), unused -> new Trend(60))
                    .add(member.atMillis(), member.oplog().windowSeconds());
        }
    }

    @Override
    public void assess(Assessment round) {
        held.nextRound();
        for (MemberStatus member : round.inventory.members()) {
            Trend trend = windows.get(member.shard());
            if (!member.primary() || trend == null) {
                continue;
            }
            String shard = member.shard();
            double window = member.oplog().windowSeconds();
            round.metrics.put(WINDOW, window, shard);
            ReplicaStatus set = round.inventory.replicaSets().get(shard);
            double lag = set == null ? 0 : set.worstLagSeconds();
            double wanted = Math.max(round.limit(MINIMUM), 4 * lag);
            if (member.oplog().wrapped()
                    && window < wanted * (held.held(shard) ? 1.1 : 1)
                    && held.seconds(round, shard) >= 10) {
                double bearable = member.oplog().maxBytes() / wanted;
                round.report(SPEC.diagnose(lag >= 15 && window < 2 * lag ? CRITICAL : WARNING, shard)
                        .on(shard)
                        .summary("The oplog of " + shard + " covers " + SECONDS.format(window)
                                + ", and a member that falls further behind needs a full resync; the slowest is "
                                + SECONDS.format(lag) + " behind.")
                        .culprit(member.member())
                        .text("member", member.member())
                        .amount("window_seconds", window, SECONDS)
                        .amount("lag_seconds", lag, SECONDS)
                        .amount("trend_seconds_per_minute", 60 * Trend.slope(trend.points()), SECONDS)
                        .amount(
                                "oplog_bytes_per_second",
                                member.oplog().maxBytes() / Math.max(1, window),
                                BYTES_PER_SECOND)
                        .amount("bearable_bytes_per_second", bearable, BYTES_PER_SECOND)
                        .chart(new Chart.Series("Oplog window", SECONDS, trend.points()))
                        .confirmedBy(Confirm.onMember(member.member(), "db.getReplicationInfo()")));
            }
        }
    }
}
