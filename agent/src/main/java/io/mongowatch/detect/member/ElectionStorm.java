package io.mongowatch.detect.member;

import static io.mongowatch.model.Severity.CRITICAL;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofMinutes;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.AlertRule;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.CounterReset;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.signal.Condition;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Reads each replica set's term, which counts its elections. Each restart of a member excuses two orderly handovers, so
 * a rolling restart counts for nothing, while a primary that keeps crashing does.
 *
 * <p>Fires when there are three elections in five minutes, or six in an hour.
 *
 * <p>Is critical at six in five minutes.
 *
 * <p>Clears when five minutes have passed without one.
 */
public final class ElectionStorm extends Detector {
    private static final Threshold LIMIT = new Threshold(
            "min_elections", COUNT, 3, "Reported from this many in five minutes, or twice as many in an hour.");
    private static final Metric TERM =
            Metric.of("election_term", "A replica set's term, which each election raises by one.", "shard");
    private static final EvidenceKey<Double> ELECTIONS = EvidenceKey.amount("elections", COUNT);
    private static final EvidenceKey<Double> SPAN = EvidenceKey.amount("seconds", SECONDS);
    private static final EvidenceKey<Map<String, Double>> REASONS = EvidenceKey.table("reasons", COUNT);
    private static final Duration WINDOW = ofMinutes(5);
    private static final String NOT_YET_CALM = "it has not been seen without an election for five minutes yet";
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "election_storm", "Elections again and again", DetectorSpec.Scope.SHARD)
            .sees("A replica set that keeps electing a primary, and the reasons.")
            .cannotSee("Elections before the agent started, or while it could not read the set for two minutes. Of "
                    + "several between two polls, it knows only the last one's reason.")
            .remedy("Find why the primary is lost, in its log just before each election: a crash, a stalled "
                    + "disk or the network. Until that is mended, lower its priority with the runbook's "
                    + "command, so that it does not take over again.")
            .onAtlas("Look in the project's activity feed for maintenance or scaling. If there is none, open a "
                    + "support case, since Atlas does not let you reconfigure members.")
            .needs(Leadership.class)
            .uses(CounterReset.class)
            .window(WINDOW, NOT_YET_CALM)
            .thresholds(LIMIT)
            .metrics(TERM)
            .causedBy("memory_pressure", "disk_space")
            .sizedBy(ELECTIONS)
            .build();
    private static final double UNDER_WAY_SECONDS = 60;

    private final SubjectMap<ShardId, Elections> sets = memory.map(elections -> Elections.SIZE_BYTES);

    public ElectionStorm() {
        super(SPEC);
        on(
                Leadership.class,
                (now, assessment) -> sets.touch(now.subject(), Elections::new).take(now));
        on(
                CounterReset.class,
                (reset, assessment) -> sets.find(new ShardId(reset.member().shard()))
                        .filter(unused -> reset.restarted())
                        .ifPresent(elections -> elections.restarted(assessment.now())));
    }

    @Override
    public void assess(Assessment assessment) {
        Each.shard(assessment, Leadership.class, now -> judge(now, assessment));
    }

    private Verdict judge(Leadership now, Assessment assessment) {
        String shard = now.subject().shard();
        assessment.metrics().put(TERM, (double) now.term(), shard);
        Elections elections = sets.touch(now.subject(), Elections::new);
        List<Elections.Election> recent = elections.unexplainedSince(now.atMillis() - WINDOW.toMillis());
        if (recent.isEmpty()) {
            return Verdict.CLEAR;
        }
        double limit = Math.max(1, assessment.limit(LIMIT));
        if (recent.size() >= limit) {
            return Verdict.firing(diagnose(now, recent, recent.size() >= 2 * limit ? CRITICAL : WARNING, assessment));
        }
        List<Elections.Election> ofHour = elections.unexplainedSince(now.atMillis() - Elections.REMEMBERED_MILLIS);
        return assessment.meets(SPEC.id(shard), Condition.above(2 * limit).releasedAt(0.5), ofHour.size())
                ? Verdict.firing(diagnose(now, ofHour, WARNING, assessment))
                : assessment.findings().keepOpen(SPEC.id(shard), Verdict.warming(NOT_YET_CALM));
    }

    private static Diagnosis diagnose(
            Leadership now, List<Elections.Election> counted, Severity severity, Assessment assessment) {
        String shard = now.subject().shard();
        long first = counted.get(0).atMillis();
        long last = counted.get(counted.size() - 1).atMillis();
        double seconds = Math.max(1, Math.rint((last - first) / 1000.0));
        Map<String, Double> reasons = counted.stream()
                .collect(Collectors.toMap(each -> each.reason().label(), each -> 1.0, Double::sum, TreeMap::new));
        String commonest = Collections.max(reasons.entrySet(), Map.Entry.comparingByValue())
                .getKey();
        Diagnosis.Builder finding = SPEC.diagnose(SPEC.id(shard), severity)
                .on(shard)
                .since(first)
                // A habit can excuse an event, but never a critical state.
                .alerts(severity == CRITICAL ? AlertRule.WHEN_LASTING : AlertRule.AT_ONCE)
                .paused(assessment.secondsSince(last) > UNDER_WAY_SECONDS)
                .summary(shard + " has held " + counted.size() + " elections in about " + SECONDS.format(seconds)
                        + ", most for the reason " + commonest.replace('_', ' ') + "; its primary is now "
                        + now.primary() + ".")
                .culprit(commonest)
                .headline(ELECTIONS, counted.size())
                .with(SPAN, seconds)
                .with(REASONS, reasons);
        if (commonest.equals(Elections.Reason.STEP_DOWN.label())) {
            finding.remedy("Something keeps asking the primary to step down, or a secondary to step up. Find the "
                    + "script or operator in the members' logs, and pause it.");
        }
        return finding.confirmedBy(Members.confirmOn(
                now.primary(), "member.adminCommand({replSetGetStatus: 1}).electionCandidateMetrics"));
    }
}
