package io.mongowatch.shardkey;

import static io.mongowatch.mongo.Commands.doc;
import static java.util.stream.Collectors.joining;

import io.mongowatch.config.ConfigException;
import io.mongowatch.finding.Confirm;
import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.Clock;
import io.mongowatch.model.Identity;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Plan;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.parse.Reply;
import io.mongowatch.schedule.Timers;
import io.mongowatch.source.load.OperationSampler;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Watches a collection's operations. The server counts each use of an index and each collection scan, however fast, and
 * samples of the running operations say which shapes those were. An index whose users were never caught is taken to be
 * searched by all of its fields.
 */
public final class WorkloadWatch {
    private static final long SAMPLE_MILLIS = 97;
    private static final int REST_FACTOR = 10;
    private static final int MAX_SHAPES = 1000;
    private static final List<String> NO_INDEX = List.of();

    private final Gateway router;
    private final SampledDocuments sample;
    private final Namespace namespace;
    private final Clock clock;
    private final Timers timers;
    private final Map<Seen, Double> catches = new BoundedMap<>(MAX_SHAPES);

    private record Seen(Shape shape, Plan plan) {}

    /** One counter on one member: of an index, or of collection scans. */
    private record Counter(List<String> index, String name, String host) {}

    public WorkloadWatch(Gateway router, SampledDocuments sample, Clock clock, Timers timers) {
        this.router = router;
        this.sample = sample;
        this.namespace = sample.namespace();
        this.clock = clock;
        this.timers = timers;
    }

    /** Empty if the collection took no operation. */
    public Future<Optional<Workload>> watch(double seconds) {
        return counters().compose(before -> {
            Promise<Void> sampled = Promise.promise();
            sampleUntil(clock.millis() + Math.round(seconds * 1000), sampled);
            return sampled.future()
                    .compose(done -> counters())
                    .map(after -> Optional.of(new Workload(
                                    seconds,
                                    kinds(before, after),
                                    before.keySet().equals(after.keySet())))
                            .filter(workload -> workload.operations() > 0));
        });
    }

    /** A sample that fails, as in an election, is skipped. A refusal ends the watch. */
    private void sampleUntil(long endMillis, Promise<Void> done) {
        long started = clock.millis();
        OperationSampler.sample(router, false)
                .onSuccess(rows -> rows.forEach(row -> row.run()
                        .filter(run -> run.shape().namespace().equals(namespace)
                                && !run.appName().equals(Identity.APP_NAME)
                                && !row.waitsForALock())
                        .ifPresent(run -> catches.merge(new Seen(run.shape(), run.plan()), row.count(), Double::sum))))
                .onComplete(result -> {
                    if (result.failed() && ServerError.of(result.cause()).isRefusal()) {
                        done.fail(result.cause());
                    } else if (clock.millis() >= endMillis) {
                        done.complete();
                    } else {
                        timers.after(
                                Math.max(SAMPLE_MILLIS, REST_FACTOR * (clock.millis() - started)),
                                () -> sampleUntil(endMillis, done));
                    }
                });
    }

    private Future<Map<Counter, Double>> counters() {
        Map<Counter, Double> counts = new HashMap<>();
        return each(
                        doc("$indexStats", doc()),
                        row -> counts.put(
                                new Counter(
                                        List.copyOf(row.child("key").bson().keySet()),
                                        row.text("name"),
                                        row.text("host")),
                                row.number("accesses", "ops")))
                .compose(done -> each(
                        doc("$collStats", doc("queryExecStats", doc())),
                        row -> counts.put(
                                new Counter(NO_INDEX, "", row.text("host")),
                                row.numberOr(0, "queryExecStats", "collectionScans", "nonTailable"))))
                .map(counts)
                .recover(failure -> Future.failedFuture(
                        ServerError.of(failure).isRefusal()
                                ? new ConfigException("--watch needs the indexStats grant on " + namespace
                                        + "; see mongowatch grants")
                                : failure));
    }

    private Future<Void> each(BsonDocument stage, Consumer<Reply> action) {
        return router.each(namespace.database(), Commands.aggregate(namespace.collection(), stage), action);
    }

    private List<Workload.Kind> kinds(Map<Counter, Double> before, Map<Counter, Double> after) {
        Map<List<String>, DoubleSummaryStatistics> uses = new HashMap<>();
        after.forEach((counter, count) -> {
            double earlier = before.getOrDefault(counter, count);
            uses.computeIfAbsent(counter.index(), unused -> new DoubleSummaryStatistics())
                    .accept(count >= earlier ? count - earlier : count);
        });
        return uses.entrySet().stream()
                .filter(use -> use.getValue().getSum() > 0)
                .flatMap(use -> share(use.getKey(), use.getValue()))
                .toList();
    }

    /**
     * Shares an index's uses among the shapes that were caught using it. An operation that scatters is counted by every
     * shard, so for it the busiest shard's count stands in for the sum.
     */
    private Stream<Workload.Kind> share(List<String> index, DoubleSummaryStatistics byShard) {
        Map<Shape, Double> users = catches.entrySet().stream()
                .filter(entry -> walks(entry.getKey(), index))
                .collect(Collectors.toMap(entry -> entry.getKey().shape(), Map.Entry::getValue, Double::sum));
        if (users.isEmpty()) {
            users.put(presumed(index), 1.0);
        }
        double all = users.values().stream().mapToDouble(Double::doubleValue).sum();
        ShardKey current = sample.current();
        return users.entrySet().stream()
                .map(user -> new Workload.Kind(
                        user.getKey(),
                        user.getValue()
                                / all
                                * (current != null && current.scatters(user.getKey())
                                        ? byShard.getMax()
                                        : byShard.getSum())));
    }

    private static boolean walks(Seen seen, List<String> index) {
        return switch (seen.plan().kind()) {
            case COLLECTION_SCAN -> index.isEmpty();
            case INDEX -> seen.plan().index().equals(index);
            case OTHER, UNKNOWN -> index.size() == 1 && seen.shape().equality().equals(index);
        };
    }

    private Shape presumed(List<String> index) {
        String text = index.isEmpty()
                ? "collection scans"
                : index.stream().map(Confirm::quote).collect(joining(", ", "lookups by the index on ", ""));
        return new Shape(namespace, Shape.Verb.FIND, text, index, List.of(), List.of(), !index.isEmpty(), List.of());
    }
}
