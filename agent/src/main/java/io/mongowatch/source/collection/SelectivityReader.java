package io.mongowatch.source.collection;

import io.mongowatch.model.collection.CollectionStats;
import io.mongowatch.model.operation.IndexCheck;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.parse.collection.ArrayPaths;
import io.mongowatch.parse.operation.SelectivityQuery;
import io.mongowatch.schedule.BackgroundBudget;
import io.mongowatch.source.CollectionReads;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.operation.Examples;
import io.vertx.core.Future;

/** Samples a collection for the choice of its indexes, on a background budget of its own. */
public final class SelectivityReader {
    private static final int DOCUMENTS = 1000;

    private final EngineLink engine;
    private final CollectionReads reads;
    private final Examples examples;

    public SelectivityReader(EngineLink engine, CollectionReads reads, Examples examples) {
        this.engine = engine;
        this.reads = reads;
        this.examples = examples;
    }

    public Future<Selectivity> read(Selectivity.Find find) {
        CollectionStats stats =
                engine.inventory().last(CollectionStats.class, find.subject()).orElse(null);
        if (stats == null) {
            return Future.failedFuture(new BackgroundBudget.Spent());
        }
        SelectivityQuery query = new SelectivityQuery(find, examples::of);
        return reads.admit(
                        BackgroundBudget.Reader.INDEX_ADVICE, find.subject(), CheapSample.storedBytes(stats, DOCUMENTS))
                .compose(read -> CheapSample.draw(read, stats, DOCUMENTS, query.stages())
                        .map(row -> query.parse(engine.now(), row, stats.documents()))
                        .compose(found ->
                                CheapSample.isSmall(stats) && !find.unchecked().isEmpty()
                                        ? withEveryArray(found, read, stats)
                                        : Future.succeededFuture(found)));
    }

    /** One document with a second array would fail the build, so a small collection is read whole for those. */
    private static Future<Selectivity> withEveryArray(
            Selectivity found, CollectionReads.BulkRead read, CollectionStats stats) {
        ArrayPaths paths = new ArrayPaths(found.find().unchecked());
        return CheapSample.wholeOrDraw(read, stats, DOCUMENTS, paths.stages()).map(row -> {
            IndexCheck.Sample all = found.sample().and(paths.parse(row));
            return new Selectivity(found.atMillis(), found.find(), found.shapes(), found.paths(), all);
        });
    }
}
