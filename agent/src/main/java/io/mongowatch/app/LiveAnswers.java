package io.mongowatch.app;

import io.mongowatch.engine.view.Snapshot;
import io.mongowatch.finding.Finding;
import io.mongowatch.history.History;
import io.mongowatch.history.HistoryQuery;
import io.mongowatch.history.LoadQuery;
import io.mongowatch.history.QuerySearch;
import io.mongowatch.output.api.CollectionQuery;
import io.mongowatch.output.api.FleetJson;
import io.mongowatch.output.api.JsonReport;
import io.mongowatch.output.api.LoadJson;
import io.mongowatch.output.api.QueriesJson;
import io.mongowatch.output.metrics.ClusterSeries;
import io.mongowatch.output.metrics.Exposition;
import io.mongowatch.web.Answers;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Answers the API from the running watch and its history. */
record LiveAnswers(
        Vertx vertx,
        JsonReport report,
        AgentLoop watcher,
        History history,
        ClusterSeries series,
        String version,
        Supplier<String> reloadError)
        implements Answers {
    private static final int WAIT_SECONDS = 10;

    @Override
    public String findings() {
        return report.findings(watcher.snapshot());
    }

    @Override
    public String metrics() {
        return Exposition.scrape(series);
    }

    FleetJson.Member asMember() {
        return new FleetJson.Member(report, watcher.snapshot(), watcher.snapshotAgeMillis());
    }

    @Override
    public String status() {
        String refused = reloadError.get();
        List<String> notes = Stream.of(
                        List.of(refused),
                        history.notes(),
                        history.loadOverTime().notes(),
                        history.queries().notes())
                .flatMap(List::stream)
                .filter(note -> !note.isEmpty())
                .toList();
        return report.status(
                watcher.snapshot(), watcher.snapshotAgeMillis(), version, notes, refused, watcher.nextTry());
    }

    /** An episode that has just ended is in the snapshot a moment before it is in the history. */
    @Override
    public String episodes(HistoryQuery query) {
        Snapshot snapshot = watcher.snapshot();
        List<Finding> listed = Stream.of(snapshot.findings(), snapshot.muted(), snapshot.resolved())
                .flatMap(List::stream)
                .toList();
        return report.episodes(snapshot, history.read(query, listed));
    }

    @Override
    public String load(LoadQuery query) {
        return LoadJson.of(query, history.loadOverTime().read(query, System.currentTimeMillis()));
    }

    @Override
    public String queries(QuerySearch search) {
        return QueriesJson.of(history.queries().read(search, System.currentTimeMillis()));
    }

    @Override
    public Future<String> collections(CollectionQuery query) {
        return describe(query, page -> report.collections(watcher.snapshot(), page, query, history::hoursOf));
    }

    @Override
    public Future<String> indexes(CollectionQuery query) {
        return describe(query, report::indexes);
    }

    /** One request at a time, since the views of thousands of collections take megabytes. */
    private Future<String> describe(CollectionQuery query, Function<CollectionQuery.Page, String> writer) {
        return vertx.executeBlocking(
                () -> writer.apply(watcher.collectionsLater(query).get(WAIT_SECONDS, TimeUnit.SECONDS)));
    }
}
