package io.mongowatch.source;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Probe;
import io.mongowatch.model.collection.Catalog;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.source.collection.DocumentProbe;
import io.mongowatch.source.member.ReplicaSet;
import io.mongowatch.source.operation.LogProbes;
import io.mongowatch.source.operation.OperationsPoll;
import io.mongowatch.source.sharding.KeyProbes;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the detectors' probes. One that fails or finds no room is dropped, and the detector asks again later. */
final class Prober {
    private static final Logger LOG = LoggerFactory.getLogger(Prober.class);
    private static final int MAX_PENDING_PER_KIND = 8;

    private final SourceContext context;
    private final Map<String, ReplicaSet> sets;
    private final Set<Probe> pending = new HashSet<>();

    Prober(SourceContext context, Map<String, ReplicaSet> sets) {
        this.context = context;
        this.sets = sets;
    }

    void ask(Probe probe) {
        if (pending.stream().filter(probe.getClass()::isInstance).count() < MAX_PENDING_PER_KIND
                && pending.add(probe)) {
            // Never in the caller's stack: an answer must not reach a detector that is still asking.
            context.timers.soon(() -> Future.succeededFuture()
                    .compose(ready -> run(probe).mapEmpty())
                    .onComplete(done -> pending.remove(probe))
                    .onFailure(failure -> LOG.debug(
                            "{} failed: {}",
                            probe.getClass().getSimpleName(),
                            ServerError.of(failure).reason())));
        }
    }

    private Future<?> run(Probe probe) {
        if (probe instanceof Probe.SizeDocument size && context.mayRead(size.namespace())) {
            return DocumentProbe.run(context, size).onSuccess(context::emit);
        }
        if (probe instanceof Probe.ListOperations) {
            return new OperationsPoll(context).read(context.router().urgently());
        }
        if (probe instanceof Probe.FindScatter) {
            return new LogProbes(context).findScatter();
        }
        if (probe instanceof Probe.FindFailedWrite find) {
            return SourceContext.inTurn(
                    sets.values().stream()
                            .filter(set -> find.shard().isEmpty() || set.shard.equals(find.shard()))
                            .toList(),
                    set -> new LogProbes(context).findFailedWrite(set, find));
        }
        if (probe instanceof Probe.SampleKeys sample) {
            CollectionStats stats = context.inventory.stats().get(sample.namespace());
            return stats == null
                    ? Future.succeededFuture()
                    : onKeys(sample.namespace(), probes -> probes.sample(stats));
        }
        if (probe instanceof Probe.PeekRange range) {
            return onKeys(range.namespace(), probes -> probes.peek(range));
        }
        if (probe instanceof Probe.MeasureValue measure) {
            return onKeys(measure.namespace(), probes -> probes.measure(measure.value()));
        }
        return Future.succeededFuture();
    }

    /** A time series is sharded by its buckets' fields, which a query on it cannot name. */
    private Future<?> onKeys(Namespace namespace, Function<KeyProbes, Future<Answer>> probe) {
        ShardedCollection collection = context.inventory.sharded().get(namespace);
        boolean possible =
                context.mayRead(namespace) && context.inventory.collections().get(namespace) == Catalog.Type.COLLECTION;
        return collection == null || !possible
                ? Future.succeededFuture()
                : probe.apply(new KeyProbes(context, collection)).onSuccess(context::emit);
    }
}
