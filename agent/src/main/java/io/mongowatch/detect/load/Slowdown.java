package io.mongowatch.detect.load;

import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.diagnose.Cause;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKeys;
import io.mongowatch.finding.Verdict;
import io.mongowatch.ledger.load.IndexChanges;
import io.mongowatch.ledger.load.LoadLedger;
import io.mongowatch.ledger.load.LoadSpan;
import io.mongowatch.model.MemberId;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Severity;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.IndexNames;
import io.mongowatch.model.load.FirstConnections;
import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.load.Traffic;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.model.member.Roster;
import io.mongowatch.signal.SubjectMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Reads each member's samples of active operations, the exact time of each collection's operations, and the counters
 * of the server and its host. What is usual comes from the last quarter of an hour without harm, and from the same
 * hour on earlier days.
 *
 * <p>Fires when work that ran before has taken three times as long as usual, and 5 ms more, for 30 seconds. A newcomer
 * that is only slow itself does not count. Harm on several members is one finding.
 *
 * <p>Is critical once such work has taken ten times as long, and a quarter of a second, for two minutes.
 *
 * <p>Clears when the last ten seconds are under half of both limits.
 */
public final class Slowdown extends Detector {
    static final Threshold FACTOR =
            new Threshold("min_factor", Unit.COUNT, 3, "Usual work must take this many times as long.");
    static final Threshold ADDED =
            new Threshold("min_added", Unit.SECONDS, 0.005, "And it must take this much longer.");
    private static final Threshold SEVERE =
            new Threshold("critical_latency", Unit.SECONDS, 0.25, "From this latency, lasting harm is critical.");
    static final DetectorSpec SPEC = DetectorSpec.of("slowdown", "Slowdown", DetectorSpec.Scope.CLUSTER)
            .sees("Usual work that has become slow: where the time goes, why, and who is behind it.")
            .cannotSee("Time spent in the network, in mongos or waiting for a connection. Work that runs less than"
                    + " once a second. Members that the agent cannot connect to.")
            .remedy(SlowdownWords.remedy(Cause.UNEXPLAINED))
            .needs(LoadSample.class, MemberWork.class, Roster.class)
            .uses(IndexNames.class, FirstConnections.class, ReplicaStatus.class, Probe.SampleOperations.class)
            .judges(LoadLedger.SPEC, IndexChanges.SPEC)
            .thresholds(FACTOR, ADDED, SEVERE)
            .metrics(LoadMetrics.ALL.toArray(Metric[]::new))
            .causedBy(
                    "blocked_operations",
                    "replication_lag",
                    "fanout_storm",
                    "mass_change",
                    "retry_loop",
                    "hot_document",
                    "plan_regression",
                    "write_scan",
                    "query_scan",
                    "large_document",
                    "array_rewrite")
            .sizedBy(SlowdownWords.LATENCY)
            .build();

    /** Harm in each third of the window has lasted over 20 seconds, and this is the rest. */
    private static final Duration HOLD = ofSeconds(9);

    private static final double SEVERE_FACTOR = 10;
    private static final double SEVERE_SECONDS = 120;

    private final SubjectMap<MemberId, MemberWatch> watches = memory.map(MemberWatch::sizeBytes);

    public Slowdown() {
        super(SPEC);
        on(MemberWork.class, this::take);
    }

    private void take(MemberWork work, Assessment assessment) {
        MemberId member = work.subject();
        LoadLedger ledger = assessment.ledger(LoadLedger.SPEC);
        watches.removeIf((known, watch) -> ledger.of(known).isEmpty());
        ledger.of(member).ifPresent(load -> {
            MemberWatch watch = watches.find(member)
                    .filter(known -> known.load.equals(load))
                    .orElseGet(() -> new MemberWatch(member, load));
            watch.advance(assessment, assessment.findings().lastSaid(SPEC.id()));
            watches.put(member, watch);
        });
    }

