package io.mongowatch.detect.query;

import static io.mongowatch.finding.EvidenceKeys.APP_NAME;
import static io.mongowatch.finding.EvidenceKeys.MEASURED_SHARE;
import static io.mongowatch.finding.EvidenceKeys.NOTE;
import static io.mongowatch.finding.EvidenceKeys.QUERY_SHAPE;
import static io.mongowatch.finding.EvidenceKeys.USER;
import static io.mongowatch.model.Severity.WARNING;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.RATIO;
import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.joining;

import io.mongowatch.detect.Assessment;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Each;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Diagnosis;
import io.mongowatch.finding.EvidenceKey;
import io.mongowatch.finding.Verdict;
import io.mongowatch.model.Answer;
import io.mongowatch.model.Metric;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.Subject;
import io.mongowatch.model.Threshold;
import io.mongowatch.model.member.RouterStatus;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.model.sharding.ShardingMap;
import io.mongowatch.signal.Condition;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Reads the counters of this agent's own mongos, less the agent's own queries.
 *
 * <p>Fires when, at six polls in a row, 10% of the queries and 10 a second went to several shards. So one report or
 * batch does not count. The culprit is the collection whose shapes lack its shard key or, failing that, one in the
 * router's slow-query log.
 *
 * <p>Clears when the share or the rate, over the last half minute, is 30% under its threshold.
 */
public final class ScatterGather extends Detector {
    private static final Threshold SHARE =
            new Threshold("max_share", RATIO, 0.1, "The share of queries that may scatter.");
    private static final Threshold RATE =
            new Threshold("min_rate", PER_SECOND, 10, "Fewer scattered queries than this are not judged.");
    private static final Metric SCATTERED = Metric.of(
            "scatter_ratio", "The share of this router's queries, updates and deletes that went to several shards.");
    private static final DetectorSpec SPEC = DetectorSpec.of(
                    "scatter_gather", "Queries that scatter", DetectorSpec.Scope.CLUSTER)
            .sees("A router on which many queries go to several shards, and their collection, shapes and application.")
            .cannotSee("The collection, unless some of those queries are caught running or logged, which only the "
                    + "watcher does for shapes. The server does not count findAndModify, count or "
                    + "distinct, so the verdict is unknown while those are caught scattering.")
            .remedy("Add the shard key to the commonest filter, or reshard on the field that queries do use. "
                    + "More shards make these queries slower, not faster.")
            .needs(RouterStatus.class)
            .uses(
                    Probe.FindScatter.class,
                    Answer.ScatterSuspects.class,
                    TopShapes.class,
                    ShardingMap.class,
                    Probe.SampleOperations.class)
            .warmup(ofSeconds(40))
            .thresholds(SHARE, RATE)
            .metrics(SCATTERED)
            .sizedBy(MEASURED_SHARE)
            .build();

    private static final EvidenceKey<Double> QUERY_RATE = EvidenceKey.amount("queries_per_second", PER_SECOND);
    private static final EvidenceKey<String> ROUTER = EvidenceKey.text("router");
    private static final EvidenceKey<String> COLLECTION = EvidenceKey.text("collection");
    private static final Set<Shape.Verb> UNCOUNTED =
            Set.of(Shape.Verb.FIND_AND_MODIFY, Shape.Verb.COUNT, Shape.Verb.DISTINCT);
    private static final int INTERVALS = 6;
    private static final int MAX_SHAPES = 3;
    private static final double RELEASE = 0.7;
    private static final Condition HIGH_POLLS = Condition.above(INTERVALS).onlyToOpen();

    private final Deque<RouterStatus> polls = new ArrayDeque<>();
    private Optional<Answer.ScatterSuspect> suspect = Optional.empty();

    private record Routed(double scattered, double all, double seconds) {
        static Routed between(RouterStatus from, RouterStatus to) {
            double scattered = Math.max(0, to.scattered() - from.scattered() - (to.ownQueries() - from.ownQueries()));
            return new Routed(
                    scattered,
                    scattered + to.targeted() - from.targeted(),
                    Math.max(1, to.atMillis() - from.atMillis()) / 1000.0);
        }

        double share() {
            return scattered / Math.max(1, all);
        }

        /** Whether the share and the rate both reach this multiple of their thresholds. */
        boolean reaches(double multiple, Assessment assessment) {
            return scattered > 0
                    && share() >= multiple * assessment.limit(SHARE)
                    && scattered / seconds >= multiple * assessment.limit(RATE);
        }
    }

    public ScatterGather() {
        super(SPEC);
        on(RouterStatus.class, (status, assessment) -> take(status));
        on(Answer.ScatterSuspects.class, (found, assessment) -> suspect = found.commonest());
    }

