package io.mongowatch.source.operation;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Identity;
import io.mongowatch.parse.log.SlowQuery;
import io.mongowatch.source.EngineLink;
import io.vertx.core.Future;
import java.util.Map;
import java.util.stream.Collectors;

/** Finds, in the router's log, the collection and application whose slow queries most often went to several shards. */
public final class ScatterSearch {
    private static final long RECENT_MILLIS = 120_000;
    private static final int MIN_QUERIES = 3;

    private ScatterSearch() {}

    public static Future<Answer.ScatterSuspects> run(EngineLink engine, LogReader logs) {
        return logs.ofRouter()
                .map(log -> SlowQuery.scattered(log)
                        .filter(query -> engine.now() - query.endMillis() < RECENT_MILLIS
                                && !query.appName().equals(Identity.APP_NAME)
                                && engine.tuning().watches(query.namespace()))
                        .collect(Collectors.groupingBy(
                                query -> new Answer.ScatterSuspect(query.namespace(), query.appName()),
                                Collectors.counting())))
                .map(counts -> new Answer.ScatterSuspects(counts.entrySet().stream()
                        .filter(suspect -> suspect.getValue() >= MIN_QUERIES)
                        .max(Map.Entry.comparingByValue())
                        .map(Map.Entry::getKey)));
    }
}
