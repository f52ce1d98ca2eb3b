package io.mongowatch.web;

import io.mongowatch.history.HistoryQuery;
import io.mongowatch.history.LoadQuery;
import io.mongowatch.history.QuerySearch;
import io.mongowatch.output.api.CollectionQuery;
import io.vertx.core.Future;

/** The bodies of one cluster's routes. Those of the API are JSON text. */
public interface Answers {
    String findings();

    /** In the format of Prometheus. */
    String metrics();

    String status();

    /** It blocks while it reads the history. */
    String episodes(HistoryQuery query);

    /** It blocks too. */
    String load(LoadQuery query);

    /** And so does this. */
    String queries(QuerySearch search);

    Future<String> collections(CollectionQuery query);

    /** The advice on the indexes of those collections. */
    Future<String> indexes(CollectionQuery query);
}
