package io.mongowatch.lab.month;

import io.mongowatch.model.Answer;
import io.mongowatch.model.DocumentId;
import io.mongowatch.model.Inventory;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Observation;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.collection.CollectionWork;
import io.mongowatch.model.collection.Expiry;
import io.mongowatch.model.collection.NewBucket;
import io.mongowatch.model.collection.ShapeSample;
import io.mongowatch.model.collection.SweepPass;
import io.mongowatch.model.collection.ValidatorSample;
import io.mongowatch.model.collection.Work;
import io.mongowatch.model.collection.WriteConflicts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What one run of the agent reads about collections: their statistics, samples, and the sweep. */
final class CollectionPolls {
    /**
     * The real poll samples more often, but these collections' shapes change only with a fault that lasts for hours.
     */
    private static final long SAMPLE_MILLIS = 20 * Days.MINUTE;

    private static final long SWEEP_REST_MILLIS = 6 * Days.HOUR;
    private static final double SWEPT_PER_SECOND = 1500;

    private final World world;
    private final Inventory inventory;
    private final Consumer<Observation> out;
    private final Map<Namespace, Double> swept = new HashMap<>();
    private final Map<Namespace, Long> passMillis = new HashMap<>();
    private long sampledMillis;
    private long sweptMillis;

    CollectionPolls(World world, Inventory inventory, Consumer<Observation> out) {
        this.world = world;
        this.inventory = inventory;
        this.out = out;
        sweptMillis = world.now;
    }

    void read() {
        world.collections.values().forEach(this::readStatistics);
        if (world.now - sampledMillis >= SAMPLE_MILLIS) {
            sampledMillis = world.now;
            world.collections.values().forEach(this::sample);
        }
        sweep();
    }

    private void readStatistics(CollectionState collection) {
        Map<String, CollectionStats.Part> parts = new HashMap<>();
        for (CollectionState.Part part : collection.parts) {
            if (part.shard.electing) {
                out.accept(new ReadFailure(CollectionStats.class, collection.namespace, "a shard has no primary"));
                return;
            }
            Work work = new Work(
                    Math.floor(part.reads),
                    part.writes,
                    part.readSeconds,
                    0,
                    Optional.of(new Work.Cursors(
                            Math.floor(part.examined), part.modifies, part.modifiedBytes, Math.floor(part.scans))));
            parts.put(
                    part.shard.name,
                    new CollectionStats.Part(
                            part.shard.primary.id.host(),
                            part.bytes,
                            part.documents,
                            0,
                            work,
                            buckets(collection, part)));
        }
        CollectionStats stats = new CollectionStats(world.now, collection.namespace, false, parts);
        Optional<CollectionWork> done = CollectionWork.between(
                inventory.last(CollectionStats.class, collection.namespace).orElse(null), stats);
        out.accept(stats);
        done.ifPresent(out);
        out.accept(new WriteConflicts(world.now, collection.namespace, Math.floor(collection.conflicts)));
    }

    private static Optional<CollectionStats.Buckets> buckets(CollectionState collection, CollectionState.Part part) {
        double opened = Math.ceil(part.buckets);
        return collection.layout == CollectionState.Layout.TIME_SERIES
                ? Optional.of(new CollectionStats.Buckets(
                        opened, Math.floor(part.measurements), Map.of(NewBucket.CARDINALITY, opened)))
                : Optional.empty();
    }

    private void sample(CollectionState collection) {
        Namespace namespace = collection.namespace;
        out.accept(new Expiry(
                world.now,
                namespace,
                Stream.ofNullable(collection.expiry).map(TtlMonitor::backlog).toList(),
                false));
        if (inventory
                .last(CollectionStats.class, namespace)
                .filter(ShapeSample::isTakenOf)
                .isEmpty()) {
            return;
        }
        int size = (int) Math.min(1000, collection.documents());
        int mistyped = (int) (size * collection.mistypedShare);
        Map<String, Map<String, Integer>> types = Map.of(
                "_id",
                Map.of("long", size),
                "amount",
                mistyped == 0 ? Map.of("double", size) : Map.of("double", size - mistyped, "string", mistyped));
        out.accept(new ShapeSample(world.now, namespace, size, types, "", Map.of("none", size), Set.of(), Map.of()));
        out.accept(new ValidatorSample(
                namespace,
                Optional.of(
                        new ValidatorSample.Result(size, (int) (size * collection.invalidShare), "error", "strict"))));
    }

    /** The collections that are due share the sweep's pace. A pass tells of its large documents when it ends. */
    private void sweep() {
        List<CollectionState> due = world.collections.values().stream()
                .filter(collection -> world.now - passMillis.getOrDefault(collection.namespace, 0L) > SWEEP_REST_MILLIS)
                .toList();
        for (CollectionState collection : due) {
            Namespace namespace = collection.namespace;
            double share = SWEPT_PER_SECOND * (double) (world.now - sweptMillis) / 1000 / due.size();
            if (swept.merge(namespace, share, Double::sum) >= collection.documents()) {
                swept.remove(namespace);
                passMillis.put(namespace, world.now);
                collection.outsize.forEach((key, document) -> {
                    if (document.bytes() >= SweepPass.REPORTED_BYTES) {
                        out.accept(
                                new Answer.DocumentSize(world.now, new DocumentId(namespace, key), document.bytes()));
                    }
                });
                out.accept(new SweepPass(namespace, 0));
            }
        }
        sweptMillis = world.now;
    }
}
