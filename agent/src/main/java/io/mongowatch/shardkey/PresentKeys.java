package io.mongowatch.shardkey;

import static java.util.Objects.requireNonNull;

import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.sharding.KeyProblems;
import io.mongowatch.model.sharding.ShardedCollection;
import io.mongowatch.mongo.ServerError;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.schedule.Scheduler;
import io.mongowatch.schedule.Steps;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.vertx.core.Future;
import java.util.List;

/** Tries each sharded collection's own key on a small sample, for the audit. */
public final class PresentKeys {
    private static final int SAMPLE_SIZE = 2000;
    private static final int MIN_DOCUMENTS = 100;
    /** The sampler holds every chunk's bound in memory. */
    private static final int MAX_CHUNKS = 20_000;

    private static final long BUDGET_WAIT_MILLIS = 200;

    private final EngineLink engine;
    private final Scheduler scheduler;
    private final CollectionReads reads;

    public PresentKeys(EngineLink engine, Scheduler scheduler, CollectionReads reads) {
        this.engine = engine;
        this.scheduler = scheduler;
        this.reads = reads;
    }

    /** Emits the problems of each key, or why it could not be tried. It does not fail. */
    public Future<Void> review() {
        List<CollectionStats> wanted = engine.inventory()
                .all(CollectionStats.class)
                .filter(stats -> engine.inventory().sharded().containsKey(stats.namespace()) && !stats.isTimeSeries())
                .toList();
        return Steps.inTurn(wanted, this::review);
    }

    private Future<?> review(CollectionStats stats) {
        return scheduler
                .when(() -> reads.affords(BackgroundBudget.Reader.SURVEY, stats.namespace(), 0), BUDGET_WAIT_MILLIS)
                .compose(go -> problems(stats))
                .onSuccess(problems -> engine.emit(new KeyProblems(stats.namespace(), problems)))
                .onFailure(failure -> engine.emit(new ReadFailure(
                        KeyProblems.class,
                        stats.namespace(),
                        ServerError.of(failure).reason())))
                .otherwiseEmpty();
    }

    private Future<List<String>> problems(CollectionStats stats) {
        ShardedCollection sharded = engine.inventory().sharded().get(stats.namespace());
        if (sharded == null || !sharded.whole() || sharded.chunks().size() > MAX_CHUNKS) {
            throw new ServerError(0, "it has too many chunks; mongowatch shard-key can try it");
        }
        if (stats.documents() < MIN_DOCUMENTS) {
            throw new ServerError(0, "it holds too few documents");
        }
        double storedBytes = Math.min(
                stats.sum(CollectionStats.Part::sizeBytes),
                SAMPLE_SIZE * Math.max(CollectionStats.PAGE_BYTES, stats.averageDocumentBytes()));
        return reads.admit(BackgroundBudget.Reader.SURVEY, stats.namespace(), 0)
                .compose(bulk -> bulk.through(
                        router -> new Sampler(router, stats.namespace()).take(List.of(), SAMPLE_SIZE),
                        () -> storedBytes))
                .map(sample -> Prediction.of(
                                requireNonNull(sample.current()), sample, Math.max(2, sample.shards()), true)
                        .problems());
    }
}
