package io.mongowatch.source.operation;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Namespace;
import io.mongowatch.mongo.Deployment;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.SourceContext;
import io.vertx.core.Future;
import java.util.Map;
import java.util.stream.Collectors;

/** Finds, in the router's log, the collection and application whose slow queries most often went to several shards. */
public final class ScatterSearch {
    private static final long RECENT_MILLIS = 120_000;
    private static final int MIN_QUERIES = 3;

    private ScatterSearch() {}

    public static Future<Answer.ScatterSuspects> run(SourceContext context) {
        return LogReader.read(context.router())
                .map(log -> new Answer.ScatterSuspects(log
                        .slowOperationsWith("nShards")
                        .filter(line ->
                                context.clocks.serverNow(ServerClocks.ROUTER) - line.millis("t") < RECENT_MILLIS)
                        .map(line -> line.child("attr"))
                        .filter(attr -> attr.numberOr(0, "nShards") > 1
                                && !attr.has("command", "insert")
                                && !attr.text("appName").equals(Deployment.APP_NAME)
                                && context.tuning().watches(Namespace.parse(attr.text("ns")))
                                && !attr.text("ns").contains(".$cmd"))
                        .collect(Collectors.groupingBy(
                                attr -> new Answer.ScatterSuspect(
                                        Namespace.parse(attr.text("ns")), attr.text("appName")),
                                Collectors.counting()))
                        .entrySet()
                        .stream()
                        .filter(suspect -> suspect.getValue() >= MIN_QUERIES)
                        .max(Map.Entry.comparingByValue())
                        .map(Map.Entry::getKey)));
    }
}
