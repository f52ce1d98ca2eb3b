package io.mongowatch.detect.sharding;

import static io.mongowatch.finding.Severity.WARNING;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.SECONDS;
import static java.time.Duration.ofSeconds;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Held;
import io.mongowatch.detect.document.DocumentId;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.model.Answer;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Key;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Source;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.Topology;
import io.mongowatch.model.sharding.BalancerStatus;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Checks each zone's range against the chunk map and the shards' tags, and looks for documents between zones. */
public final class ZoneViolation implements Detector {
    private static final Threshold GRACE =
            new Threshold("grace", SECONDS, 30, "How long a violation may last with no migration under way.");
    private static final Metric MISPLACED =
            Metric.perCollection("misplaced_chunks", "Chunks on a shard outside their zone.");
    private static final DetectorSpec SPEC = new DetectorSpec(
            "zone_violation",
            "Data outside its zone",
            "A chunk on a shard outside its zone, a zone with no shard, and documents in a gap between zones.",
            "Documents before the first zone or after the last, and gaps after a collection's first ten.",
            "Turn the balancer on for this collection, and see that the zone's shards have room. It then moves the chunks, which adds load.",
            List.of(Source.CHUNKS, Source.BALANCER),
            ofSeconds(35),
            List.of(GRACE),
            List.of(MISPLACED),
            List.of("jumbo_chunk", "balancer_stalled"));
    private static final int MAX_GAPS = 10;
    private static final double PEEK_SECONDS = 30;

    private final Map<Namespace, Survey> surveys = new HashMap<>();
    private final Map<DocumentId, Boolean> occupied = new BoundedMap<>(1000);
    private final Map<Probe, Long> askedMillis = new BoundedMap<>(1000);
    private final Held held = new Held();

    private record Violation(String cause, String zone, Key min, Key max, String shard, int chunks) {}

    /** The violations that follow from a routing table and a set of shards. */
    private record Survey(ShardedCollection collection, List<Topology.Shard> shards, List<Violation> violations) {}

    @Override
    public DetectorSpec spec() {
        return SPEC;
    }

    @Override
    public void observe(Observation observation, Assessment round) {
        if (observation instanceof ShardingMap map) {
            List<Topology.Shard> shards = round.inventory.topology().shards();
            surveys.keySet().retainAll(map.collections().keySet());
            map.collections()
                    .forEach((namespace, collection) -> surveys.compute(
                            namespace,
                            (unused, last) -> collection.zones().isEmpty()
                                    ? null
                                    : last != null
                                                    && last.collection().equals(collection)
                                                    && last.shards().equals(shards)
                                            ? last
                                            : new Survey(collection, shards, survey(collection, shards))));
        } else if (observation instanceof Answer.RangeContent content) {
            occupied.put(new DocumentId(content.namespace(), content.min()), content.value() != null);
        }
    }

    private static List<Violation> survey(ShardedCollection collection, List<Topology.Shard> shards) {
        Map<String, Violation> byZone = new TreeMap<>();
        List<Violation> gaps = new ArrayList<>();
        ShardedCollection.Zone previous = null;
        for (ShardedCollection.Zone zone : collection.zones()) {
            List<String> serving = shards.stream()
                    .filter(shard -> shard.zones().contains(zone.name()) && !shard.draining())
                    .map(Topology.Shard::name)
                    .toList();
            if (serving.isEmpty()) {
                byZone.putIfAbsent(zone.name(), new Violation("no_shard", zone.name(), zone.min(), zone.max(), "", 0));
            } else {
                collection.chunksIn(zone).stream()
                        .filter(chunk -> !serving.contains(chunk.shard()))
                        .forEach(chunk -> byZone.merge(
                                zone.name(),
                                new Violation(
                                        "misplaced_chunk", zone.name(), chunk.min(), chunk.max(), chunk.shard(), 1),
                                (first, next) -> new Violation(
                                        first.cause(),
                                        first.zone(),
                                        first.min(),
                                        first.max(),
                                        first.shard(),
                                        first.chunks() + 1)));
            }
            if (previous != null && gaps.size() < MAX_GAPS && previous.max().compareTo(zone.min()) < 0) {
                gaps.add(new Violation("gap", previous.name(), previous.max(), zone.min(), "", 0));
            }
            previous = zone;
        }
        return Stream.concat(byZone.values().stream(), gaps.stream()).toList();
    }

    @Override
    public void assess(Assessment round) {
        held.nextRound();
        BalancerStatus balancer = round.inventory.balancer();
        surveys.forEach((namespace, survey) -> {
            round.metrics.put(
                    MISPLACED,
                    survey.violations().stream().mapToInt(Violation::chunks).sum(),
                    namespace);
            boolean migrating = ShardDistribution.movedWithin(20, namespace, round)
                    || (balancer != null
                            && balancer.enabled()
                            && survey.collection().balancingEnabled()
                            && balancer.roundSeconds() > 0);
            for (Violation violation : survey.violations()) {
                boolean real = violation.cause().equals("gap")
                        ? holdsDocuments(namespace, violation, round)
                        : violation.chunks() == 0 || !migrating;
                if (real
                        && held.seconds(round, namespace, violation.cause(), violation.zone())
                                >= round.limit(GRACE, namespace)) {
                    round.report(diagnose(namespace, violation));
                }
            }
        });
    }

    private boolean holdsDocuments(Namespace namespace, Violation gap, Assessment round) {
        Probe peek = new Probe.PeekRange(namespace, gap.min(), gap.max());
        if (round.covers(namespace) && round.secondsSince(askedMillis.getOrDefault(peek, 0L)) > PEEK_SECONDS) {
            askedMillis.put(peek, round.now);
            round.ask(peek);
        }
        return occupied.getOrDefault(new DocumentId(namespace, gap.min()), false);
    }

    private static Diagnosis diagnose(Namespace namespace, Violation violation) {
        Diagnosis.Builder finding = SPEC.diagnose(
                        WARNING,
                        namespace,
                        violation.cause(),
                        violation.zone(),
                        violation.cause().equals("gap") ? violation.min() : "")
                .in(namespace)
                .on(violation.shard());
        switch (violation.cause()) {
            case "gap" ->
                finding.summary("Documents of " + namespace + " lie in a gap after the zone " + violation.zone()
                                + ", so they may go to any shard.")
                        .remedy("Add a zone range that covers the gap. The balancer then moves those documents.");
            case "no_shard" ->
                finding.summary("The zone " + violation.zone() + " of " + namespace + " has no shard to hold it.")
                        .remedy(
                                "Add a shard to the zone with sh.addShardToZone. The balancer then moves the zone's data there.");
            default ->
                finding.summary(violation.shard() + " holds data of " + namespace + " that belongs in the zone "
                                + violation.zone() + ", and nothing is moving it.")
                        .amount("chunks", violation.chunks(), COUNT);
        }
        return finding.culprit("zone " + violation.zone())
                .text("cause", violation.cause())
                .text("zone", violation.zone())
                .key("min", violation.min())
                .key("max", violation.max())
                .confirmedBy(Confirm.of("[db.getSiblingDB(\"config\").tags.find({ns: ")
                        .name(namespace)
                        .code("}).toArray(), db.adminCommand({listShards: 1}).shards]"));
    }
}
