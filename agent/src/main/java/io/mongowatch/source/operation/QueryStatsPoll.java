package io.mongowatch.source.operation;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.operation.Runs;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.model.operation.TopShapes;
import io.mongowatch.mongo.Commands;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.operation.QueryStatsRow;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Poll;
import io.mongowatch.source.ServerClocks;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.vertx.core.Future;
import java.util.Map;
import org.bson.BsonDocument;

/**
 * Adds the time of each shape from {@code $queryStats}, which misses none for being fast. It is used only where it is
 * on and the login may read it. A server that records only some queries, as 9.0 does by default, counts those that it
 * passes over, and the times are scaled up by that share.
 */
public final class QueryStatsPoll implements Poll {
    /** It declares no grant, since 6.0 refuses a role with {@code queryStatsRead}. */
    public static final SourceSpec SPEC = SourceSpec.named("query_stats").polled(ofSeconds(30));

    private static final int MAX_ROWS = 100;
    private static final long RECENT_MILLIS = 45_000;
    private static final BsonDocument STATUS = Commands.serverStatus("wiredTiger", "shardingStatistics");
    private static final AdminQuery ALL_RUNS =
            new AdminQuery("{$queryStats: {}}, {$group: {_id: 0, runs: {$sum: '$metrics.execCount'}}}");

    private final EngineLink engine;
    private final Servers servers;
    private final ShapeLedger shapes;
    private final Map<String, Totals> before = new BoundedMap<>(10 * MAX_ROWS);

    /** Rests only after the server was found to record nothing, or to refuse. */
    private final Cadence tries = Cadence.every(ofMinutes(10));

    private double recordedBefore;
    private double skippedBefore;
    private double scale = 1;

    private record Totals(long atMillis, Runs runs) {}

    public QueryStatsPoll(EngineLink engine, Servers servers, ShapeLedger shapes) {
        this.engine = engine;
        this.servers = servers;
        this.shapes = shapes;
    }

    @Override
    public Future<String> read() {
        if (!tries.isDue(engine.now())) {
            return Future.succeededFuture("");
        }
        Gateway router = servers.router(Priority.ROUTINE);
        return router.admin(STATUS)
                .map(QueryStatsRow::skipped)
                .compose(skipped -> skipped.isPresent()
                        ? readScale(router, skipped.getAsDouble())
                                .compose(done -> recentShapes().each(router, row -> take(QueryStatsRow.of(row))))
                        : Future.failedFuture("nothing is recorded"))
                .onFailure(failure -> tries.rest(engine.now()))
                .otherwiseEmpty()
                .map("");
    }

    private Future<?> readScale(Gateway router, double skipped) {
        if (skipped == 0) {
            scale = 1;
            return Future.succeededFuture();
        }
        return ALL_RUNS.list(router).onSuccess(rows -> {
            double recorded = Reply.first(rows).numberOr(0, "runs");
            // The sum falls when the server evicts shapes or restarts, and the last scale then stands.
            if (recorded > recordedBefore && skipped >= skippedBefore) {
                scale = 1 + (skipped - skippedBefore) / (recorded - recordedBefore);
            }
            recordedBefore = recorded;
            skippedBefore = skipped;
        });
    }

    private AdminQuery recentShapes() {
        long since = servers.clocks().serverNow(ServerClocks.ROUTER) - RECENT_MILLIS;
        return new AdminQuery(
                """
                {$queryStats: {}},
                {$match: {"metrics.latestSeenTimestamp": {$gte: {$date: %s}},
                  "key.client.application.name": {$ne: "mongowatch"}}},
                {$project: {keyHash: 1, shape: "$key.queryShape", appName: "$key.client.application.name",
                  hint: "$key.hint", micros: "$metrics.totalExecMicros.sum", runs: "$metrics.execCount",
                  documents: "$metrics.docsExamined.sum", keys: "$metrics.keysExamined.sum",
                  returned: "$metrics.docsReturned.sum"}},
                {$set: {shape: %s}}, {$sort: {micros: -1}}, {$limit: %s}
                """.formatted(since, BsonKey.unlessTooLong("$shape").toJson(), MAX_ROWS));
    }

    private void take(QueryStatsRow row) {
        long now = engine.now();
        Totals earlier = before.put(row.keyHash(), new Totals(now, row.runs()));
        if (earlier == null
                || now - earlier.atMillis() > TopShapes.WINDOW_SECONDS * 1000L
                || row.runs().executions() <= earlier.runs().executions()) {
            return;
        }
        Runs done = row.runs().plus(earlier.runs().times(-1)).times(scale);
        row.shape()
                .filter(shape -> engine.tuning().watches(shape.namespace()))
                .ifPresent(shape -> shapes.counted(shape, row.appName(), now, done, isAsSampled(shape)));
    }

    /** Its placeholder for a pattern hides the anchor, and a shard runs only a part of a router's pipeline. */
    private boolean isAsSampled(Shape shape) {
        return !shape.text().contains("$regex")
                && !(engine.topology().isSharded() && shape.verb() == Shape.Verb.AGGREGATE);
    }
}
