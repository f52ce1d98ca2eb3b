package io.mongowatch.shardkey;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.KeyProblems;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.List;

/** Tries each sharded collection's own key on a small sample, for the audit. */
public final class PresentKeys {
    private static final int SAMPLE_SIZE = 2000;
    private static final int MIN_DOCUMENTS = 100;
    /** The sampler holds every chunk's bound in memory. */
    private static final int MAX_CHUNKS = 20_000;

    private static final long BUDGET_WAIT_MILLIS = 200;

    private PresentKeys() {}

    /** Emits the problems of each key, or why it could not be tried. It does not fail. */
    public static Future<Void> review(SourceContext context) {
        List<CollectionStats> wanted = context.inventory
                .all(CollectionStats.class)
                .filter(stats -> context.inventory.sharded().containsKey(stats.namespace()) && !stats.isTimeSeries())
                .toList();
        return SourceContext.inTurn(
                wanted,
                stats -> whenAffordable(context, stats)
                        .compose(go -> problems(context, stats))
                        .onComplete(
                                problems -> context.emit(new KeyProblems(stats.namespace(), problems)),
                                failure -> context.emit(new ReadFailure(
                                        KeyProblems.class,
                                        stats.namespace(),
                                        ServerError.of(failure).reason())))
                        .otherwiseEmpty());
    }

    private static Future<Void> whenAffordable(SourceContext context, CollectionStats stats) {
        return context.when(
                () -> context.background.allows(BackgroundBudget.Reader.SURVEY, context.isCachedForBulk(stats)),
                BUDGET_WAIT_MILLIS);
    }

    private static Future<List<String>> problems(SourceContext context, CollectionStats stats) {
        ShardedCollection sharded = context.inventory.sharded().get(stats.namespace());
        if (sharded == null || !sharded.whole() || sharded.chunks().size() > MAX_CHUNKS) {
            throw new ServerError(0, "it has too many chunks; mongowatch shard-key can try it");
        }
        if (stats.documents() < MIN_DOCUMENTS) {
            throw new ServerError(0, "it holds too few documents");
        }
        double storedBytes = Math.min(
                stats.sum(CollectionStats.Part::sizeBytes),
                SAMPLE_SIZE * Math.max(CollectionStats.PAGE_BYTES, stats.averageDocumentBytes()));
        return context.ifReadable(stats.namespace())
                .compose(allowed -> context.background.pay(
                        BackgroundBudget.Reader.SURVEY,
                        () -> new Sampler(context.router(), stats.namespace()).take(List.of(), SAMPLE_SIZE),
                        () -> context.isCachedForBulk(stats) ? 0 : storedBytes))
                .map(sample -> Prediction.of(
                                requireNonNull(sample.current()), sample, Math.max(2, sample.shards()), true)
                        .problems());
    }
}