    private void take(RouterStatus status) {
        RouterStatus last = polls.peekLast();
        if (last != null
                && (!last.host().equals(status.host())
                        || status.targeted() < last.targeted()
                        || status.uptimeSeconds() < last.uptimeSeconds())) {
            polls.clear();
        }
        polls.add(status);
        if (polls.size() > INTERVALS + 1) {
            polls.remove();
        }
    }

    @Override
    public void assess(Assessment assessment) {
        Each.cluster(assessment, RouterStatus.class, status -> judge(List.copyOf(polls), assessment));
    }

    private Verdict judge(List<RouterStatus> seen, Assessment assessment) {
        Verdict otherwise = seen.size() > INTERVALS
                ? Verdict.CLEAR
                : Verdict.warming("its router has not been watched for half a minute yet");
        if (seen.size() < 2) {
            return otherwise;
        }
        Routed routed = Routed.between(seen.get(0), polls.getLast());
        if (routed.all() > 0) {
            assessment.metrics().put(SCATTERED, routed.share());
        }
        if (!routed.reaches(RELEASE, assessment)) {
            suspect = Optional.empty();
            return otherwise.and(uncounted(assessment));
        }
        long highPolls = IntStream.range(1, seen.size())
                .filter(i -> Routed.between(seen.get(i - 1), seen.get(i)).reaches(1, assessment))
                .count();
        boolean firing = assessment.meets(SPEC.id(), HIGH_POLLS, (double) highPolls);
        if (suspect.isEmpty()) {
            assessment.refresh(new Probe.FindScatter(), ofSeconds(firing ? 60 : 10));
        }
        List<TopShapes.Use> keyless = keyless(assessment);
        if (keyless.isEmpty() && assessment.read(TopShapes.class).ifKnown().isPresent()) {
            assessment.wantSamples(Subject.CLUSTER);
        }
        return firing ? Verdict.firing(diagnose(routed, keyless)) : otherwise;
    }

    /** The router's counters leave some commands out, so they cannot clear one of those that keeps scattering. */
    private static Verdict uncounted(Assessment assessment) {
        return keyless(assessment).stream()
                .filter(use -> UNCOUNTED.contains(use.shape().verb()) && use.repeated())
                .findFirst()
                .map(use -> Verdict.partial(use.shape().verb().word() + " on "
                        + use.shape().namespace() + " goes to every shard, and the router does not count how often"))
                .orElse(Verdict.CLEAR);
    }

    /** The shapes that go to every shard, the costliest first. */
    private static List<TopShapes.Use> keyless(Assessment assessment) {
        Map<Namespace, ShardedCollection> sharded = assessment.sharded();
        return assessment.read(TopShapes.class).ifKnown().stream()
                .flatMap(top -> top.uses().stream())
                .filter(use -> use.shape().filtered()
                        && Optional.ofNullable(sharded.get(use.shape().namespace()))
                                .filter(collection ->
                                        collection.chunksPerShard().size() > 1 && collection.scatters(use.shape()))
                                .isPresent())
                .toList();
    }

    /** The collection is a hint that may come late, so it stays out of the labels that identify the alert. */
    private Diagnosis diagnose(Routed routed, List<TopShapes.Use> keyless) {
        Optional<TopShapes.Use> worst = keyless.stream().findFirst();
        String router = polls.getLast().host();
        String collection = worst.map(use -> use.shape().namespace())
                .or(() -> suspect.map(Answer.ScatterSuspect::namespace))
                .map(Namespace::toString)
                .orElse("");
        return SPEC.diagnose(SPEC.id(), WARNING)
                .summary(RATIO.format(routed.share()) + " of the queries on " + router + " go to several shards"
                        + (collection.isEmpty() ? "." : "; the costliest are on " + collection + "."))
                .culprit(collection)
                .headline(MEASURED_SHARE, routed.share())
                .with(QUERY_RATE, routed.scattered() / routed.seconds())
                .with(ROUTER, router)
                .with(COLLECTION, collection)
                .with(
                        APP_NAME,
                        worst.map(TopShapes.Use::appName)
                                .or(() -> suspect.map(Answer.ScatterSuspect::appName))
                                .orElse(""))
                .with(USER, worst.map(TopShapes.Use::user).orElse(""))
                .with(
                        QUERY_SHAPE,
                        keyless.stream()
                                .filter(use ->
                                        use.shape().namespace().toString().equals(collection))
                                .map(use -> use.shape().text())
                                .distinct()
                                .limit(MAX_SHAPES)
                                .collect(joining("; ")))
                .with(
                        NOTE,
                        collection.isEmpty()
                                ? "The collection is not known: no such query has been caught running or "
                                        + "logged. A lower slowms on mongos names it."
                                : "")
                .confirmedBy(Confirm.of("db.serverStatus().shardingStatistics.numHostsTargeted"));
    }
}
