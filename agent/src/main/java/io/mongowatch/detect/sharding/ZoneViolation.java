package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.EvidenceKeys.CAUSE;
import static io.mongowatch.finding.EvidenceKeys.RANGE_MAX;
import static io.mongowatch.finding.EvidenceKeys.RANGE_MIN;
import static io.mongowatch.finding.EvidenceKeys.ZONE;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.FindingId;
import io.mongowatch.finding.OpenFinding;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.signal.SubjectMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Reads each zone's range, the chunk map and the shards' zones, and looks for a document in each gap between two zones
 * every half minute.
 *
 * <p>Fires when one of these has lasted 30 seconds: a zone with no shard, a document in a gap, or a chunk outside its
 * zone with no migration under way. A gap that could not be probed, and a chunk map past the limit, leave the
 * collection unknown.
 *
 * <p>Clears when it is mended or, for a chunk, a migration has begun.
 */
public final class ZoneViolation extends Detector {
    private static final Threshold GRACE =
            new Threshold("grace", SECONDS, 30, "How long a violation may last with no migration under way.");
    private static final Metric MISPLACED =
            Metric.perCollection("misplaced_chunks", "Chunks on a shard outside their zone.");
    private static final EvidenceKey<Double> CHUNK_COUNT = EvidenceKey.amount("chunks", COUNT);
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "zone_violation", "Data outside its zone", DetectorSpec.Scope.COLLECTION)
            .sees("A chunk on a shard outside its zone, a zone with no shard, and documents in a gap between zones.")
            .cannotSee("Documents before the first zone or after the last, and gaps after a collection's first ten.")
            .remedy("See that the zone's shards have room, and turn the balancer on for this collection unless "
                    + "a backup or upgrade needs it off. It then moves the chunks, which adds load.")
            .needs(ShardingMap.class, BalancerStatus.class)
            .uses(Probe.PeekRange.class, Answer.RangeContent.class, Catalog.class)
            .warmup(ofSeconds(35))
            .thresholds(GRACE)
            .metrics(MISPLACED)
            .causedBy("jumbo_chunk", "balancer_stalled")
            .sizedBy(CHUNK_COUNT)
            .build();

    private static final double PEEK_SECONDS = 30;
    /** An answer stands until the next is well overdue. */
    private static final double PEEK_LASTS_SECONDS = 45;

    private final SubjectMap<Namespace, ZoneSurvey> surveys =
            memory.cache(survey -> 64 + 64 * survey.violations().size());
    private final SubjectMap<Probe.PeekRange, Peek> peeks = memory.cache(
            peek -> 64 + peek.range().min().sizeBytes() + peek.range().max().sizeBytes());

    private record Peek(Probe.PeekRange range, boolean occupied, long atMillis) {}

    public ZoneViolation() {
        super(SPEC);
        on(
                Answer.RangeContent.class,
                (content, assessment) -> peeks.put(
                        content.range(), new Peek(content.range(), content.value() != null, assessment.now())));
        // A survey holds on to its collection's chunks.
        on(
                ShardingMap.class,
                (map, assessment) -> surveys.removeIf((namespace, survey) ->
                        !survey.collection().equals(map.collections().get(namespace))));
    }

    @Override
    public void assess(Assessment assessment) {
        Each.shardedCollection(assessment, collection -> {
            Verdict coverage = collection.whole()
                    ? Verdict.CLEAR
                    : Verdict.partial("its chunks or zones are past the limit on those held");
            return collection.zones().isEmpty()
                    ? coverage
                    : coverage.and(assessment
                            .read(BalancerStatus.class)
                            .judge(balancer -> judge(survey(collection, assessment), balancer, assessment)));
        });
    }

    private ZoneSurvey survey(ShardedCollection collection, Assessment assessment) {
        List<Topology.Shard> shards = assessment.topology().shards();
        ZoneSurvey survey = surveys.find(collection.namespace())
                .filter(last -> last.shards().equals(shards))
                .orElseGet(() -> ZoneSurvey.of(collection, shards));
        surveys.put(collection.namespace(), survey);
        return survey;
    }

    private Verdict judge(ZoneSurvey survey, BalancerStatus balancer, Assessment assessment) {
        ShardedCollection collection = survey.collection();
        Namespace namespace = collection.namespace();
        int misplaced = survey.violations().stream()
                .mapToInt(ZoneSurvey.Violation::chunks)
                .sum();
        assessment.metrics().put(MISPLACED, misplaced, namespace);
        if (collection.whole()) {
            clearMended(survey, assessment);
        }
        boolean migrating = balancer.movedWithin(ofSeconds(20), namespace)
                || (balancer.enabled() && collection.balancingEnabled() && balancer.roundSeconds() > 0);
        Verdict found = Verdict.all(survey.violations().stream().map(violation -> switch (violation.cause()) {
            case GAP -> judgeGap(namespace, violation, assessment);
            case NO_SHARD -> afterGrace(namespace, violation, true, assessment.now(), assessment);
            case MISPLACED_CHUNK -> afterGrace(namespace, violation, !migrating, assessment.now(), assessment);
        }));
        return survey.moreGaps()
                ? found.and(Verdict.partial("only its first " + ZoneSurvey.MAX_GAPS + " gaps between zones are probed"))
                : found;
    }

    /** What the routing table alone shows to be mended is over, even while a gap cannot be probed. */
    private static void clearMended(ZoneSurvey survey, Assessment assessment) {
        Namespace namespace = survey.collection().namespace();
        Set<String> standing = survey.violations().stream()
                .map(violation -> findingId(namespace, violation).text())
                .collect(Collectors.toSet());
        for (OpenFinding open : assessment.findings().of(namespace)) {
            boolean isGap = open.diagnosis().get(CAUSE).equals(Optional.of(ZoneSurvey.Cause.GAP.label()));
            if (!standing.contains(open.diagnosis().id()) && !(isGap && survey.moreGaps())) {
                assessment.findings().clear(open);
            }
        }
    }

    private Verdict judgeGap(Namespace namespace, ZoneSurvey.Violation gap, Assessment assessment) {
        if (assessment
                .read(Catalog.class)
                .shows(catalog -> catalog.collections().get(namespace) == Catalog.Type.TIMESERIES)) {
            return Verdict.partial("a time series cannot be queried by its shard key");
        }
        Probe.PeekRange range = new Probe.PeekRange(namespace, gap.min(), gap.max());
        Peek last = peeks.get(range);
        if (last == null || assessment.secondsSince(last.atMillis()) > PEEK_LASTS_SECONDS) {
            assessment.ask(range);
            return Verdict.partial("a gap between its zones is waiting to be probed");
        }
        Verdict verdict = afterGrace(namespace, gap, last.occupied(), last.atMillis(), assessment);
        // It takes a second answer to show that a document has stayed for the grace time.
        double rest =
                verdict.doubt() == null ? PEEK_SECONDS : Math.min(PEEK_SECONDS, assessment.limit(GRACE, namespace));
        if (assessment.secondsSince(last.atMillis()) >= rest) {
            assessment.ask(range);
        }
        return verdict;
    }

    private static Verdict afterGrace(
            Namespace namespace, ZoneSurvey.Violation violation, boolean real, long atMillis, Assessment assessment) {
        return assessment.when(
                findingId(namespace, violation),
                real,
                ofSeconds((long) assessment.limit(GRACE, namespace)),
                atMillis,
                () -> diagnose(namespace, violation));
    }

    private static FindingId findingId(Namespace namespace, ZoneSurvey.Violation violation) {
        return SPEC.id(
                namespace,
                violation.cause().label(),
                violation.zone(),
                violation.cause() == ZoneSurvey.Cause.GAP ? violation.min() : "");
    }

    private static Diagnosis diagnose(Namespace namespace, ZoneSurvey.Violation violation) {
        Diagnosis.Builder finding = SPEC.diagnose(findingId(namespace, violation), WARNING)
                .in(namespace)
                .on(violation.shard());
        switch (violation.cause()) {
            case GAP ->
                finding.summary("Documents of " + namespace + " lie in a gap after the zone " + violation.zone()
                                + ", so they may go to any shard.")
                        .remedy("Add a zone range that covers the gap. The balancer then moves those documents.");
            case NO_SHARD ->
                finding.summary("The zone " + violation.zone() + " of " + namespace + " has no shard to hold it.")
                        .remedy("Add a shard to the zone with sh.addShardToZone. The balancer then moves the "
                                + "zone's data there.");
            case MISPLACED_CHUNK ->
                finding.summary(violation.shard() + " holds data of " + namespace + " that belongs in the zone "
                                + violation.zone() + ", and nothing is moving it.")
                        .headline(CHUNK_COUNT, violation.chunks());
        }
        return finding.culprit("zone " + violation.zone())
                .with(CAUSE, violation.cause().label())
                .with(ZONE, violation.zone())
                .with(RANGE_MIN, violation.min())
                .with(RANGE_MAX, violation.max())
                .confirmedBy(Confirm.of("[db.getSiblingDB(\"config\").tags.find({ns: ")
                        .name(namespace)
                        .code("}).toArray(), db.adminCommand({listShards: 1}).shards]"));
    }
}