    @Override
    public void assess(Assessment assessment) {
        Optional<Diagnosis> open = assessment.findings().lastSaid(SPEC.id());
        List<MemberWatch> harmed = new ArrayList<>();
        Set<MemberId> clear = new HashSet<>();
        ShardMembers.each(assessment, member -> {
            Verdict verdict = watches.find(member)
                    .map(watch -> look(watch, harmed, assessment))
                    .orElseGet(() -> ShardMembers.unfollowed(assessment));
            if (verdict.equals(Verdict.CLEAR)) {
                clear.add(member);
            }
            return verdict;
        });
        if (open.isEmpty() && harmed.isEmpty()) {
            UsualLatencies.forgetKept(assessment.memos());
        }
        assessment.judge(
                Subject.CLUSTER,
                harmed.isEmpty() ? whetherOver(open, clear, assessment) : judge(harmed, open, assessment));
    }

    /** Only the member on which it was worst can show that it is over, unless that has left its set. */
    private static Verdict whetherOver(Optional<Diagnosis> open, Set<MemberId> clear, Assessment assessment) {
        String host = open.flatMap(said -> said.get(EvidenceKeys.MEMBER)).orElse("");
        boolean left = assessment.topology().shards().stream()
                .allMatch(shard -> assessment
                        .read(Roster.class, new ShardId(shard.name()))
                        .shows(roster -> roster.rulesOut(new MemberId(shard.name(), host))));
        return open.isEmpty()
                        || left
                        || clear.stream().anyMatch(member -> member.host().equals(host))
                ? Verdict.CLEAR
                : Verdict.partial("the member that was slow cannot be judged now");
    }

    private static Verdict look(MemberWatch watch, List<MemberWatch> harmed, Assessment assessment) {
        LoadMetrics.export(watch, assessment.metrics());
        boolean enough = watch.load.hasWholeWindow()
                || (assessment.isEnding() && watch.load.spans().size() >= 2);
        MemberWatch.Judgement latest = watch.judgement().filter(made -> enough).orElse(null);
        if (latest == null) {
            return ShardMembers.WARMING;
        }
        if (watch.load.spans().stream().noneMatch(LoadSpan::isSampled)) {
            return Verdict.blind("its running operations cannot be sampled");
        }
        boolean explained = !latest.explanations().isEmpty()
                && latest.explanations().get(0).blame().cause() != Cause.UNEXPLAINED;
        if (!explained && watch.load.isPrimary()) {
            latest.suspects().stream().findFirst().ifPresent(assessment::wantSamples);
        }
        if (!latest.explanations().isEmpty()) {
            harmed.add(watch);
            return Verdict.CLEAR;
        }
        return watch.knowsWhatIsUsual(assessment) || assessment.isEnding()
                ? Verdict.CLEAR
                : Verdict.warming("it is learning what is usual, which takes a minute");
    }

    private Verdict judge(List<MemberWatch> harmed, Optional<Diagnosis> open, Assessment assessment) {
        Incident incident = Incident.of(harmed, watches.values());
        incident.explanations().forEach(placed -> placed.neighbour().ifPresent(MemberWatch::harmsANeighbour));
        long atMillis = incident.judgement().atMillis();
        Severity severity = isSevere(incident, assessment) ? Severity.CRITICAL : Severity.WARNING;
        return assessment.when(
                SPEC.id(),
                true,
                assessment.isEnding() ? Duration.ZERO : HOLD,
                atMillis,
                () -> SlowdownWords.diagnose(incident, severity, open, assessment));
    }

    /** Without a baseline of the agent's own, it may always have been so, and nobody is woken. */
    private static boolean isSevere(Incident incident, Assessment assessment) {
        boolean critical = assessment.findings().isCritical(SPEC.id());
        double ease = critical ? 0.5 : 1;
        boolean severe = incident.harmed().stream()
                .flatMap(watch -> watch.judgement().orElseThrow().explanations().stream())
                .flatMap(explanation -> explanation.slowed().stream())
                .anyMatch(work -> work.traffic().kind() != Traffic.Kind.SYNC
                        && work.factor() >= ease * SEVERE_FACTOR
                        && work.latencySeconds() >= ease * assessment.limit(SEVERE));
        if (!severe || critical) {
            return severe;
        }
        return !SlowdownWords.isEstimated(incident, assessment.findings().lastSaid(SPEC.id()))
                && assessment.heldSeconds(
                                SPEC.id("severe"), incident.judgement().atMillis())
                        >= SEVERE_SECONDS - 30;
    }
}
